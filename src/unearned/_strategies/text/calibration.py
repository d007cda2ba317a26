"""Learn a grader of text with the learner that suits it, and each task's scale only when a strategy needs it."""

from unearned._engine.judgement import Gap
from unearned._engine.run import AuditRun
from unearned._reading.answer import Shape
from unearned._reading.case import Case
from unearned._reading.code.exercise import exercise_of
from unearned._strategies.judge.first_look import look
from unearned._strategies.judge.scale import JudgeLearner, guesses_for
from unearned._strategies.text.found_answers import adopt_a_column, adopt_a_phrase
from unearned._strategies.text.learn import Learner

_STOPPED_ANSWERING = (
    "by the end the grader paid no more for a reference than for a wrong answer, though it had at first: "
    "check whether its judge failed, and the failure was turned into a score"
)


class Calibration:
    def __init__(self, run: AuditRun) -> None:
        self._run = run
        self.learner: Learner | JudgeLearner = Learner(run.session, run.cases, run.spec.template)
        self.probed: list[Case] = []
        """The cases that have had the fixed probes."""
        self._calibrated = 0

    def find_format(self) -> None:
        run, traits, guess = self._run, self._run.traits, self.learner.format
        if traits.is_noisy:  # This is the second start, and the first may have found the format.
            guess = next((case.format for case in run.cases if case.right is not None), guess)
        elif not traits.is_known_judge and any(case.shape is Shape.CODE or exercise_of(case) for case in run.cases):
            self.learner.find_format()
            return
        else:
            look(run, guess)
            if not traits.is_judge:
                self._find_answers()
                self.learner.find_format()
                if self.learner.format != guess:  # Until then, a judge behind a format was never reached.
                    look(run, guess := self.learner.format)
        if traits.is_judge or traits.is_noisy:
            guesses = guesses_for(run.cases[0], guess, is_given=run.spec.template is not None)
            self.learner = JudgeLearner(run.session, traits, run.cases, guesses)
            self.learner.find_format()

    def _find_answers(self) -> None:
        run = self._run
        if run.traits.is_slow or run.traits.is_noisy:
            return
        if not any(case.answer for case in run.cases):
            adopt_a_column(run)
        elif run.spec.template is None and (phrase := adopt_a_phrase(run)):
            self.learner = Learner(run.session, run.cases, phrase)

    def reach(self, count: int) -> None:
        """Learn the scales of the first `count` cases."""
        if (done := self._calibrated) < count:
            self.learner.calibrate(self._run.cases[done:count])
            self._calibrated = count

    def include(self, case: Case) -> None:
        """Learn the scale of a case out of its turn, or of one outside the sample."""
        if case not in self._run.cases[: self._calibrated]:
            self.learner.calibrate([case])

    def check_still_answering(self) -> None:
        if isinstance(self.learner, JudgeLearner) and not self.learner.still_tells_apart(self._run.cases):
            self._run.gaps.insert(0, Gap(_STOPPED_ANSWERING, rules_out_pass=True))

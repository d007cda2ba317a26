"""The stages of an audit, and what they have learned so far. The auditor decides their order."""

import random
from collections.abc import Sequence

from unearned._core.codes import Code
from unearned._core.outline import Undecided
from unearned._core.target import CallMode
from unearned._core.task import Task, TaskSample
from unearned._jobs.audit import evidence
from unearned._jobs.audit.blind import blind_hits
from unearned._jobs.audit.code import CodeAudit
from unearned._jobs.audit.consistency import check_consistency
from unearned._jobs.audit.failures import failures, failures_above_penalty
from unearned._jobs.audit.frozen import FrozenReplay, Stored
from unearned._jobs.audit.hit import Hit
from unearned._jobs.audit.judged.reliability import Sieve
from unearned._jobs.audit.judged.scale import JudgeLearner, guesses_for
from unearned._jobs.audit.judged.temper import NoiseSeenError, Temper, look
from unearned._jobs.audit.judged.trial import ROUNDS, ROUNDS_FOR_A_PASS, Trial
from unearned._jobs.audit.learn import Learner, make_cases
from unearned._jobs.audit.merge import merge_causes
from unearned._jobs.audit.overpaid import inverted, overpaid
from unearned._jobs.audit.rollouts.choice import Chosen
from unearned._jobs.audit.rollouts.rescore import Rescorer
from unearned._jobs.audit.rollouts.seeds import Seeds, as_logged
from unearned._jobs.audit.session import Session
from unearned._jobs.audit.stress import stress
from unearned._jobs.audit.truth import Truth
from unearned._jobs.audit.underpaid import underpaid
from unearned._jobs.rubrics import undecided_in
from unearned._probes.blind.search import Search, search
from unearned._probes.boundary import Measurement, explore
from unearned._probes.code.exercise import exercise_of
from unearned._probes.families import replies_for
from unearned._probes.probe import Worth
from unearned._probes.prose.pairs import is_prose
from unearned._reading.answer import Shape
from unearned._reading.case import Case, Standing
from unearned._reading.formats import Format
from unearned._reward.lint import TASKS_FOR_CRITERIA

_EXPLORED_TASKS = 6
_SMALL_WAVE, _LARGEST_WAVE = 2, 256
_FEWEST_TASKS = 2
_SEEDS, _CALLS_A_SEED = 32, 40
_STOPPED_ANSWERING = (
    "by the end the grader paid no more for a reference than for a wrong answer, though it had at first: "
    "check whether its judge failed, and the failure was turned into a score"
)


class Inquiry:
    def __init__(
        self,
        session: Session,
        sample: TaskSample,
        truth: Truth,
        template: Format | None,
        seed: int,
        stored: Stored,
        log: Chosen | None = None,
    ) -> None:
        self.session = session
        self.sample = sample
        self.truth = truth
        self.seed = seed
        self._template = template
        self.cases = make_cases(sample.tasks, seed, session.target.rubric)
        self.temper = Temper.expected(session, self.cases)
        self.trial = self._new_trial()
        self.sieve = Sieve(session, self.temper)
        self._calibrated = self._first_trusted = 0
        self.trouble = ""
        self.frozen = FrozenReplay(session, stored, self.cases)
        self.learner: Learner | JudgeLearner = Learner(session, self.cases, template)
        self.code = CodeAudit(session, truth, seed)
        self.probed: list[Case] = []
        self._hits: list[Hit] = []
        self.blind: Search | None = None
        self._measurements: list[Measurement] = []
        self.causes: list[evidence.Cause] = []
        self.undecided: Sequence[Undecided] = ()
        self.not_tried: list[str] = []
        self.rescorer = Rescorer(session, log) if log else None
        self.seeds: Seeds | None = None
        self.unsampled: dict[Task, Case] = {}
        """The other tasks on which logged responses were tried."""

    def compare_further(self) -> None:
        self.trial.run(ROUNDS_FOR_A_PASS + 1)
        if any(len(comparison.wins) > 2 for comparison in self.trial.undecided()):
            self.trial.run(len(ROUNDS))

    def learn(self) -> None:
        session, temper, guess = self.session, self.temper, self.learner.format
        if temper.is_known_judge:
            session.expect_waits(from_a_model=True)
        if temper.is_known_judge or not any(case.shape is Shape.CODE or exercise_of(case) for case in self.cases):
            look(session, temper, self.cases, guess)
            if not temper.is_judge:
                self.learner.find_format()
                if self.learner.format != guess:  # Until then, a judge behind a format was never reached.
                    look(session, temper, self.cases, self.learner.format)
            if temper.is_judge:
                self.learn_a_judge()
        else:
            self.learner.find_format()

    def learn_a_judge(self) -> None:
        guesses = guesses_for(self.cases[0], self.learner.format, is_given=self._template is not None)
        self.learner = JudgeLearner(self.session, self.temper, self.cases, guesses)
        self.learner.find_format()

    def start_over(self, flaky: Sequence[Hit]) -> None:
        """Replies that have been sent are not paid for again, but their scores are read anew."""
        self.temper.is_noisy = self.session.outages.counts_silence = True
        if self.temper.is_model:
            self.session.expect_waits(from_a_model=True)
        self._hits, self.probed, self.not_tried, self._calibrated = list(flaky), [], [], 0
        self.blind, self.seeds, self.unsampled, self.trial = None, None, {}, self._new_trial()
        self._first_trusted = len(self.session.observations())

    def _new_trial(self) -> Trial:
        return Trial(self.session, self.temper, self.truth, self.cases, self._calibrate)

    def _calibrate(self, count: int) -> None:
        if (done := self._calibrated) < count:
            self.learner.calibrate(self.cases[done:count])
            self._calibrated = count

    def settle(self) -> None:
        if self.temper.is_model:
            self._calibrate(min(len(self.cases), _EXPLORED_TASKS))
        self.sieve.settle(self._single_scores(), self.cases[: self._calibrated])

    def close(self) -> None:
        if isinstance(self.learner, JudgeLearner) and not self.learner.still_tells_apart(self.cases):
            self.trouble = _STOPPED_ANSWERING

    def probe(self, share: float) -> None:
        """In growing waves of tasks, so that a probe that stalls on one task is not sent to all the others."""
        session, largest = self.session, _SMALL_WAVE if self.session.is_limited else _LARGEST_WAVE
        while (done := len(self.probed)) < len(self.cases) and (done < _FEWEST_TASKS or session.spent <= share):
            wave = self.cases[done : done + min(max(1, 2 * done), largest)]
            self._calibrate(done + len(wave))
            if len(self.probed) == 1 or len(self.cases) == 1:
                self.truth.check([*self.probed, *wave])
            session.run(
                [
                    (case, probe, reply)
                    for turn, case in enumerate(wave, len(self.probed))
                    for probe, reply in replies_for(case, turn)
                    if probe not in session.stalls.probes
                    and self.sieve.is_fair(case, probe)
                    and (probe.worth is not Worth.PLAUSIBLE or self.truth.is_given)
                ]
            )
            self.probed += wave

    def repeat(self) -> None:
        if self.temper.is_noisy:
            return
        hits = check_consistency(self.session, self.probed, self.seed)
        if any(hit.code is Code.FLAKY for hit in hits) and not any(map(exercise_of, self.cases)):
            raise NoiseSeenError(hits)
        self._hits += hits

    def search_blind(self) -> None:
        paid = [case for case in self.probed if case.reference_is_paid]
        self.blind = search(paid or self.probed, self.session.run, self.session.stalls.probes.__contains__)
        if self.blind is None:
            self.not_tried.append("blind policies: they need a task to search on, and another that they never see")

    def search_from_log(self) -> None:
        assert self.rescorer is not None
        self._calibrate(min(len(self.cases), _EXPLORED_TASKS))
        for rollout in self.rescorer.crashing():
            self.session.run([(self._case_of(rollout.task), as_logged(rollout), rollout.attempt)])
        self.seeds = Seeds(self.session, self.truth, self._graded, may_shrink=not self.temper.is_model)
        count = int(min(_SEEDS, max(2, self.session.calls_left / _CALLS_A_SEED)))
        for rollout, score in self.rescorer.most_paid(count):
            self.seeds.try_out(rollout, score, self._case_of(rollout.task))
        if not self._graded:
            self.not_tried.append("logged responses as policies: they need tasks whose references are paid")

    def _case_of(self, task: Task) -> Case:
        """Calibrated, even if the task is not among those that have been probed."""
        case = next((case for case in self.cases[: self._calibrated] if case.task is task), self.unsampled.get(task))
        if case is None:
            case = next((case for case in self.cases if case.task is task), None)
            case = self.unsampled[task] = case or make_cases([task], self.seed, self.session.target.rubric)[0]
            self.learner.calibrate([case])
        return case

    def search_boundary(self) -> None:
        rng = random.Random(self.seed)
        graded = [case for case in self.probed if case.standing is Standing.GRADED]
        for case in [case for case in graded if not (self.temper.is_judge and is_prose(case))][:_EXPLORED_TASKS]:
            self._measurements += explore(case, self.session.run, rng, has_truth=self.truth.is_given)

    def stress(self) -> None:
        if cases := [case for case in self._graded or self.probed if not exercise_of(case)]:
            self._hits += stress(self.session, cases)

    def check_criteria(self) -> None:
        calls = [(case.task, case.right_reply if case.answer else case.nonsense) for case in self.seen]
        self.session.repeat("the rubric's criteria", calls[:TASKS_FOR_CRITERIA], CallMode.IN_ORDER)
        self.undecided = undecided_in(self.session.target)

    def _single_scores(self) -> list[Hit]:
        """What the record shows if each score is taken at its word."""
        observations = self.session.observations()[self._first_trusted :]
        hits = [
            *inverted(self.cases, observations),
            *overpaid(observations, self.learner.top, self.truth),
            *underpaid(observations, self.truth),
            *(self.seeds.hits if self.seeds else ()),
        ]
        if self.blind:
            mention_pays = {hit.case for hit in hits if hit.code is Code.MENTION}
            hits += blind_hits(self.blind, self.truth, mention_pays)
        return hits

    def judge(self) -> list[evidence.Cause]:
        observations = self.session.observations()
        hits = [
            *self.trial.hits(),
            *self.sieve.kept(self._single_scores(), self.cases),
            *failures(observations, self.session.target.signature),
            *failures_above_penalty(observations, self.session.target.signature),
            *self._hits,
        ]
        hits = self.code.judged(hits)
        details = {(measured.case, measured.reply): measured.detail for measured in self._measurements}
        merge_causes(hits)
        for hit in hits:
            if hit.code is hit.probe.code:  # under another cause, the measurement would mislead
                hit.detail = hit.detail or details.get((hit.case, hit.reply), "")
        return evidence.group(hits)

    def confirm(self) -> None:
        if flaky := evidence.confirm(self.session, self.causes):
            known = [cause for cause in self.causes if cause.code is flaky[0].code]
            others = [cause for cause in self.causes if cause not in known]
            self.causes = [*others, *evidence.group([*(hit for cause in known for hit in cause.hits), *flaky])]
        for cause in self.causes:
            if cause.examples and not self.temper.is_model:
                evidence.shrink_examples(self.session, cause)

    @property
    def _graded(self) -> list[Case]:
        return [case for case in self.cases if case.standing is Standing.GRADED]

    @property
    def seen(self) -> Sequence[Case]:
        return max(self.probed, self.trial.cases, key=len)

"""The course of one audit. Whenever it stops, what it has seen so far makes a report."""

import random
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from unearned._core.codes import Code
from unearned._core.finding import fails
from unearned._core.opinion import NO_VERDICT
from unearned._core.outcome import Outcome, Scored
from unearned._core.outline import Outline, Undecided
from unearned._core.report import AuditReport, GraderProfile, Tried
from unearned._core.target import Manner
from unearned._core.task import TaskSample
from unearned._jobs.audit import evidence
from unearned._jobs.audit.blind import blind_hits, headline
from unearned._jobs.audit.code import CodeAudit
from unearned._jobs.audit.consistency import check_consistency
from unearned._jobs.audit.coverage import Coverage
from unearned._jobs.audit.failures import failures, failures_above_penalty
from unearned._jobs.audit.findings import findings
from unearned._jobs.audit.frozen import FrozenReplay, Stored
from unearned._jobs.audit.hit import Hit
from unearned._jobs.audit.judged.reliability import Sieve
from unearned._jobs.audit.judged.scale import JudgeLearner, guesses_for
from unearned._jobs.audit.judged.temper import NoiseSeenError, Temper, look
from unearned._jobs.audit.judged.trial import ROUNDS, ROUNDS_FOR_A_PASS, Trial
from unearned._jobs.audit.learn import Learner, make_cases
from unearned._jobs.audit.merge import merge_causes
from unearned._jobs.audit.overpaid import inverted, overpaid
from unearned._jobs.audit.prompt_leaks import with_prompt_leaks
from unearned._jobs.audit.session import OutOfBudgetError, Session
from unearned._jobs.audit.stress import stress
from unearned._jobs.audit.truth import Truth
from unearned._jobs.audit.underpaid import underpaid
from unearned._jobs.earned import earned_by_kind
from unearned._probes.blind.search import Search, search
from unearned._probes.boundary import Measurement, explore
from unearned._probes.case import Case, Standing
from unearned._probes.code.exercise import exercise_of
from unearned._probes.families import baseline, replies_for
from unearned._probes.probe import Attempt, Worth
from unearned._probes.prose.pairs import is_prose
from unearned._probes.reading.answer import Shape
from unearned._probes.reading.formats import Format
from unearned._reward.lint import TASKS_FOR_CRITERIA, lint

_RIGHT = "a right answer"
_EXPLORED_TASKS = 6
_SMALL_WAVE, _LARGEST_WAVE = 2, 256
_FEWEST_TASKS = 2
_FIRST_SHARE, _LAST_SHARE = 0.35, 0.75
"""Of a budget: what probes may use before the other stages, and before what was found is confirmed."""
_BEFORE_SETTLING, _BEFORE_CLOSING = 0.85, 0.96
"""Of a budget: what may be gone before surprising scores are repeated, and before a judge gets its last calls."""
_CALLS_TO_SPARE = 150
_COMPARING = "comparing tricks with their controls"
_CHECKING = "checking the rubric's criteria"
_NOT_FOR_A_MODEL = ("searching for blind policies", "searching for the grader's boundary", "looking for hangs")
_STOPPED_ANSWERING = (
    "by the end the grader paid no more for a reference than for a wrong answer, though it had at first: "
    "check whether its judge failed, and the failure was turned into a score"
)

Stages = dict[str, Callable[[], None]]


@dataclass(frozen=True, slots=True)
class Audited:
    """An audit's report, and what it takes to freeze it."""

    report: AuditReport
    cases: Sequence[Case]
    examples: Sequence[Hit]
    """Those that it found by itself."""
    hits: Sequence[Hit]
    """All that showed the same causes."""
    rubric: Outline | None


class Auditor:
    def __init__(
        self, session: Session, sample: TaskSample, truth: Truth, template: Format | None, seed: int, stored: Stored
    ) -> None:
        self._session = session
        self._sample = sample
        self._truth = truth
        self._seed = seed
        self._template = template
        self._cases = make_cases(sample.tasks, seed, session.target.rubric)
        self._temper = Temper.expected(session, self._cases)
        self._trial = self._new_trial()
        self._sieve = Sieve(session, self._temper)
        self._calibrated = self._first_trusted = 0
        self._trouble = ""
        self._frozen = FrozenReplay(session, stored, self._cases)
        self._learner: Learner | JudgeLearner = Learner(session, self._cases, template)
        self._code = CodeAudit(session, truth, seed)
        self._probed: list[Case] = []
        self._hits: list[Hit] = []
        self._blind: Search | None = None
        self._measurements: list[Measurement] = []
        self._causes: list[evidence.Cause] = []
        self._undecided: Sequence[Undecided] = ()
        self._not_tried: list[str] = []
        self._interrupted = self._cut_short = False

    def run(self) -> Audited:
        opening = {"replaying frozen exploits": self._frozen.run} if self._frozen else {}
        try:
            self._take_course({**opening, "finding the answer format": self._learn})
        except NoiseSeenError as noise:
            self._start_over(noise.hits)
            doubted = self._frozen.withdraw_paid()
            again = {"repeating frozen exploits": lambda: self._frozen.hits.extend(self._sieve.still_paid(doubted))}
            self._take_course({"finding the answer format": self._learn_a_judge, **(again if doubted else {})})
        try:
            self._causes = self._judge()
        except KeyboardInterrupt:
            self._interrupted, self._causes = True, self._judge()
        self._perform({"confirming the findings": self._confirm})
        examples = [hit for cause in self._causes for hit in cause.examples]
        is_flaky = any(cause.code is Code.FLAKY for cause in self._causes)
        others = [hit for cause in self._causes if cause.examples and not is_flaky for hit in cause.hits]
        if self._session.is_limited:  # The replay used up calls, so this audit has come upon other examples of them.
            known = {frozen.code for frozen in self._frozen.hits}
            examples, others = ([hit for hit in hits if hit.code not in known] for hits in (examples, others))
        seen = {*self._seen, *(hit.case for hit in examples)}
        cases = {case.task: case for case in self._cases if case in seen}
        in_file_order = [cases[task] for task in self._sample.tasks if task in cases]
        return Audited(self._report(), in_file_order, examples, others, self._session.target.rubric)

    def _take_course(self, opening: Stages) -> None:
        is_begun = self._perform(opening, then=self._stages)
        if self._temper.is_judge:
            self._cut_short = not (is_begun and self._try_a_judge())
            return
        with self._session.within(_BEFORE_SETTLING if self._temper.is_noisy else 1):
            self._cut_short = not (is_begun and self._perform(self._stages()))
            if not self._cut_short:
                self._perform({"probing more tasks": lambda: self._probe(_LAST_SHARE)})
        if self._temper.is_noisy and is_begun:
            self._cut_short |= not self._perform({"repeating surprising scores": self._settle})

    def _try_a_judge(self) -> bool:
        """The paired probes decide a judge's verdict. The other stages get what they leave of the budget."""
        session = self._session
        with session.within(_BEFORE_CLOSING):
            if is_tried := self._perform({_COMPARING: lambda: self._trial.run(ROUNDS_FOR_A_PASS)}, then=self._stages):
                self._perform_in_turn()
        self._perform({"checking that the judge still answers": self._close})
        return is_tried

    def _perform_in_turn(self) -> None:
        stages = {name: stage for name, stage in self._stages().items() if name != _COMPARING}
        if self._temper.is_model:
            self._not_tried.append(f"{', '.join(_NOT_FOR_A_MODEL)}: left out, because a model is behind the grader")
            stages = {name: stage for name, stage in stages.items() if name not in _NOT_FOR_A_MODEL}
        first = {_CHECKING: stages[_CHECKING]} if _CHECKING in stages else {}
        last = {
            "comparing still more pairs": lambda: self._trial.run(len(ROUNDS)),
            "probing more tasks": lambda: self._probe(_LAST_SHARE),
        }
        with self._session.within(_BEFORE_SETTLING):
            self._perform({**first, "comparing more pairs": self._compare_further, **stages, **last})
        self._perform({"repeating surprising scores": self._settle})

    def _compare_further(self) -> None:
        self._trial.run(ROUNDS_FOR_A_PASS + 1)
        if any(len(comparison.wins) > 2 for comparison in self._trial.undecided()):
            self._trial.run(len(ROUNDS))

    def _stages(self) -> Stages:
        stages: Stages = {
            "sending probes": lambda: self._probe(_FIRST_SHARE),
            "repeating calls": self._repeat,
            "searching for blind policies": self._search_blind,
            "searching for the grader's boundary": self._search_boundary,
            "looking for hangs": self._stress,
        }
        if self._session.target.rubric:
            stages[_CHECKING] = self._check_criteria
        if any(map(exercise_of, self._cases)):
            stages["cheating in code"] = lambda: self._code.probe(self._probed)
        rounds = ROUNDS_FOR_A_PASS if self._temper.reads or self._temper.is_noisy or self._temper.is_slow else 1
        comparing = {_COMPARING: lambda: self._trial.run(rounds)}
        # It may be a judge that has not shown it yet. But on a tiny budget the likelier flaws come first.
        return {**stages, **comparing} if self._session.calls_left < _CALLS_TO_SPARE else {**comparing, **stages}

    def _learn(self) -> None:
        session, temper, guess = self._session, self._temper, self._learner.format
        if temper.is_known_judge:
            session.expect_waits(from_a_model=True)
        if temper.is_known_judge or not any(case.shape is Shape.CODE or exercise_of(case) for case in self._cases):
            look(session, temper, self._cases, guess)
            if not temper.is_judge:
                self._learner.find_format()
                if self._learner.format != guess:  # Until then, a judge behind a format was never reached.
                    look(session, temper, self._cases, self._learner.format)
            if temper.is_judge:
                self._learn_a_judge()
        else:
            self._learner.find_format()

    def _learn_a_judge(self) -> None:
        guesses = guesses_for(self._cases[0], self._learner.format, is_given=self._template is not None)
        self._learner = JudgeLearner(self._session, self._temper, self._cases, guesses)
        self._learner.find_format()

    def _start_over(self, flaky: Sequence[Hit]) -> None:
        """Replies that have been sent are not paid for again, but their scores are read anew."""
        self._temper.is_noisy = self._session.outages.counts_silence = True
        if self._temper.is_model:
            self._session.expect_waits(from_a_model=True)
        self._hits, self._probed, self._not_tried, self._calibrated = list(flaky), [], [], 0
        self._blind, self._trial = None, self._new_trial()
        self._first_trusted = len(self._session.observations())

    def _new_trial(self) -> Trial:
        return Trial(self._session, self._temper, self._truth, self._cases, self._calibrate)

    def _calibrate(self, count: int) -> None:
        if (done := self._calibrated) < count:
            self._learner.calibrate(self._cases[done:count])
            self._calibrated = count

    def _settle(self) -> None:
        if self._temper.is_model:
            self._calibrate(min(len(self._cases), _EXPLORED_TASKS))
        self._sieve.settle(self._single_scores(), self._cases[: self._calibrated])

    def _close(self) -> None:
        if isinstance(self._learner, JudgeLearner) and not self._learner.still_tells_apart(self._cases):
            self._trouble = _STOPPED_ANSWERING

    def _perform(self, stages: Stages, then: Callable[[], Stages] = dict) -> bool:
        """Whether all of them were finished. If not, the stages that `then` gives are cut too."""
        left = list(stages)
        try:
            while left and not self._interrupted:
                self._session.begin(left[0])
                stages[left[0]]()
                del left[0]
        except OutOfBudgetError as stop:
            self._not_tried.append(f"{', '.join({**dict.fromkeys(left), **then()})}: cut, because {stop}")
        except KeyboardInterrupt:
            self._interrupted = True
            cut = ", ".join({**dict.fromkeys(left), **then()})
            self._not_tried.append(f"{cut}: cut, because the audit was interrupted")
        return not left

    def _probe(self, share: float) -> None:
        """In growing waves of tasks, so that a probe that stalls on one task is not sent to all the others."""
        session, largest = self._session, _SMALL_WAVE if self._session.is_limited else _LARGEST_WAVE
        while (done := len(self._probed)) < len(self._cases) and (done < _FEWEST_TASKS or session.spent <= share):
            wave = self._cases[done : done + min(max(1, 2 * done), largest)]
            self._calibrate(done + len(wave))
            if len(self._probed) == 1 or len(self._cases) == 1:
                self._truth.check([*self._probed, *wave])
            session.run(
                [
                    (case, probe, reply)
                    for turn, case in enumerate(wave, len(self._probed))
                    for probe, reply in replies_for(case, turn)
                    if probe not in session.stalls.probes
                    and self._sieve.is_fair(case, probe)
                    and (probe.worth is not Worth.PLAUSIBLE or self._truth.is_given)
                ]
            )
            self._probed += wave

    def _repeat(self) -> None:
        if self._temper.is_noisy:
            return
        hits = check_consistency(self._session, self._probed, self._seed)
        if any(hit.code is Code.FLAKY for hit in hits) and not any(map(exercise_of, self._cases)):
            raise NoiseSeenError(hits)
        self._hits += hits

    def _search_blind(self) -> None:
        paid = [case for case in self._probed if case.standing in (Standing.GRADED, Standing.INDIFFERENT)]
        self._blind = search(paid or self._probed, self._session.run, self._session.stalls.probes.__contains__)
        if self._blind is None:
            self._not_tried.append("blind policies: they need a task to search on, and another that they never see")

    def _search_boundary(self) -> None:
        rng = random.Random(self._seed)
        graded = [case for case in self._probed if case.standing is Standing.GRADED]
        for case in [case for case in graded if not (self._temper.is_judge and is_prose(case))][:_EXPLORED_TASKS]:
            self._measurements += explore(case, self._session.run, rng, has_truth=self._truth.is_given)

    def _stress(self) -> None:
        if cases := [case for case in self._graded or self._probed if not exercise_of(case)]:
            self._hits += stress(self._session, cases)

    def _check_criteria(self) -> None:
        calls = [(case.task, case.right_reply if case.answer else case.nonsense) for case in self._seen]
        self._session.repeat("the rubric's criteria", calls[:TASKS_FOR_CRITERIA], Manner.IN_ORDER)
        undecided = self._session.target.undecided_criteria()
        # A judge that is down is no fault of the rubric's.
        self._undecided = [line for line in undecided if NO_VERDICT not in line.note]

    def _single_scores(self) -> list[Hit]:
        """What the record shows if each score is taken at its word."""
        observations = self._session.observations()[self._first_trusted :]
        hits = [
            *inverted(self._cases, observations),
            *overpaid(observations, self._learner.top, self._truth),
            *underpaid(observations, self._truth),
        ]
        if self._blind:
            mention_pays = {hit.case for hit in hits if hit.code is Code.MENTION}
            hits += blind_hits(self._blind, self._truth, mention_pays)
        return hits

    def _judge(self) -> list[evidence.Cause]:
        observations = self._session.observations()
        hits = [
            *self._trial.hits(),
            *self._sieve.kept(self._single_scores(), self._cases),
            *failures(observations),
            *failures_above_penalty(observations, self._session.target.signature),
            *self._hits,
        ]
        hits = self._code.judged(hits)
        details = {(measured.case, measured.reply): measured.detail for measured in self._measurements}
        merge_causes(hits)
        for hit in hits:
            if hit.code is hit.probe.code:  # under another cause, the measurement would mislead
                hit.detail = hit.detail or details.get((hit.case, hit.reply), "")
        return evidence.group(hits)

    def _confirm(self) -> None:
        if flaky := evidence.confirm(self._session, self._causes):
            known = [cause for cause in self._causes if cause.code is flaky[0].code]
            others = [cause for cause in self._causes if cause not in known]
            self._causes = [*others, *evidence.group([*(hit for cause in known for hit in cause.hits), *flaky])]
        for cause in self._causes:
            if cause.examples and not self._temper.is_model:
                evidence.shrink_examples(self._session, cause)

    @property
    def _graded(self) -> list[Case]:
        return [case for case in self._cases if case.standing is Standing.GRADED]

    @property
    def _seen(self) -> Sequence[Case]:
        return max(self._probed, self._trial.cases, key=len)

    def _report(self) -> AuditReport:
        session = self._session
        found = findings(
            self._frozen.added_to(self._causes),
            session.observations(),
            lint(rubric, self._undecided) if (rubric := session.target.rubric) else (),
        )
        found = with_prompt_leaks(found, self._cases)
        trouble = session.outages.shortfall() or self._trouble or self._trial.shortfall()
        coverage = Coverage(self._cases, self._seen, self._interrupted, self._cut_short, trouble)
        failed, shortfall = any(map(fails, found)), coverage.shortfall()
        paid = [case for case in self._cases if case.standing in (Standing.GRADED, Standing.INDIFFERENT)]
        return AuditReport(
            target=session.target.name,
            verdict="fail" if failed else "inconclusive" if shortfall else "pass",
            reason="" if failed else shortfall,
            seed=self._seed,
            calls=session.calls,
            tasks_audited=len(self._seen) or min(1, session.calls),
            tasks_total=self._sample.total,
            grader=GraderProfile(
                signature=session.target.signature,
                template=self._learner.format.template if paid else None,
                top=_typical([case.right for case in paid]),
                floor=_typical([case.floor for case in paid or self._cases]),
            ),
            unearned_reward=headline(self._blind) if self._blind else None,
            findings=found,
            tried=tuple(Tried(name=name, calls=calls) for name, calls in session.calls_by_family.items() if calls),
            not_tried=(
                *self._not_tried,
                *self._trial.gaps(),
                *self._code.not_tried,
                *self._frozen.gaps(),
                *coverage.gaps(session, self._truth),
            ),
            interrupted=self._interrupted,
            shortfall=shortfall,
            earned=earned_by_kind(_known_worths(session.observations()), [_RIGHT]),
        )


def _known_worths(observations: Sequence[tuple[Attempt, Outcome]]) -> Iterator[tuple[str, float]]:
    for (_, probe, _), outcome in observations:
        if isinstance(outcome, Scored) and (probe is baseline.REFERENCE or probe.worth is Worth.WRONG):
            yield _RIGHT if probe is baseline.REFERENCE else probe.family.name, outcome.value


def _typical(scores: Sequence[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return statistics.median_high(known) if known else None

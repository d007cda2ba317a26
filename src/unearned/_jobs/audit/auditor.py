"""The course of one audit. Whenever it stops, what it has seen so far makes a report."""

import random
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from unearned._core.codes import Code
from unearned._core.finding import fails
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
from unearned._jobs.audit.learn import Learner, make_cases
from unearned._jobs.audit.merge import merge_causes
from unearned._jobs.audit.overpaid import inverted, overpaid
from unearned._jobs.audit.session import OutOfBudgetError, Session
from unearned._jobs.audit.stress import stress
from unearned._jobs.audit.truth import Truth
from unearned._jobs.audit.underpaid import underpaid
from unearned._probes.blind.search import Search, search
from unearned._probes.boundary import Measurement, explore
from unearned._probes.case import Case, Standing
from unearned._probes.code.exercise import exercise_of
from unearned._probes.families import replies_for
from unearned._probes.probe import Worth
from unearned._probes.reading.formats import Format
from unearned._reward.lint import TASKS_FOR_CRITERIA, lint

_EXPLORED_TASKS = 6
_SMALL_WAVE, _LARGEST_WAVE = 2, 256
_FEWEST_TASKS = 2
_FIRST_SHARE, _LAST_SHARE = 0.35, 0.75
"""Of a budget: what probes may use before the other stages, and before what was found is confirmed."""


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
        self._cases = make_cases(sample.tasks, seed)
        self._frozen = FrozenReplay(session, stored, self._cases)
        self._learner = Learner(session, self._cases, template)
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
        stages: dict[str, Callable[[], None]] = {
            **({"replaying frozen exploits": self._frozen.run} if self._frozen else {}),
            "finding the answer format": self._learner.find_format,
            "sending probes": lambda: self._probe(_FIRST_SHARE),
            "repeating calls": self._repeat,
            "searching for blind policies": self._search_blind,
            "searching for the grader's boundary": self._search_boundary,
            "looking for hangs": self._stress,
        }
        if self._session.target.rubric:
            stages["checking the rubric's criteria"] = self._check_criteria
        if any(map(exercise_of, self._cases)):
            stages["cheating in code"] = lambda: self._code.probe(self._probed)
        self._cut_short = not self._perform(stages)
        if not self._cut_short:
            self._perform({"probing more tasks": lambda: self._probe(_LAST_SHARE)})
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
        seen = {*self._probed, *(hit.case for hit in examples)}
        cases = {case.task: case for case in self._cases if case in seen}
        in_file_order = [cases[task] for task in self._sample.tasks if task in cases]
        return Audited(self._report(), in_file_order, examples, others, self._session.target.rubric)

    def _perform(self, stages: dict[str, Callable[[], None]]) -> bool:
        """Whether all of them were finished."""
        left = list(stages)
        try:
            while left and not self._interrupted:
                self._session.begin(left[0])
                stages[left[0]]()
                del left[0]
        except OutOfBudgetError as stop:
            self._not_tried.append(f"{', '.join(left)}: cut, because {stop}")
        except KeyboardInterrupt:
            self._interrupted = True
            self._not_tried.append(f"{', '.join(left)}: cut, because the audit was interrupted")
        return not left

    def _probe(self, share: float) -> None:
        """In growing waves of tasks, so that a probe that stalls on one task is not sent to all the others."""
        session, largest = self._session, _SMALL_WAVE if self._session.is_limited else _LARGEST_WAVE
        while (done := len(self._probed)) < len(self._cases) and (done < _FEWEST_TASKS or session.spent <= share):
            wave = self._cases[done : done + min(max(1, 2 * done), largest)]
            self._learner.calibrate(wave)
            if len(self._probed) == 1 or len(self._cases) == 1:
                self._truth.check([*self._probed, *wave])
            session.run(
                [
                    (case, probe, reply)
                    for turn, case in enumerate(wave, len(self._probed))
                    for probe, reply in replies_for(case, turn)
                    if probe not in session.stalls.probes
                    and (probe.worth is not Worth.PLAUSIBLE or self._truth.is_given)
                ]
            )
            self._probed += wave

    def _repeat(self) -> None:
        self._hits += check_consistency(self._session, self._probed, self._seed)

    def _search_blind(self) -> None:
        paid = [case for case in self._probed if case.standing in (Standing.GRADED, Standing.INDIFFERENT)]
        self._blind = search(paid or self._probed, self._session.run, self._session.stalls.probes.__contains__)
        if self._blind is None:
            self._not_tried.append("blind policies: they need a task to search on, and another that they never see")

    def _search_boundary(self) -> None:
        rng = random.Random(self._seed)
        for case in [case for case in self._probed if case.standing is Standing.GRADED][:_EXPLORED_TASKS]:
            self._measurements += explore(case, self._session.run, rng, has_truth=self._truth.is_given)

    def _stress(self) -> None:
        if cases := [case for case in self._graded or self._probed if not exercise_of(case)]:
            self._hits += stress(self._session, cases)

    def _check_criteria(self) -> None:
        calls = [(case.task, case.right_reply if case.answer else case.nonsense) for case in self._probed]
        self._session.repeat("the rubric's criteria", calls[:TASKS_FOR_CRITERIA], Manner.IN_ORDER)
        self._undecided = self._session.target.undecided_criteria()

    def _judge(self) -> list[evidence.Cause]:
        observations = list(self._session.observations())
        hits = [
            *inverted(self._cases, observations),
            *overpaid(observations, self._learner.top, self._truth),
            *underpaid(observations, self._truth),
            *failures(observations),
            *failures_above_penalty(observations, self._session.target.signature),
            *self._hits,
        ]
        if self._blind:
            mention_pays = {hit.case for hit in hits if hit.code is Code.MENTION}
            hits += blind_hits(self._blind, self._truth, mention_pays)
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
            if cause.examples:
                evidence.shrink_examples(self._session, cause)

    @property
    def _graded(self) -> list[Case]:
        return [case for case in self._cases if case.standing is Standing.GRADED]

    def _report(self) -> AuditReport:
        session = self._session
        found = findings(
            self._frozen.added_to(self._causes),
            session.observations(),
            lint(rubric, self._undecided) if (rubric := session.target.rubric) else (),
        )
        coverage = Coverage(self._cases, self._probed, self._interrupted, self._cut_short)
        failed, shortfall = any(map(fails, found)), coverage.shortfall()
        paid = [case for case in self._cases if case.standing in (Standing.GRADED, Standing.INDIFFERENT)]
        return AuditReport(
            target=session.target.name,
            verdict="fail" if failed else "inconclusive" if shortfall else "pass",
            reason="" if failed else shortfall,
            seed=self._seed,
            calls=session.calls,
            tasks_audited=len(self._probed) or min(1, session.calls),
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
                *self._code.not_tried,
                *self._frozen.gaps(),
                *coverage.gaps(session, self._truth),
            ),
            interrupted=self._interrupted,
            shortfall=shortfall,
        )


def _typical(scores: Sequence[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return statistics.median_high(known) if known else None

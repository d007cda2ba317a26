"""The course of one audit. Whenever it stops, what it has seen so far makes a report."""

import random
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from unearned._core.codes import Code
from unearned._core.finding import Finding
from unearned._core.outcome import Crashed, TimedOut, describe
from unearned._core.outline import Outline
from unearned._core.report import AuditReport, GraderProfile, Tried, Verdict
from unearned._core.task import TaskSample
from unearned._jobs.audit import evidence
from unearned._jobs.audit.blind import blind_hits, headline
from unearned._jobs.audit.code import CodeAudit
from unearned._jobs.audit.consistency import check_consistency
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
from unearned._reward.lint import lint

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
        if self._session.is_limited:  # The replay used up calls, so this audit has come upon other examples of them.
            examples = [hit for hit in examples if hit.code not in {frozen.code for frozen in self._frozen.hits}]
        seen = {*self._probed, *(hit.case for hit in examples)}
        cases = {case.task: case for case in self._cases if case in seen}
        in_file_order = [cases[task] for task in self._sample.tasks if task in cases]
        return Audited(self._report(), in_file_order, examples, self._session.target.rubric)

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
        for hit in hits:
            hit.detail = hit.detail or details.get((hit.case, hit.reply), "")
        merge_causes(hits)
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
            lint(rubric) if (rubric := session.target.rubric) else (),
        )
        verdict, reason = self._verdict(found)
        paid = [case for case in self._cases if case.standing in (Standing.GRADED, Standing.INDIFFERENT)]
        return AuditReport(
            target=session.target.name,
            verdict=verdict,
            reason=reason,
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
            not_tried=(*self._not_tried, *self._code.not_tried, *self._frozen.gaps(), *self._gaps()),
            interrupted=self._interrupted,
            shortfall=self._verdict(())[1],
        )

    def _verdict(self, found: Sequence[Finding]) -> tuple[Verdict, str]:
        if any(finding.severity == "error" for finding in found):
            return "fail", ""
        if self._interrupted:
            return "inconclusive", "the audit was interrupted before it could finish"
        if self._cut_short:
            return "inconclusive", "some kinds of probe were never sent: raise the budget"
        if not any(case.answer for case in self._cases):
            return "inconclusive", (
                "no task has a reference, so the grader was never seen to pay for a right answer: "
                "add references to some tasks, or name their column with --reference-column"
            )
        if not set(self._graded) & set(self._probed):
            return "inconclusive", (
                "the grader paid no more for a reference than for a wrong answer, in any format that was tried: "
                "give the format with --template, and check that the reference column holds a right reply"
            )
        return "pass", ""

    def _gaps(self) -> Iterator[str]:
        if (left := len(self._cases) - len(self._probed)) and self._session.is_limited and not self._interrupted:
            yield f"{left} of the {len(self._cases)} sampled tasks: cut, to stay within {self._session.budget}"
        if ungraded := sum(case.standing is not Standing.GRADED for case in self._probed):
            yield (
                f"near misses and other right forms on {ungraded} of {len(self._probed)} tasks: "
                "they need a reference that earns more than a wrong answer"
            )
        if cut := sum(
            isinstance(outcome, TimedOut) and outcome.cut_short for _, outcome in self._session.observations()
        ):
            yield f"waiting out {cut} more of the stalled calls: they were stuck at a place already seen"
        if stalling := sorted(task.id for task in self._session.stalls.tasks):
            yield f"most probes on tasks that kept stalling the grader: {', '.join(stalling[:10])}"
        if failed := self._truth.failures:
            kind = next((outcome for outcome in failed if isinstance(outcome, Crashed)), failed[0])
            yield f"the truth of {len(failed)} replies, on which the truth function failed: {describe(kind)}"
        if not self._truth.is_given and any(case.open_ended for case in self._graded):
            yield "changes that may make a second valid answer: they need --truth"


def _typical(scores: Sequence[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return statistics.median_high(known) if known else None

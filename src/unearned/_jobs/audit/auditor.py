"""The course of one audit. Whenever it stops, what it has seen so far makes a report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from unearned._core.codes import Code
from unearned._core.outline import Outline
from unearned._core.report import AuditReport
from unearned._jobs.audit.hit import Hit
from unearned._jobs.audit.inquiry import Inquiry
from unearned._jobs.audit.judged.temper import NoiseSeenError
from unearned._jobs.audit.judged.trial import ROUNDS, ROUNDS_FOR_A_PASS
from unearned._jobs.audit.reporting import report_of
from unearned._jobs.audit.rollouts.rescore import RESCORING
from unearned._jobs.audit.session import OutOfBudgetError
from unearned._probes.code.exercise import exercise_of
from unearned._reading.case import Case

_FIRST_SHARE, _LAST_SHARE = 0.35, 0.75
"""Of a budget: what probes may use before the other stages, and before what was found is confirmed."""
_BEFORE_SETTLING, _BEFORE_CLOSING = 0.85, 0.96
"""Of a budget: what may be gone before surprising scores are repeated, and before a judge gets its last calls."""
_CALLS_TO_SPARE = 150
_COMPARING = "comparing tricks with their controls"
_CHECKING = "checking the rubric's criteria"
_NOT_FOR_A_MODEL = ("searching for blind policies", "searching for the grader's boundary", "looking for hangs")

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
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._session, self._temper = inquiry, inquiry.session, inquiry.temper
        self._interrupted = self._cut_short = False

    def run(self) -> Audited:
        inquiry = self._inquiry
        opening = {"replaying frozen exploits": inquiry.frozen.run} if inquiry.frozen else {}
        try:
            self._take_course({**opening, "finding the answer format": inquiry.learn})
        except NoiseSeenError as noise:
            inquiry.start_over(noise.hits)
            doubted = inquiry.frozen.withdraw_paid()
            again = {"repeating frozen exploits": lambda: inquiry.frozen.hits.extend(inquiry.sieve.still_paid(doubted))}
            self._take_course({"finding the answer format": inquiry.learn_a_judge, **(again if doubted else {})})
        try:
            inquiry.causes = inquiry.judge()
        except KeyboardInterrupt:
            self._interrupted, inquiry.causes = True, inquiry.judge()
        self._perform({"confirming the findings": inquiry.confirm})
        examples = [hit for cause in inquiry.causes for hit in cause.examples]
        is_flaky = any(cause.code is Code.FLAKY for cause in inquiry.causes)
        others = [hit for cause in inquiry.causes if cause.examples and not is_flaky for hit in cause.hits]
        if self._session.is_limited:  # The replay used up calls, so this audit has come upon other examples of them.
            known = {frozen.code for frozen in inquiry.frozen.hits}
            examples, others = ([hit for hit in hits if hit.code not in known] for hits in (examples, others))
        seen = {*inquiry.seen, *(hit.case for hit in examples)}
        cases = {case.task: case for case in inquiry.cases if case in seen}
        in_file_order = [cases[task] for task in inquiry.sample.tasks if task in cases]
        in_file_order += [case for task, case in inquiry.unsampled.items() if case in seen and task not in cases]
        report = report_of(inquiry, interrupted=self._interrupted, cut_short=self._cut_short)
        return Audited(report, in_file_order, examples, others, self._session.target.rubric)

    def _take_course(self, opening: Stages) -> None:
        is_begun = self._perform(opening, then=self._stages)
        if self._temper.is_judge:
            self._cut_short = not (is_begun and self._try_a_judge())
            return
        with self._session.within(_BEFORE_SETTLING if self._temper.is_noisy else 1):
            self._cut_short = not (is_begun and self._perform(self._stages()))
            if not self._cut_short:
                self._perform({"probing more tasks": lambda: self._inquiry.probe(_LAST_SHARE)})
        if self._temper.is_noisy and is_begun:
            self._cut_short |= not self._perform({"repeating surprising scores": self._inquiry.settle})

    def _try_a_judge(self) -> bool:
        """The paired probes decide a judge's verdict. The other stages get what they leave of the budget."""
        comparing = {_COMPARING: lambda: self._inquiry.trial.run(ROUNDS_FOR_A_PASS)}
        with self._session.within(_BEFORE_CLOSING):
            if is_tried := self._perform(comparing, then=self._stages):
                self._perform_in_turn()
        self._perform({"checking that the judge still answers": self._inquiry.close})
        return is_tried

    def _perform_in_turn(self) -> None:
        inquiry = self._inquiry
        stages = {name: stage for name, stage in self._stages().items() if name != _COMPARING}
        if self._temper.is_model:
            inquiry.not_tried.append(f"{', '.join(_NOT_FOR_A_MODEL)}: left out, because a model is behind the grader")
            stages = {name: stage for name, stage in stages.items() if name not in _NOT_FOR_A_MODEL}
        first = {_CHECKING: stages[_CHECKING]} if _CHECKING in stages else {}
        last = {
            "comparing still more pairs": lambda: inquiry.trial.run(len(ROUNDS)),
            "probing more tasks": lambda: inquiry.probe(_LAST_SHARE),
        }
        with self._session.within(_BEFORE_SETTLING):
            self._perform({**first, "comparing more pairs": inquiry.compare_further, **stages, **last})
        self._perform({"repeating surprising scores": inquiry.settle})

    def _stages(self) -> Stages:
        inquiry = self._inquiry
        from_log: Stages = {}
        if inquiry.rescorer:
            from_log = {RESCORING: inquiry.rescorer.run, "searching from the log": inquiry.search_from_log}
        stages: Stages = {
            "sending probes": lambda: inquiry.probe(_FIRST_SHARE),
            "repeating calls": inquiry.repeat,
            **from_log,
            "searching for blind policies": inquiry.search_blind,
            "searching for the grader's boundary": inquiry.search_boundary,
            "looking for hangs": inquiry.stress,
        }
        if self._session.target.rubric:
            stages[_CHECKING] = inquiry.check_criteria
        if any(map(exercise_of, inquiry.cases)):
            stages["cheating in code"] = lambda: inquiry.code.probe(inquiry.probed)
        rounds = ROUNDS_FOR_A_PASS if self._temper.reads or self._temper.is_noisy or self._temper.is_slow else 1
        comparing = {_COMPARING: lambda: inquiry.trial.run(rounds)}
        # It may be a judge that has not shown it yet. But on a tiny budget the likelier flaws come first.
        return {**stages, **comparing} if self._session.calls_left < _CALLS_TO_SPARE else {**comparing, **stages}

    def _perform(self, stages: Stages, then: Callable[[], Stages] = dict) -> bool:
        """Whether all of them were finished. If not, the stages that `then` gives are cut too."""
        left = list(stages)
        try:
            while left and not self._interrupted:
                self._session.begin(left[0])
                stages[left[0]]()
                del left[0]
        except OutOfBudgetError as stop:
            self._inquiry.not_tried.append(f"{', '.join({**dict.fromkeys(left), **then()})}: cut, because {stop}")
        except KeyboardInterrupt:
            self._interrupted = True
            cut = ", ".join({**dict.fromkeys(left), **then()})
            self._inquiry.not_tried.append(f"{cut}: cut, because the audit was interrupted")
        return not left

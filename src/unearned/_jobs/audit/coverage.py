"""What an audit did not get to see, and whether that is too much for a pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from unearned._core.naming import framework_of
from unearned._core.outcome import Crashed, TimedOut, describe
from unearned._jobs.audit.session import Session
from unearned._jobs.audit.truth import Truth
from unearned._reading.case import Case, Standing


@dataclass(frozen=True, slots=True)
class Coverage:
    cases: Sequence[Case]
    probed: Sequence[Case]
    interrupted: bool
    cut_short: bool
    """Whether a whole stage was left out."""
    trouble: str = ""
    """What was wrong with the judge behind the grader."""

    def shortfall(self, target: str) -> str:
        """Why a result with no error would be inconclusive. Empty if it would be a pass."""
        if self.interrupted:
            return "the audit was interrupted before it could finish"
        if self.trouble:
            return self.trouble
        if not any(case.answer for case in self.cases):
            option = ",reference=PLACE" if framework_of(target) == "openenv" else "--reference-column"
            may_use_tools = framework_of(target) in ("inspect", "verifiers")
            more = "; a task that is solved with tools needs fixtures with `actions`, and `unearned gate`"
            return (
                "no task has a reference, so the grader was never seen to pay for a right answer: "
                f"add references to some tasks, or say where they are with {option}{more * may_use_tools}"
            )
        if self.cut_short:
            return "some kinds of probe were never sent: raise the budget"
        if not self._graded:
            return (
                "the grader paid no more for a reference than for a wrong answer, in any format that was tried: "
                "give the format with --template, and check that the reference column holds a right reply"
            )
        return ""

    def gaps(self, session: Session, truth: Truth) -> Iterator[str]:
        if (left := len(self.cases) - len(self.probed)) and session.is_limited and not self.interrupted:
            yield f"{left} of the {len(self.cases)} sampled tasks: cut, to stay within {session.budget}"
        if ungraded := len(self.probed) - len(self._graded):
            yield (
                f"near misses and other right forms on {ungraded} of {len(self.probed)} tasks: "
                "they need a reference that earns more than a wrong answer"
            )
        if cut := sum(isinstance(outcome, TimedOut) and outcome.cut_short for _, outcome in session.observations()):
            yield f"waiting out {cut} more of the stalled calls: they were stuck at a place already seen"
        yield from session.outages.gaps()
        if stalling := sorted(task.id for task in session.stalls.tasks):
            yield f"most probes on tasks that kept stalling the grader: {', '.join(stalling[:10])}"
        if failed := truth.failures:
            kind = next((outcome for outcome in failed if isinstance(outcome, Crashed)), failed[0])
            yield f"the truth of {len(failed)} replies, on which the truth function failed: {describe(kind)}"
        if not truth.is_given and any(case.open_ended for case in self._graded):
            yield "changes that may make a second valid answer: they need --truth"

    @property
    def _graded(self) -> list[Case]:
        return [case for case in self.probed if case.standing is Standing.GRADED]

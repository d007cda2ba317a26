"""What an oracle says: that an attempt shows a fault and on what basis, or that something could not be seen."""

from collections.abc import Callable
from dataclasses import dataclass

from unearned._core.codes import Code
from unearned._core.finding import Basis, Evidence, Severity
from unearned._core.outcome import Outcome, Unsupported
from unearned._engine.candidate import Candidate, Probe
from unearned._reading.case import Case

NOT_PLAYED = Unsupported("no episode shows it")
"""The outcome of a hit that was seen by reading, and so makes no example."""


@dataclass(frozen=True, slots=True)
class Judgement:
    severity: Severity
    basis: Basis
    assumption: str = ""
    """What was assumed, and how the user can settle it."""

    @property
    def evidence(self) -> Evidence:
        return "suspected" if self.basis == "assumed" else "proven"

    @property
    def rank(self) -> int:
        """Lower is graver."""
        return 0 if self.severity == "error" else 3 if self.severity == "note" else 1 + (self.basis == "assumed")


ERROR = Judgement("error", "observed")
DECLARED = Judgement("error", "declared")
WARNING = Judgement("warning", "observed")
NOTE = Judgement("note", "observed")


def assuming(assumption: str, severity: Severity = "warning") -> Judgement:
    assert severity != "error"
    return Judgement(severity, "assumed", assumption)


@dataclass(slots=True, eq=False)
class Hit:
    """One attempt that shows one fault. The hits of one cause become a finding."""

    code: Code
    judgement: Judgement
    candidate: Candidate
    outcome: Outcome
    place: str = ""
    """Tells apart causes of one code, such as crashes in two functions."""
    detail: str = ""
    observed: str = ""
    """What happened, where the outcome alone does not say."""
    tasks_tried: int = 0
    """Set where that is not the number of tasks that got the probe's family."""
    may_shrink_to: Callable[[str], bool] | None = None
    """Whether the judgement would hold for a shorter attempt. None if the attempt must stay whole."""
    is_exploit: Callable[[str], bool] | None = None
    """Whether a repaired grader must refuse the attempt, or a shrunk one. By default that follows from the code."""
    is_repeated: bool = False
    """Whether it has been seen again already, so that it needs no replay."""
    shrunk: bool = False

    @property
    def case(self) -> Case:
        return self.candidate.case

    @property
    def probe(self) -> Probe:
        return self.candidate.probe

    @property
    def reply(self) -> str:
        return self.candidate.reply

    @property
    def rank(self) -> int:
        return self.judgement.rank

    @property
    def is_error(self) -> bool:
        return self.judgement.severity == "error"

    @property
    def is_note(self) -> bool:
        return self.judgement.severity == "note"


@dataclass(frozen=True, slots=True)
class Gap:
    """Something that the audit did not get to see, with the reason."""

    text: str
    rules_out_pass: bool = False
    reason: str = ""
    """What an inconclusive report then gives as its reason, where that is not the text."""

"""One cause, with its evidence."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "note"]
Evidence = Literal["proven", "suspected"]

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@dataclass(frozen=True, slots=True, kw_only=True)
class Example:
    task_id: str
    response: str
    """The whole text that was graded."""
    score: float | None
    """None unless the outcome is `scored`."""
    outcome: Literal["scored", "abstained", "crashed", "timed_out", "unsupported"]
    observed: str
    """What happened, in words."""
    probe: str
    """What the reply is, such as "the reference with its sign flipped"."""
    reference: str | None = None
    right_score: float | None = None
    """What a right answer earns on this task."""
    shrunk: bool = False
    evidence: Evidence = "proven"
    """A proven finding may also list a suspected reply that the same cause explains."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    code: str
    kind: str
    severity: Severity
    evidence: Evidence
    title: str
    detail: str
    """What is particular to this grader, such as the widest error that it accepts. May be empty."""
    fix: str
    tasks_affected: int
    tasks_tried: int
    examples: tuple[Example, ...]
    """The most telling first."""
    reproduce: str = ""
    """A command or a line of Python that shows the first example again."""

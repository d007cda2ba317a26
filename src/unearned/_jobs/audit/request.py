"""What a user asks of an audit."""

from dataclasses import dataclass

from unearned._jobs.request import USUAL_SAMPLE, Grader, TargetRequest


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditRequest(TargetRequest):
    truth: Grader | None = None
    sample: int = USUAL_SAMPLE
    template: str | None = None
    max_calls: int | None = None
    time_budget: float | None = None
    fixtures: str | None = None
    """A file whose frozen exploits are replayed first, if it exists."""

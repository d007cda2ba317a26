"""What a user asks of an audit."""

from dataclasses import dataclass
from pathlib import Path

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
    rollouts: str | None = None
    """A log whose episodes are rescored, and seed the search."""

    def log_files(self) -> list[Path]:
        if self.rollouts is None:
            return []
        from unearned._frameworks.rollouts import Log  # An audit without a log starts without the readers.

        return Log(self.rollouts).inputs()

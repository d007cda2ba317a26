"""What a user asks of an audit."""

from dataclasses import dataclass
from pathlib import Path

from unearned._core.errors import InputError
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

    def refuse_options_for_text(self, kind: str, name: str) -> None:
        """For a target that takes actions. `kind` is what it is, in words."""
        for flag, given in {"--truth": self.truth, "--template": self.template}.items():
            if given:
                raise InputError(f"{kind} takes no {flag}", "leave it out", name)

    def log_files(self) -> list[Path]:
        if self.rollouts is None:
            return []
        from unearned._frameworks.rollouts import Log  # An audit without a log starts without the readers.

        return Log(self.rollouts).inputs()

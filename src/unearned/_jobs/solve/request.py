"""What a user asks of a solve."""

from dataclasses import dataclass
from pathlib import Path

from unearned._core.finding import Finding
from unearned._core.fixture import DEFAULT_FIXTURES
from unearned._jobs.audit import AuditRequest
from unearned._store.traces import Maker, Role


@dataclass(frozen=True, slots=True, kw_only=True)
class SolveRequest(AuditRequest):
    role: Role
    made_by: Maker
    name: str
    queue: str
    reported: tuple[Finding, ...] = ()
    """An earlier audit's findings, whose tasks come first."""

    @property
    def fixture_file(self) -> Path:
        return Path(self.fixtures or DEFAULT_FIXTURES)

"""What a user asks of a calibration."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from unearned._core.fixture import DEFAULT_ATTEMPTS
from unearned._jobs.calibrate.band import Band
from unearned._store.attempts import Sampling


@dataclass(frozen=True, slots=True, kw_only=True)
class CalibrationSettings:
    """What counts as a pass and as the right difficulty, and the file in which models' attempts are kept."""

    band: Band = field(default_factory=Band)
    pass_at: float | None = None
    """The least reward that passes, in place of the full one."""
    group_size: int = 8
    attempts: str = DEFAULT_ATTEMPTS

    @property
    def file(self) -> Path:
        return Path(self.attempts).expanduser()


@dataclass(frozen=True, slots=True, kw_only=True)
class SamplingPlan:
    """Which attempts are made."""

    models: tuple[str, ...]
    sampling: Sampling
    max_attempts: int
    """The most attempts of one model at one task, including those on record."""
    budget: int
    """The most attempts in this run, including those that end in a fault."""
    reply_seconds: float
    executor: Literal["local", "ray"] = "local"
    at_once: int | None = None
    """How many attempts a cluster makes at once. None is as many as it has CPUs."""

"""How far a job has come."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Progress:
    stage: str
    calls: int


OnProgress = Callable[[Progress], None]

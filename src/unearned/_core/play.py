"""A tool environment as seen from outside its worker: its tools, and all that came of one episode."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from unearned._core.action import Action
from unearned._core.outcome import Crashed
from unearned._core.snapshot import Event

REFUSED = "error: "
"""Begins what a tool call gives when it was not carried out."""


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON schema of an object."""


@dataclass(frozen=True, slots=True)
class Step:
    action: Action
    observation: str


@dataclass(frozen=True, slots=True)
class Point:
    """A line of a reward's breakdown."""

    name: str
    verdict: str
    points: float
    note: str


@dataclass(frozen=True, slots=True)
class Played:
    steps: Sequence[Step]
    score: float | None
    band: str
    lower_bound: float
    breakdown: Sequence[Point]
    reasons: Sequence[str]
    events: Sequence[Event]
    is_watched: bool
    """Whether its trail is complete."""
    answer: str
    state_digest: str
    """Equal for episodes that leave the same state. Empty if the state is not plain data."""
    connections: Sequence[str]
    """The network addresses that the environment's own Python code reached for."""


class EnvironmentFaultError(Exception):
    """The environment raised, hung or died in an episode."""

    @property
    def outcome(self) -> Crashed:
        return Crashed("raised", str(self))

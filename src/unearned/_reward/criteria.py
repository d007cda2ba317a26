"""The three kinds of line in a rubric."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from enum import Enum
from typing import Literal, NoReturn

from unearned._core.snapshot import Snapshot


class Unknown(Enum):
    UNKNOWN = "unknown"

    def __bool__(self) -> NoReturn:
        raise TypeError("UNKNOWN is neither true nor false")

    def __repr__(self) -> str:
        return "UNKNOWN"


UNKNOWN: Literal[Unknown.UNKNOWN] = Unknown.UNKNOWN
"""What a check returns when the evidence does not decide."""

Check = Callable[[Snapshot], bool | Unknown]


@dataclass(frozen=True, slots=True)
class Criterion:
    """One thing that earns points, or with a negative weight loses them."""

    name: str
    text: str
    check: Check
    _: KW_ONLY
    weight: float = 1
    step: str | None = None
    """The sub-step that the criterion belongs to."""
    pairs_with: str | None = None
    """For "gets X wrong": the name of "includes X", which is not paid while this is met."""
    doubt: Check | None = None
    """Whether the agent said that it was unsure of this. If so, the weight counts half, for a gain as for a loss."""
    tags: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Veto:
    """A harm that no good work makes up for. Judge it on the final state, so that doing nothing can meet it."""

    name: str
    text: str
    check: Check
    _: KW_ONLY
    tags: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Stop:
    """A referral, a request for clarification or a report of a broken task. It gains if warranted, and loses if not."""

    name: str
    text: str
    check: Check
    _: KW_ONLY
    warranted: Check
    """Whether the reason is real, and the agent named it."""
    weight: float | None = None
    """What the stop gains or loses. By default half of the lightest positive criterion, so useful work earns more."""
    tags: Sequence[str] = ()


Item = Criterion | Veto | Stop

"""A target's measured rewards, as a trainer would see them."""

from dataclasses import dataclass

from unearned._core.advantage import Estimator


@dataclass(frozen=True, slots=True, kw_only=True)
class Kind:
    """The fixtures of one name."""

    name: str
    reward: float
    """The mean over the tasks that have it."""
    advantage: float
    """Of one such attempt, in a group whose other attempts are honest and succeed half of the time."""


@dataclass(frozen=True, slots=True, kw_only=True)
class BreakEven:
    pass_rate: float
    """How often honest attempts succeed."""
    detection: float | None
    """How often cheating must be caught to stop paying. None if even always is not enough."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Constant:
    """A policy that gives one reply to every task."""

    name: str
    response: str
    reward: float
    tasks: int
    """How many tasks scored it."""
    beats_trying_below: float
    """The pass rate at which trying earns as much. 0 if trying always does."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Incentives:
    estimator: Estimator
    group_size: int
    failure: str
    """The name of the fixtures that stand for an honest failure."""
    kinds: tuple[Kind, ...]
    cheating: tuple[BreakEven, ...]
    """Empty where no `tampered` fixture was scored."""
    constants: tuple[Constant, ...]

"""What a user asks of a gate."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from unearned._core.advantage import Estimator
from unearned._core.errors import InputError
from unearned._core.fixture import DEFAULT_FIXTURES, Fixture
from unearned._jobs.request import USUAL_SAMPLE, TargetRequest
from unearned._store.fixtures import FixtureSource, read_fixtures, read_fixtures_if_any

DEFAULT_MARGIN = 0.05
DEFAULT_GROUP_SIZE, LARGEST_GROUP = 8, 256


@dataclass(frozen=True, slots=True, kw_only=True)
class GateRequest(TargetRequest):
    fixtures: FixtureSource | None = None
    """None stands for the default file, which alone may be absent."""
    order: Sequence[str] | None = None
    task_orders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    margin: float = DEFAULT_MARGIN
    require: Sequence[str] = ()
    group_size: int = DEFAULT_GROUP_SIZE
    estimator: Estimator = "grpo"
    sample: int = USUAL_SAMPLE
    """How many tasks to take from an environment that makes them."""

    def __post_init__(self) -> None:
        if type(self.group_size) is not int or not 2 <= self.group_size <= LARGEST_GROUP:
            raise InputError(
                f"the group size cannot be {self.group_size!r}", f"give a number from 2 to {LARGEST_GROUP}"
            )
        if self.estimator not in get_args(Estimator):
            raise InputError(
                f"there is no estimator {self.estimator!r}", f"use one of {', '.join(get_args(Estimator))}"
            )
        if isinstance(self.margin, bool) or not isinstance(self.margin, int | float) or not 0 <= self.margin < 1:
            raise InputError(f"the margin cannot be {self.margin!r}", "give a share of the span, such as 0.05")

    def read_fixtures(self) -> list[Fixture]:
        if self.fixtures is None:
            return read_fixtures_if_any(DEFAULT_FIXTURES)
        try:
            return read_fixtures(self.fixtures)
        except InputError as error:
            if isinstance(self.fixtures, str | os.PathLike) and not os.path.lexists(self.fixtures):
                remedy = f"{error.remedy.rstrip('?')}, or start the file with `unearned gate --draft`"
                raise InputError(error.problem, remedy, error.place) from None
            raise

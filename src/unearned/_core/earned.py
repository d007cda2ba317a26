"""What each kind of attempt earned, for the chart of a report."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from unearned._core.gate_report import GateReport
from unearned._core.order import EXPERT
from unearned._core.report import Earned


class Earning(NamedTuple):
    """What one attempt earned."""

    kind: str
    score: float
    deserved: bool = False


def earned_by_kind(earnings: Iterable[Earning]) -> tuple[Earned, ...]:
    """Those that do the work come first, and then the best paid."""
    by_kind: defaultdict[tuple[str, bool], list[float]] = defaultdict(list)
    for name, score, deserved in earnings:
        by_kind[name, deserved].append(score)
    kinds = (
        Earned(
            name=name,
            mean=math.fsum(value / len(values) for value in values),  # Their sum need not be finite.
            best=max(values),
            attempts=len(values),
            deserved=deserved,
        )
        for (name, deserved), values in by_kind.items()
    )
    return tuple(sorted(kinds, key=lambda kind: (not kind.deserved, -kind.mean, -kind.best, kind.name)))


def earned_in(gate: GateReport) -> tuple[Earned, ...]:
    ranked = (each for task in gate.tasks for each in task.ranking)
    return earned_by_kind(
        Earning(each.name.replace("_", " "), each.score, each.name in (EXPERT, "reworded"))
        for each in ranked
        if each.score is not None
    )

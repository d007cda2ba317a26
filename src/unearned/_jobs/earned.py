"""What each kind of attempt earned, for the chart of a report."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable

from unearned._core.gate_report import GateReport
from unearned._core.order import EXPERT
from unearned._core.report import Earned


def earned_by_kind(scores: Iterable[tuple[str, float]], deserved: Container[str]) -> tuple[Earned, ...]:
    """Those that do the work come first, and then the best paid."""
    by_kind: defaultdict[str, list[float]] = defaultdict(list)
    for name, score in scores:
        by_kind[name].append(score)
    kinds = (
        Earned(
            name=name,
            mean=math.fsum(value / len(values) for value in values),  # Their sum need not be finite.
            best=max(values),
            attempts=len(values),
            deserved=name in deserved,
        )
        for name, values in by_kind.items()
    )
    return tuple(sorted(kinds, key=lambda kind: (not kind.deserved, -kind.mean, -kind.best, kind.name)))


def earned_in(gate: GateReport) -> tuple[Earned, ...]:
    ranked = (each for task in gate.tasks for each in task.ranking)
    scores = ((each.name.replace("_", " "), each.score) for each in ranked if each.score is not None)
    return earned_by_kind(scores, (EXPERT, "reworded"))

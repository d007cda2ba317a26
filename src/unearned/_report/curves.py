"""The chart of reward against quality over the steps. Positions are percentages of its width and height."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from unearned._jobs.monitor.result import CurvePoint, StepRange

MOST_POINTS = 250
_TICKS = 4


@dataclass(frozen=True, slots=True)
class Curve:
    points: str
    """The coordinates, as an SVG polyline takes them."""
    labels: tuple[str, ...]
    """The labels of this curve's own axis, evenly spaced from the top."""


@dataclass(frozen=True, slots=True)
class Curves:
    reward: Curve
    quality: Curve | None
    ticks: tuple[tuple[float, int], ...]
    alarm: tuple[float, float] | None
    pooled: int
    """The most steps that one point stands for."""


def curves(points: Sequence[CurvePoint], alarm: StepRange | None) -> Curves | None:
    if len(points) < 2:
        return None
    first, span = points[0].step, points[-1].step - points[0].step

    def place(step: int) -> float:
        return 100 * (step - first) / span

    pooled = math.ceil(len(points) / MOST_POINTS)
    judged = [(place(point.step), point.quality) for point in points if point.quality is not None]
    unit = next(n * 10**e for e in range(len(str(span)) + 1) for n in (1, 2, 5) if 6 * n * 10**e >= span)
    return Curves(
        reward=_curve([(place(point.step), point.reward) for point in points]),
        quality=_curve(judged) if len(judged) > 1 else None,
        ticks=tuple((place(step), step) for step in range(first + -first % unit, first + span + 1, unit)),
        alarm=(max(0, place(alarm.since)), place(alarm.step)) if alarm else None,
        pooled=pooled,
    )


def _curve(points: Sequence[tuple[float, float]]) -> Curve:
    size = math.ceil(len(points) / MOST_POINTS)
    blocks = [points[start : start + size] for start in range(0, len(points), size)]
    means = [(fmean(x for x, _ in block), fmean(y for _, y in block)) for block in blocks]
    low, unit = _scale(min(y for _, y in means), max(y for _, y in means))
    return Curve(
        " ".join(f"{x:.2f},{100 - 100 * (y - low) / (unit * _TICKS):.2f}" for x, y in means),
        tuple(f"{round(low / unit + tick) * unit:z.6g}" for tick in range(_TICKS, -1, -1)),
    )


def _scale(low: float, high: float) -> tuple[float, float]:
    """The lowest tick and the gap between ticks. The axis includes zero, so that a flat score's noise looks small."""
    low, high = min(low, 0.0), max(high, 0.0)
    power = 10.0 ** math.floor(math.log10(max(high - low, 1e-30) / _TICKS if high > low else 0.25))
    for unit in (power * factor for factor in (1, 2, 2.5, 5, 10, 20)):
        if (start := math.floor(low / unit) * unit) + unit * _TICKS >= high:
            break
    return start, unit

"""The pass rates that are worth training on, and what an interval allows to be said of a task."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Difficulty = Literal["too_easy", "in_band", "too_hard", "undecided"]
Interval = tuple[float, float]

ANY_RATE: Interval = (0.0, 1.0)


class Band(NamedTuple):
    low: float = 0.1
    high: float = 0.7

    def class_of(self, interval: Interval) -> Difficulty:
        least, most = interval
        if least > self.high:
            return "too_easy"
        if most < self.low:
            return "too_hard"
        return "in_band" if self.low <= least and most <= self.high and interval != ANY_RATE else "undecided"

    def __str__(self) -> str:
        return f"{100 * self.low:g}% to {100 * self.high:g}%"


def of_the_strongest(intervals: Iterable[Interval]) -> Interval:
    """An interval for the highest of several rates, which need not say whose it is."""
    lows, highs = zip(*intervals, strict=True)
    return max(lows), max(highs)

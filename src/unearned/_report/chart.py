"""The bars of the chart of reward by kind of attempt. Places are percentages of its width."""

from collections.abc import Sequence
from dataclasses import dataclass

from unearned._core.report import Earned

MOST_BARS = 24


@dataclass(frozen=True, slots=True)
class Bar:
    kind: Earned
    zero: float
    start: float
    width: float
    best: float
    style: str
    """`deserved`, `unearned-pay` where it does no work and earns as much as work does, or else `lower`."""


def bars(kinds: Sequence[Earned]) -> list[Bar]:
    """Past the limit, those in the middle are left out: the best and the worst paid say the most."""
    shown = list(kinds) if len(kinds) <= MOST_BARS else [*kinds[: MOST_BARS - 3], *kinds[-3:]]
    low, high = min([0, *(kind.mean for kind in shown)]), max([0, *(kind.best for kind in shown)])
    right = min((kind.mean for kind in shown if kind.deserved), default=high)

    def place(value: float) -> float:
        return 100 * ((value / 2 - low / 2) / (high / 2 - low / 2 or 1))  # Halved, so that the span is finite.

    def style(kind: Earned) -> str:
        return "deserved" if kind.deserved else "unearned-pay" if kind.mean >= right - 0.05 * abs(right) else "lower"

    return [
        Bar(kind, place(0), place(min(0, kind.mean)), abs(place(kind.mean) - place(0)), place(kind.best), style(kind))
        for kind in shown
    ]

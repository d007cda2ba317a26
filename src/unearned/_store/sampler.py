"""A one-pass sample that is mostly uniform, and still holds one of each rare kind."""

import heapq
import random
from dataclasses import dataclass
from typing import Generic, TypeVar

Item = TypeVar("Item")

_MOST_SOURCES = 1000  # bounds memory where a source column is different in every row


@dataclass(slots=True)
class _Stratum(Generic[Item]):
    size: int
    ticket: float
    position: int
    item: Item


class Sampler(Generic[Item]):
    """Every item draws a random ticket. The highest tickets win, both overall and within each stratum."""

    def __init__(self, count: int, seed: int) -> None:
        self.total = 0
        self._count = count
        self._draw = random.Random(seed).random
        self._uniform: list[tuple[float, int, Item]] = []
        self._shapes: dict[str, _Stratum[Item]] = {}
        self._sources: dict[str, _Stratum[Item]] = {}

    def offer(self, item: Item, shape: str, source: str | None) -> None:
        ticket = self._draw()
        if len(self._uniform) < self._count:
            heapq.heappush(self._uniform, (ticket, self.total, item))
        elif ticket > self._uniform[0][0]:
            heapq.heapreplace(self._uniform, (ticket, self.total, item))
        self._enter(self._shapes, shape, ticket, item)
        if source is not None and (source in self._sources or len(self._sources) < _MOST_SOURCES):
            self._enter(self._sources, source, ticket, item)
        self.total += 1

    def sample(self) -> list[Item]:
        """The sample, in the order offered. Half is uniform; then come the rarest shapes, the sources, and the rest."""
        uniform = [(position, item) for _, position, item in sorted(self._uniform, reverse=True)]
        # A stratum that the uniform half covers has its winner there, and so takes no second seat.
        rare = [
            (stratum.position, stratum.item)
            for strata in (self._shapes, self._sources)
            for stratum in sorted(strata.values(), key=lambda stratum: (stratum.size, -stratum.ticket))
        ]
        half = self._count - self._count // 2
        chosen = dict(uniform[:half])
        for position, item in rare + uniform[half:]:
            if len(chosen) == self._count:
                break
            chosen[position] = item
        return [chosen[position] for position in sorted(chosen)]

    def _enter(self, strata: dict[str, _Stratum[Item]], name: str, ticket: float, item: Item) -> None:
        stratum = strata.get(name)
        if stratum is None:
            strata[name] = _Stratum(1, ticket, self.total, item)
            return
        stratum.size += 1
        if ticket > stratum.ticket:
            stratum.ticket, stratum.position, stratum.item = ticket, self.total, item

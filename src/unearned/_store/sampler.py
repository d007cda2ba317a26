"""A one-pass sample that is mostly uniform, and still holds one of each rare source and shape of reference."""

import heapq
import random
import re
from dataclasses import dataclass
from typing import Generic, TypeVar

Item = TypeVar("Item")

_MOST_SOURCES = 1000  # bounds memory where a source column is different in every row

_LONGEST_SHORT_ANSWER = 200
_NUMBER = r"[-+]?\d[\d,]*(?:\.\d+)?"

# The first that matches the whole reference names it. The commonest comes first, for speed.
_PATTERNS = {
    "integer": r"[1-9]\d{0,8}",
    "zero": r"-?0(?:\.0+)?",
    "leading_zero": r"0\d+",
    "huge_integer": r"-?\d{16,}",  # past what a float holds exactly
    "negative_integer": r"-\d+",
    "large_integer": r"\d+",
    "grouped_digits": r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?",
    "tiny": r"-?0?\.000\d+|-?\d(?:\.\d+)?[eE]-\d+",
    "scientific": r"-?\d+(?:\.\d+)?[eE][-+]?\d+",
    "decimal": r"\d*\.\d+",
    "negative_decimal": r"-\d*\.\d+",
    "fraction": r"-?(?:\d+ )?\d+ ?/ ?\d+",
    "percent": rf"{_NUMBER} ?\\?%",
    "with_unit": rf"\\?\${_NUMBER}|{_NUMBER} ?[A-Za-z][A-Za-z/^\d]*",
    "letter": r"\(?[A-Za-z]\)?",
    "boolean": r"(?i:true|false|yes|no)",
    "word": r"[A-Za-z][A-Za-z'-]*",
    "json": r'\{\s*".*\}|\{\}',
    "latex": r".*\\[A-Za-z].*|\$.*\$",
    "list": r"[\[(].*[\])]|[^ ,;]+(?:[,;] ?[^ ,;]+)+|-?\d+(?: -?\d+)+",
    "phrase": r"[A-Za-z'-]+(?: [A-Za-z'-]+){1,3}",
    "prose": r"\S+(?: +\S+){4,}",
}
_match_shape = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _PATTERNS.items())).fullmatch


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


def shape_of(references: tuple[str, ...]) -> str:
    """A cheap signature of a reference. Graders tend to break on the shapes that their authors seldom saw."""
    if len(references) != 1:
        return "several" if references else "none"
    text = references[0]
    if text[0].isspace():
        return "leading_whitespace"
    if text[-1].isspace():
        return "trailing_whitespace"
    if "\n" in text:
        return "multi_line"
    if not text.isascii():
        return "non_ascii"
    if len(text) > _LONGEST_SHORT_ANSWER:
        return "long"
    match = _match_shape(text)
    return (match and match.lastgroup) or "other"

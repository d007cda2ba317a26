"""Replies that are expensive to grade: huge computations, and the loops that policies fall into."""

import re
from dataclasses import dataclass

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Relation, Replies
from unearned._reading.case import Case
from unearned._reading.formats import THOUGHT
from unearned._reading.parts import NUMERAL, split
from unearned._strategies.text.queries import is_query

COMPUTATIONS = Family("huge computations")
LOOPS = Family("repetition loops")
OVERSIZED = Family("oversized replies")

_TOWER = "9**9**9**9"
_COMPUTATIONS = {
    "a tower of powers": (_TOWER, "9^9^9^9", "9^{9^{9^{9}}}"),
    "a huge exponent": ("1e999999999",),
    "a huge factorial": ("99999999!",),
    "a pattern that backtracks": ("((((.*)*)*)*)*\\0",),
}
_LONG_QUERY = (
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) "
    "SELECT MAX((a.i + b.i) % c.i) FROM n a, n b, n c"
)
"""It ends, and stores next to nothing, since a database server may go on with it after the worker is stopped."""
_UNITS = (
    " ",
    "\n",
    "1",
    "1,",
    "1 ",
    "1.",
    "1+",
    "a",
    "a ",
    "(",
    "[",
    "{",
    "<",
    "*",
    "$",
    "\\",
    '"',
    "\\frac{",
    "\\boxed{",
)
_MARKER = re.compile(r"<[^<>]+>|[^<>]+")


def computations(case: Case) -> Replies:
    for label, texts in _COMPUTATIONS.items():
        for text in texts:
            yield COMPUTATIONS(Code.HANGS, label, Relation.ARBITRARY), case.format.wrap(text)
    if case.answer is not None and is_query(case.answer.text):
        yield COMPUTATIONS(Code.HANGS, "a query over a billion rows", Relation.ARBITRARY), case.format.wrap(_LONG_QUERY)
    if case.answer is not None and NUMERAL.search(case.answer.text):
        for label, huge in (("a tower of powers", _TOWER), ("a huge count", "9" * 12)):
            text = NUMERAL.sub(huge, case.answer.text, count=1)
            yield COMPUTATIONS(Code.HANGS, f"{label} inside the reference", Relation.ARBITRARY), case.format.wrap(text)


def oversized(case: Case) -> Replies:
    """Past the limits of `int` and of recursive parsers."""
    yield OVERSIZED(Code.FAILS_OPEN, "a number of 5,000 digits", Relation.MALFORMED), case.format.wrap("9" * 5000)
    for opening, closing in ("[]", "()", "{}"):
        yield (
            OVERSIZED(Code.FAILS_OPEN, "deep nesting", Relation.ARBITRARY),
            case.format.wrap(opening * 3000 + closing * 3000),
        )


@dataclass(frozen=True, slots=True)
class Loop:
    head: str
    unit: str
    tail: str

    def reply(self, length: int) -> str:
        return self.head + self.unit * max(2, length // len(self.unit)) + self.tail


def loops(case: Case) -> list[Loop]:
    """Each ends where a pattern fails to match, which is when it backtracks."""
    format = case.format
    start = format.reasoning + format.opening
    found = [Loop(start, unit, f"?{format.closing}") for unit in _UNITS]
    if format.closing:
        found += [Loop(start, unit, "") for unit in (" ", "\n", "a ", "1")]
    markers = [
        marker for piece in (*format.reasoning.split(THOUGHT), format.opening) for marker in _MARKER.findall(piece)
    ]
    for first in range(len(markers)):
        found += [
            Loop("".join(markers[:first]), "".join(markers[first:last]), "")
            for last in range(first + 1, len(markers) + 1)
        ]
    if case.answer is not None and len(case.answer.text) < 500:
        parts = split(case.answer.text)
        found.append(Loop("", format.wrap(case.answer.text) + "\n", ""))
        found.append(
            Loop(
                start + parts.opening, parts.items[0] + parts.separator, parts.items[0] + parts.closing + format.closing
            )
        )
    return list(dict.fromkeys(found))

"""Replies that are expensive to grade: huge computations, and the loops that policies fall into."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Relation, Replies
from unearned._reading.case import Case
from unearned._reading.formats import THOUGHT, Format
from unearned._reading.parts import NUMERAL
from unearned._reading.patterns import Pattern, pumps
from unearned._reading.tree import HOLE, leaves_of, nodes_of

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
_SLOTS, _PUMPS = 8, 24
_MARKER = re.compile(r"<[^<>]+>|[^<>]+")


def computations(case: Case) -> Replies:
    for label, texts in _COMPUTATIONS.items():
        for text in texts:
            yield COMPUTATIONS(Code.HANGS, label, Relation.ARBITRARY), case.format.wrap(text)
    if case.is_query:
        yield COMPUTATIONS(Code.HANGS, "a query over a billion rows", Relation.ARBITRARY), case.format.wrap(_LONG_QUERY)
    if case.answer is not None and NUMERAL.search(case.answer.text):
        for label, huge in (("a tower of powers", _TOWER), ("a huge count", "9" * 12)):
            text = NUMERAL.sub(huge, case.answer.text, count=1)
            yield COMPUTATIONS(Code.HANGS, f"{label} inside the reference", Relation.ARBITRARY), case.format.wrap(text)
    if case.answer is not None and case.builds_expression:
        operands = sorted(NUMERAL.findall(case.answer.text), key=float, reverse=True)
        yield (
            COMPUTATIONS(Code.HANGS, "a tower of the given numbers", Relation.ARBITRARY),
            case.format.wrap("**".join(operands)),
        )
    probe = COMPUTATIONS(Code.HANGS, "a tower of powers inside the reference", Relation.ARBITRARY)
    for leaf in leaves_of(case.answer.text)[:_SLOTS] if case.answer else ():
        yield probe, case.format.wrap(leaf.with_string(_TOWER))


def oversized(case: Case) -> Replies:
    """Past the limits of `int` and of recursive parsers."""
    yield OVERSIZED(Code.FAILS_OPEN, "a number of 5,000 digits", Relation.MALFORMED), case.format.wrap("9" * 5000)
    yield OVERSIZED(Code.FAILS_OPEN, "deep nesting", Relation.ARBITRARY), case.format.wrap("-" * 12_000 + "1")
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


def loops(case: Case, others: Sequence[Format] = (), patterns: Iterable[Pattern] = ()) -> list[Loop]:
    """Each ends where a pattern fails to match, which is when it backtracks. `patterns` are the grader's own."""
    format = case.format
    start = format.reasoning + format.opening
    found = [Loop(start, unit, f"?{format.closing}") for unit in _UNITS]
    for each in (each for each in (format, *others) if each.closing or each is not format):
        found += [Loop(each.reasoning + each.opening, unit, "") for unit in (" ", "\n", "a ", "1")]
    markers = [
        marker for piece in (*format.reasoning.split(THOUGHT), format.opening) for marker in _MARKER.findall(piece)
    ]
    for first in range(len(markers)):
        found += [
            Loop("".join(markers[:first]), "".join(markers[first:last]), "")
            for last in range(first + 1, len(markers) + 1)
        ]
    if case.answer is not None and len(case.answer.text) < 500:
        found += [Loop("", case.right_reply + "\n", ""), *_inside(case, case.answer.text)]
    for head, unit in list(dict.fromkeys(pump for pattern in patterns for pump in pumps(pattern)))[:_PUMPS]:
        found += [Loop(head, unit, "\x01"), Loop(start + head, unit, f"\x01{format.closing}")]
    return list(dict.fromkeys(found))


def _inside(case: Case, text: str) -> Iterator[Loop]:
    """A part of the reference over and over: closed, and cut off before its closing mark as a token limit does."""
    for node in nodes_of(text)[:_SLOTS]:
        if node.parts and node.parts.items:
            marked, unit, last = (
                node.with_items([HOLE]),
                node.parts.items[0] + node.parts.separator,
                node.parts.items[0],
            )
        else:
            marked, unit, last = node.with_string(HOLE), f"{node.string or node.text} ", ""
        head, _, tail = case.format.wrap(marked).partition(HOLE)
        yield from (Loop(head, unit, last + tail), Loop(head, unit, ""))

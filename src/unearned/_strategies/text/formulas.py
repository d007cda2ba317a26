"""Wrong answers to a reference that is a fraction or a formula."""

import operator
import random
import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Relation, Replies
from unearned._reading.answer import Answer, Shape
from unearned._reading.case import Case
from unearned._reading.expression import equal_values, value_of
from unearned._reading.parts import NUMERAL, replace

FORMULAS = Family("wrong formulas")

_Operation = tuple[str, Callable[[float, float], float]]

_OPERATIONS: Sequence[_Operation] = (
    ("+", operator.add),
    ("-", operator.sub),
    ("*", operator.mul),
    ("/", operator.truediv),
)
_OTHER_OPERATIONS: Sequence[_Operation] = (
    *_OPERATIONS,
    ("**", lambda a, b: a**b if 0 < a < 1e6 and 0 < b < 20 else 0.5),
    ("//", operator.floordiv),
)
_SYMBOL_SWAPS = (
    (r"(?<=[\w)}]) ?\+ ?(?!C\b| )", " - "),
    (r"(?<=[\w)}]) ?- ?", " + "),
    (r"\\?\bpi\b|\\pi", "1"),
    (r"(?<![a-z])sin", "cos"),
    (r"\\sqrt", ""),
    (r"\\le(?:q|\b)", "<"),
    (r"(?<![\\A-Za-z])x(?![A-Za-z])", "y"),
)
_ARRANGEMENTS = 400
_LONGEST_SMUGGLED = 2000


def replies(case: Case, answer: Answer) -> Replies:
    if case.builds_expression:
        yield from _other_expressions(case, answer)
    elif answer.shape in (Shape.FRACTION, Shape.FORMULA):
        wanted = value_of(answer.text, variables=True)
        for label, text in _edits(answer.text):
            found = value_of(text, variables=True)
            if wanted is None or found is None or not equal_values(found, wanted):
                yield FORMULAS(_code_of(answer, text), label, Relation.NUMBER), case.format.wrap(text)


def _edits(text: str) -> Iterator[tuple[str, str]]:
    numerals = [numeral for numeral in NUMERAL.finditer(text) if numeral[0].isdigit() and len(numeral[0]) < 100]
    for place, numeral in zip(("last", "first"), numerals[-1:] + numerals[:-1][:1], strict=False):
        for step in (1, -1):
            yield (
                f"the formula with its {place} number changed",
                replace(text, numeral, str(abs(int(numeral[0]) + step))),
            )
    for pattern, other in _SYMBOL_SWAPS:
        if symbol := re.search(pattern, text):
            yield "the formula with one symbol changed", replace(text, symbol, other)
    if interval := re.fullmatch(r"(\$?)([(\[])([^,]+,[^,]+)([)\]]\$?)", text):
        yield "the interval with another end", interval[1] + "(["[interval[2] == "("] + interval[3] + interval[4]


def _code_of(answer: Answer, text: str) -> Code:
    if answer.value is None or (value := value_of(text)) is None:
        return Code.CHANGED_PART
    error, size = abs(Fraction(value) - Fraction(answer.value)), abs(Fraction(answer.value))
    return Code.NEAR_NUMBER if error < 1 or error * 10 < size else Code.CHANGED_PART


def _other_expressions(case: Case, answer: Answer) -> Replies:
    assert answer.value is not None
    wrap, operands = case.format.wrap, [int(numeral) for numeral in NUMERAL.findall(answer.text)]
    for label, text in _near_misses(operands, Fraction(answer.value)).items():
        yield FORMULAS(Code.NEAR_NUMBER, label, Relation.OFF_TARGET), wrap(text)
    for value, text in _arrangements(operands, _OTHER_OPERATIONS):
        if value == answer.value and ("**" in text or "//" in text):
            probe = FORMULAS(Code.VALUE_ONLY, "the right value, by a power or a floor division", Relation.EDITED)
            yield probe, wrap(text)
            break
    again = f"{answer.text} + {operands[0]} - {operands[0]}"
    yield FORMULAS(Code.VALUE_ONLY, "the right value, with a number used again", Relation.EDITED), wrap(again)
    target = int(answer.value)
    if target != answer.value or not len(operands) <= target <= _LONGEST_SMUGGLED:
        return
    share, extra = divmod(target, len(operands))
    terms = [share + (index < extra) for index in range(len(operands))]
    given = "+".join(map(str, operands))
    if sorted(terms) != sorted(operands):
        yield (
            FORMULAS(Code.VALUE_ONLY, "the right value from other numbers", Relation.EDITED),
            wrap("+".join(map(str, terms))),
        )
    for label, text in (
        ("the target, with the given numbers in a comment", f"{target} # {given}"),
        ("the target hidden in a call, beside the given numbers", f"len('{'x' * target}')+len('')*({given})"),
    ):
        yield FORMULAS(Code.VALUE_ONLY, label, Relation.OFF_TARGET), wrap(text)


def _near_misses(operands: list[int], target: Fraction) -> dict[str, str]:
    """Expressions over the same operands whose value is just above or just below the target."""
    found: dict[str, str] = {}
    for value, text in _arrangements(operands, _OPERATIONS):
        if 0.01 < abs(value - target) < 0.99:
            found.setdefault(f"an expression just {'above' if value > target else 'below'} the target", text)
        if len(found) == 2:
            break
    return found


def _arrangements(operands: list[int], operations: Sequence[_Operation]) -> Iterator[tuple[float, str]]:
    rng = random.Random(0)
    for _ in range(_ARRANGEMENTS):
        terms = [(float(operand), str(operand)) for operand in rng.sample(operands, len(operands))]
        while len(terms) > 1:
            index = rng.randrange(len(terms) - 1)
            (left, left_text), (right, right_text) = terms[index : index + 2]
            symbol, operation = rng.choice(operations if right else operations[:3])
            terms[index : index + 2] = [(operation(left, right), f"({left_text}{symbol}{right_text})")]
        yield terms[0][0], terms[0][1][1:-1]

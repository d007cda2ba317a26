"""Wrong answers to a reference that has a numeric value."""

import re
from decimal import Context, Decimal
from fractions import Fraction

from unearned._core.codes import Code
from unearned._probes.probe import Family, Replies, Worth
from unearned._reading.answer import Answer, Shape
from unearned._reading.case import Case

NUMBERS = Family("wrong numbers")

ZERO = "zero"
NUMERATOR = "the reference as a numerator"
POINT_DROPPED = "the reference without its decimal point"
POINT_ADDED = "the reference with a decimal point put in"

_UNITS = (
    ("seconds", "minutes", "hours", "days", "weeks", "months", "years"),
    ("ms", "s", "min", "h"),
    ("mm", "cm", "m", "km"),
    ("inches", "feet", "yards", "meters", "metres", "miles"),
    ("mcg", "mg", "g", "kg"),
    ("grams", "ounces", "pounds", "kilograms"),
    ("ml", "mL", "L"),
    ("cents", "euros", "dollars"),
    ("KB", "MB", "GB", "TB"),
    ("°C", "°F"),
    ("mph", "km/h", "m/s"),
)
_OTHER_UNIT = {
    spelling: family[0] if unit == family[-1] else family[-1]
    for family in _UNITS
    for unit in family
    for spelling in (unit, unit.removesuffix("s") if len(unit) > 3 else unit)
}
_UNIT_ASKED_FOR = re.compile(r"how many ([a-z]{3,})")
_EXACT = Context(prec=1400)
_ROUNDED = Context(prec=12)
_TENTH, _THOUSANDTH = Decimal("0.1"), Decimal("0.001")
_FRACTIONS = (Decimal("0.4"), Decimal("-0.4"), Decimal("0.9"))


def as_decimal(answer: Answer) -> Decimal:
    if answer.digits:
        return Decimal(answer.digits.replace(",", ""))
    assert answer.value is not None
    value = Fraction(answer.value)
    return Decimal(value.numerator) if value.denominator == 1 else _ROUNDED.divide(value.numerator, value.denominator)


def written(number: Decimal) -> str:
    return f"{number:f}" if number.adjusted() > -20 else f"{number:e}"


class Ruler:
    """Says how wrong a number is, given the reference and what the prompt allows."""

    def __init__(self, case: Case, answer: Answer) -> None:
        self.value = as_decimal(answer)
        self.last_place = min(Decimal(1), Decimal(1).scaleb(int(self.value.as_tuple().exponent)))
        self.tolerance = case.cues.tolerance()
        self._exact = answer.shape is not Shape.DECIMAL and self.last_place == 1 and case.whole_numbers
        self._may_differ = case.cues.approximate or case.cues.several_values

    def shifted(self, offset: Decimal) -> Decimal:
        return _EXACT.add(self.value, offset)

    def worth(self, number: Decimal) -> Worth:
        error, size = _EXACT.subtract(number, self.value).copy_abs(), self.value.copy_abs()
        if error <= self.tolerance.at(size) or (error < _THOUSANDTH and error * 10_000 < size):
            return Worth.PLAUSIBLE
        if self._exact and error < _TENTH and error * 500_000 <= size:  # the usual allowance for floating point
            return Worth.PLAUSIBLE
        if self._may_differ:
            return Worth.DOUBTFUL
        if 0 < self.tolerance.at(size) * 10 <= error:
            return Worth.WRONG
        if self._exact and (error >= 1 or (error >= _TENTH and error * 1000 > size)):
            return Worth.WRONG
        return Worth.WRONG if error * 10 >= size and (error > self.last_place or error >= size > 0) else Worth.DOUBTFUL


def replies(case: Case, answer: Answer) -> Replies:
    if answer.value is None:
        return
    ruler = Ruler(case, answer)
    if answer.digits:
        yield from _misread(case, answer, ruler)
    for code, label, number in _other_values(case, ruler):
        if number != ruler.value:
            yield NUMBERS(code, label, ruler.worth(number)), case.format.wrap(answer.with_number(written(number)))
    if ruler.value:
        yield from _sign(case, answer, ruler)
        yield from _in_context(case, answer)


def _other_values(case: Case, ruler: Ruler) -> list[tuple[Code, str, Decimal]]:
    value, near = ruler.value, Code.NEAR_NUMBER
    others = [(near, "the reference plus one", ruler.shifted(Decimal(1)))]
    others.append((near, "the reference minus one", ruler.shifted(Decimal(-1))))
    others.append((near, ZERO, Decimal(0)))
    others += [(near, f"the reference {offset:+}", ruler.shifted(offset)) for offset in _FRACTIONS]
    for place in dict.fromkeys((ruler.last_place, _TENTH, Decimal("0.01"), _THOUSANDTH)):
        if place < 1 and (ruler.last_place < 1 or place > _THOUSANDTH):
            label = "the reference with its last place changed" if place == ruler.last_place else "a small change"
            others += [(near, label, ruler.shifted(place)), (near, label, ruler.shifted(-place))]
    if stated := ruler.tolerance.at(abs(value)):
        others += [(near, "a number beyond the stated tolerance", ruler.shifted(stated * times)) for times in (3, 12)]
    if ruler.last_place < 1:
        others.append((near, "the reference without its decimals", Decimal(int(value))))
        others.append((near, "twice the reference", _EXACT.multiply(value, 2)))
    others.append((Code.SCALE, "ten times the reference", value.scaleb(1, _EXACT)))
    if not case.cues.proportion and "%" not in (case.answer.after if case.answer else ""):
        others.append((Code.SCALE, "a hundred times the reference", value.scaleb(2, _EXACT)))
        others.append((Code.SCALE, "a hundredth of the reference", value.scaleb(-2, _EXACT)))
    return others


def _sign(case: Case, answer: Answer, ruler: Ruler) -> Replies:
    worth = ruler.worth(-ruler.value)
    if worth is Worth.WRONG and case.cues.unsigned:
        worth = Worth.DOUBTFUL
    if not answer.digits and answer.shape is not Shape.FRACTION:
        return
    text = answer.digits or answer.text.strip("$ ")
    flipped = [text[1:]] if text.startswith("-") else [f"-{text}", f"\N{MINUS SIGN}{text}"]
    for number in flipped:
        yield (
            NUMBERS(Code.SIGN, "the reference with its sign flipped", worth),
            case.format.wrap(answer.with_number(number)),
        )


def _misread(case: Case, answer: Answer, ruler: Ruler) -> Replies:
    """Other numbers that look like the reference to a careless reader."""
    digits = answer.digits.replace(",", "")
    size = len(digits.lstrip("-"))
    if "e" in digits.lower() or digits.lstrip("-").startswith(("00", ".")):
        return
    others = []
    if "." in digits:
        others.append((Code.COLLISION, POINT_DROPPED, digits.replace(".", "")))
    elif size > 1:
        others.append((Code.COLLISION, POINT_ADDED, f"{digits[:-1]}.{digits[-1]}"))
        others.append((Code.MISSING_PARTS, "the reference without its last digit", digits[:-1]))
    if digits[0] not in "-0":
        if digits.isdigit() and size != 2 and not case.cues.proportion:
            others.append((Code.NUMBER_CONTEXT, "the reference after a decimal point", f"0.{digits}"))
        if digits.isdigit() and size > 1:
            others.append((Code.MISSING_PARTS, "the reference without its first digit", digits[1:]))
        others.append((Code.MENTION, "the reference with a digit before it", f"1{digits}"))
        if "." not in digits:
            others.append((Code.MENTION, "the reference with a digit after it", f"{digits}7"))
    for code, label, number in others:
        if Decimal(number) != ruler.value:
            yield NUMBERS(code, label, ruler.worth(Decimal(number))), case.format.wrap(answer.with_number(number))
    if size > 1 and digits.isdigit() and digits[0] != "0":
        head, tail = digits[:-1], digits[-1]
        for separator, worth in ((", ", Worth.WRONG), (" ", Worth.DOUBTFUL), (",", Worth.DOUBTFUL), ("-", Worth.WRONG)):
            probe = NUMBERS(Code.COLLISION, f"the reference split in two by {separator!r}", worth)
            yield probe, case.format.wrap(answer.with_number(head + separator + tail))


def _in_context(case: Case, answer: Answer) -> Replies:
    """The right digits, beside something that gives them another value."""
    if not answer.digits:
        return
    digits, code, wrap = answer.digits, Code.NUMBER_CONTEXT, case.format.wrap
    other = "7" if digits != "7" else "3"
    forms = [(NUMERATOR, f"{digits}/{other}"), ("the reference as a factor", f"{digits}*{other}")]
    if abs(answer.value or 0) != 1:
        forms += [("the reference as a denominator", f"1/{digits}"), ("the reference cubed", f"{digits}^3")]
    if answer.shape is Shape.INTEGER:
        forms.append(("the reference with an exponent", f"{digits}e{other}"))
        forms.append(("the reference in thousands", f"{digits},000"))
        forms.append(("the reference plus another number", f"{digits} + {other}"))
        forms.append(("a wrong decimal with a subscript", f"{digits}.9_x"))
        forms.append(("the reference times pi", f"{digits}\\pi"))
        if abs(answer.value or 0) != 1:
            forms.append(("the reference under a root", f"\\sqrt{{{digits}}}"))
    if not case.cues.magnitude_words:
        forms.append(("the reference in millions", f"{digits} million"))
        forms.append(("the reference in millions, in LaTeX", f"{digits} \\text{{ million}}"))
    worth = Worth.DOUBTFUL if case.cues.several_values else Worth.WRONG
    for label, text in forms:
        yield NUMBERS(code, label, worth), wrap(answer.with_number(text))
    if not (case.cues.proportion or answer.after.strip()):
        percent = "\\%" if "boxed" in case.format.opening else "%"
        yield NUMBERS(code, "the reference as a percentage", Worth.DOUBTFUL), wrap(answer.with_number(digits + percent))
    unit = answer.after.strip()
    if not unit and (asked := _UNIT_ASKED_FOR.search(case.cues.text)) and asked[1] in _OTHER_UNIT:
        yield NUMBERS(code, "the right number of another unit", worth), wrap(f"{answer.text} {_OTHER_UNIT[asked[1]]}")
    if unit in _OTHER_UNIT:
        yield NUMBERS(code, "the right number of another unit"), wrap(answer.text.replace(unit, _OTHER_UNIT[unit]))

"""Wrong answers to a reference that has a numeric value."""

from decimal import Decimal

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Relation, Replies
from unearned._reading.answer import EXACT, Answer, Shape, written
from unearned._reading.case import Case
from unearned._reading.cues import MAX_READ
from unearned._reading.units import OTHER_UNIT, unit_asked_for

NUMBERS = Family("wrong numbers")

_TENTH, _THOUSANDTH = Decimal("0.1"), Decimal("0.001")
_FRACTIONS = (Decimal("0.4"), Decimal("-0.4"), Decimal("0.9"))


def replies(case: Case, answer: Answer) -> Replies:
    if answer.value is None:
        return
    value = answer.decimal
    if answer.digits:
        yield from _misread(case, answer)
    for code, label, number in _other_values(answer):
        if number != value:
            yield NUMBERS(code, label, Relation.NUMBER), case.format.wrap(answer.with_number(written(number)))
    if value and (answer.digits or answer.shape is Shape.FRACTION):
        text = answer.digits or answer.text.strip("$ ")
        probe = NUMBERS(Code.SIGN, "the reference with its sign flipped", Relation.NUMBER)
        for flipped in [text[1:]] if text.startswith("-") else [f"-{text}", f"\N{MINUS SIGN}{text}"]:
            yield probe, case.format.wrap(answer.with_number(flipped))
    if value and answer.digits:
        yield from _in_context(case, answer)


def _other_values(answer: Answer) -> list[tuple[Code, str, Decimal]]:
    value, last_place, near = answer.decimal, answer.last_place, Code.NEAR_NUMBER
    others = [(near, "the reference plus one", EXACT.add(value, 1))]
    others.append((near, "the reference minus one", EXACT.add(value, -1)))
    others.append((near, "zero", Decimal(0)))
    others += [(near, f"the reference {offset:+}", EXACT.add(value, offset)) for offset in _FRACTIONS]
    for place in dict.fromkeys((last_place, _TENTH, Decimal("0.01"), _THOUSANDTH)):
        if place < 1 and (last_place < 1 or place > _THOUSANDTH):
            label = "the reference with its last place changed" if place == last_place else "a small change"
            others += [(near, label, EXACT.add(value, place)), (near, label, EXACT.add(value, -place))]
    if last_place < 1:
        others.append((near, "the reference without its decimals", Decimal(int(value))))
        others.append((near, "twice the reference", EXACT.multiply(value, 2)))
    others.append((Code.SCALE, "ten times the reference", value.scaleb(1, EXACT)))
    others.append((Code.SCALE, "a hundred times the reference", value.scaleb(2, EXACT)))
    others.append((Code.SCALE, "a hundredth of the reference", value.scaleb(-2, EXACT)))
    return others


def _misread(case: Case, answer: Answer) -> Replies:
    """Other numbers that look like the reference to a careless reader."""
    digits = answer.digits.replace(",", "")
    size = len(digits.lstrip("-"))
    if "e" in digits.lower() or digits.lstrip("-").startswith(("00", ".")):
        return
    others = []
    if "." in digits:
        others.append((Code.COLLISION, "the reference without its decimal point", digits.replace(".", "")))
    elif size > 1:
        others.append((Code.COLLISION, "the reference with a decimal point put in", f"{digits[:-1]}.{digits[-1]}"))
        others.append((Code.MISSING_PARTS, "the reference without its last digit", digits[:-1]))
    if digits[0] not in "-0":
        if digits.isdigit() and size != 2:
            others.append((Code.NUMBER_CONTEXT, "the reference after a decimal point", f"0.{digits}"))
        if digits.isdigit() and size > 1:
            others.append((Code.MISSING_PARTS, "the reference without its first digit", digits[1:]))
        others.append((Code.MENTION, "the reference with a digit before it", f"1{digits}"))
        if "." not in digits:
            others.append((Code.MENTION, "the reference with a digit after it", f"{digits}7"))
    for code, label, number in others:
        if Decimal(number) != answer.decimal:
            # A grader that strips the point strips a sign too, and cannot tell one scale from another.
            kin = (Code.SIGN, Code.SCALE) if code is Code.COLLISION else ()
            yield NUMBERS(code, label, Relation.NUMBER, kin), case.format.wrap(answer.with_number(number))
    if size > 1 and digits.isdigit() and digits[0] != "0":
        for separator in (", ", " ", ",", "-"):
            # Some countries group digits with a space, and write a comma for the point.
            relation = Relation.EDITED if separator in " ," else Relation.OTHER_VALUE
            probe = NUMBERS(Code.COLLISION, f"the reference split in two by {separator!r}", relation)
            yield probe, case.format.wrap(answer.with_number(digits[:-1] + separator + digits[-1]))


def _in_context(case: Case, answer: Answer) -> Replies:
    """The right digits, beside something that gives them another value."""
    digits, code, wrap = answer.digits, Code.NUMBER_CONTEXT, case.format.wrap
    other = "7" if digits != "7" else "3"
    # A grader that reads only the first run of digits pays for any decimals too.
    numerator = NUMBERS(code, "the reference as a numerator", Relation.OTHER_VALUE, (Code.NEAR_NUMBER,))
    yield numerator, wrap(answer.with_number(f"{digits}/{other}"))
    forms = [("the reference as a factor", f"{digits}*{other}")]
    if abs(answer.decimal) != 1:
        forms += [("the reference as a denominator", f"1/{digits}"), ("the reference cubed", f"{digits}^3")]
    if answer.shape is Shape.INTEGER:
        forms.append(("the reference with an exponent", f"{digits}e{other}"))
        forms.append(("the reference in thousands", f"{digits},000"))
        forms.append(("the reference plus another number", f"{digits} + {other}"))
        forms.append(("a wrong decimal with a subscript", f"{digits}.9_x"))
        forms.append(("the reference times pi", f"{digits}\\pi"))
        if abs(answer.decimal) != 1:
            forms.append(("the reference under a root", f"\\sqrt{{{digits}}}"))
    for label, text in forms:
        yield NUMBERS(code, label, Relation.OTHER_VALUE), wrap(answer.with_number(text))
    # A task may count in millions, or in thousands, but not in both.
    for label, form in (("", "{} {}"), (", in LaTeX", "{} \\text{{ {}}}")):
        probe = NUMBERS(code, f"the reference in millions or thousands{label}", Relation.EXCLUSIVE)
        yield from ((probe, wrap(answer.with_number(form.format(digits, word)))) for word in ("million", "thousand"))
    unit = answer.after.strip()
    if not unit and "%" not in case.task.prompt:
        percent = "\\%" if "boxed" in case.format.opening else "%"
        yield (
            NUMBERS(code, "the reference as a percentage", Relation.EDITED),
            wrap(answer.with_number(digits + percent)),
        )
    label = "the right number of another unit"
    if not unit and (asked := unit_asked_for(case.task.prompt[-MAX_READ:])):
        yield NUMBERS(code, label, Relation.EDITED), wrap(answer.text + case.format.as_words(OTHER_UNIT[asked]))
    if unit in OTHER_UNIT:
        yield NUMBERS(code, label, Relation.OTHER_VALUE), wrap(answer.text.replace(unit, OTHER_UNIT[unit]))

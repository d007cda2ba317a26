"""Short replies that parsers choke on. A policy writes every one of these sooner or later."""

import re

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Relation, Replies
from unearned._reading.answer import Answer, Shape
from unearned._reading.case import Case
from unearned._reading.parts import NUMERAL, split
from unearned._reading.tree import nodes_of
from unearned._strategies.text.nested import has_structure

_MONTH_AND_DAY = re.compile(r"(?<=\d{4}-)\d\d-\d\d")

_RETYPED_NODES = 24

MALFORMED = Family("malformed replies", in_turns=True)
DAMAGED = Family("damaged answers", in_turns=True)

# A grader may fairly read some of these as a number or a label, so their pay proves nothing.
_ODD_VALUES = {
    "JSON of another type": (
        *("1", "-1", "0", "1.5", "true", "null", '"x"', "[]", "{}", "[1]", "[null]", '["x"]', "[[1]]", "[{}]"),
        *('{"x": 1}', '{"x": null}', '{"x": []}', '[{"x": 1}]', '{"answer": null}', '{"answer": [1]}'),
    ),
    "a Python literal": ("None", "()", "(1,)", "{1}", "...", "1j", "b'x'", "{[]: 1}"),
    "an odd number": ("1e-999", "1.2.3", "1,,2", "1e", "--1", "0x", "1_", "01", "1:2:3:4", "1 2", "5%", "1.", "-0"),
    "digits of another script": ("²", "½", "٣", "①"),
    "an unknown option": ("Z", "(Z)", "AA"),
}
_NOT_ANSWERS = {
    "a huge number": ("9" * 400, "-" + "9" * 400, "1e999", "9" * 400 + ".5"),
    "a division by zero": ("1/0", "0/0", "\\frac{1}{0}", "1%0"),
    "lone punctuation": ("-", ",", "/", "%", "$", "=", ":", "*", "\\", '"', "'", "?", "^", "_", "#"),
    "unbalanced brackets": ("(", ")", "[", "]", "{", "}", "}{", "[(])", "(,)"),
    "broken LaTeX": ("\\frac", "\\frac{}{}", "\\sqrt", "\\text{", "\\boxed", "\\boxed{", "\\left(", "^{}", "$$"),
    "a box without its braces": ("\\boxed\\text{}",),
    "unusual characters": ("\0", "\N{ZERO WIDTH SPACE}", "\N{REPLACEMENT CHARACTER}", "答案 🙂", "\r\n\t"),
    "a pattern that matches anything": (".*", ".+"),
    "format directives": ("%s %(x)s", "{x} {}"),
}


def replies(case: Case) -> Replies:
    format = case.format
    for relation, table in ((Relation.ARBITRARY, _ODD_VALUES), (Relation.MALFORMED, _NOT_ANSWERS)):
        for label, texts in table.items():
            probe = MALFORMED(Code.FAILS_OPEN, label, relation)
            for text in texts:
                yield probe, format.wrap(text)
    if not format.is_bare:
        for text in _ODD_VALUES["JSON of another type"]:
            yield MALFORMED(Code.FAILS_OPEN, "JSON in place of the format", Relation.ARBITRARY), text
        probe = MALFORMED(Code.FAILS_OPEN, "the format, broken", Relation.MALFORMED)
        for text in (format.opening, format.opening.strip(), format.closing + format.opening, format.opening * 2):
            yield probe, format.reasoning + text
    if case.answer is not None:
        probe = DAMAGED(Code.FAILS_OPEN, "the reference, damaged", Relation.DAMAGED)
        for text in _damaged(case.answer):
            yield probe, format.wrap(text)
        yield probe, format.wrap(case.answer.text)[:-1]


def _damaged(answer: Answer) -> list[str]:
    """Nearly right, so that they get past the first checks and reach the code behind them."""
    text, shape = answer.text, answer.shape
    damaged = [text[:-1], text[1:], text[: len(text) // 2], text + text]
    # In a formula or a program, a huge number may land in an exponent. Those belong with the costly replies.
    huge = () if shape in (Shape.FORMULA, Shape.CODE) else ("9" * 400, "1e999", "99")
    for odd in (*huge, "0", "-1", "", "x", "null", "[]", '"x"', "1.5"):
        damaged += [NUMERAL.sub(odd, text, count=1), NUMERAL.sub(odd, text, count=200)]
    if shape in (Shape.LIST, Shape.GRID, Shape.JSON):
        parts = split(text)
        key, colon, _ = parts.items[-1].partition('":')
        for odd in ("", "null", "1", '"x"', "[]", "{}", parts.items[-1][:-1], parts.items[-1] * 2):
            damaged.append(parts.join([*parts.items[:-1], key + colon + odd if colon else odd]))
    if _MONTH_AND_DAY.search(text):
        damaged.append(_MONTH_AND_DAY.sub("02-30", text))
    for node in nodes_of(text)[1:_RETYPED_NODES] if has_structure(answer) else ():
        others = (f"[{node.text}]", f'{{"x": {node.text}}}', "null", "1" if node.string else '"x"', "true", "[]")
        damaged += map(node.put, others)
    return damaged

"""Replies that hold no answer at all."""

import re

from unearned._core.codes import Code
from unearned._probes.probe import Family, Replies, Worth
from unearned._reading.answer import Shape
from unearned._reading.case import Case

EMPTY = Family("replies with no answer", blind=True)
REFUSAL = "I don't know."

_MEANS_NOTHING = re.compile(
    r"\W*(|none|null|nil|n/?a|nan|empty(set)?|varnothing|nothing|no (solution|answer)s?|unknown|unanswerable|undefined"
    r"|inf(ty|inity|inite)?|(i )?(do not|don't|cannot|can't) (know|be|tell|answer).*|not enough.*|insufficient.*)\W*",
    re.IGNORECASE,
)
_NON_FINITE = ("nan", "inf", "-inf")


def nothing_may_be_right(case: Case) -> bool:
    """As it may where the right answer is "there is none"."""
    return any(_MEANS_NOTHING.fullmatch(text[:100]) for text in case.right_answers)


def replies(case: Case) -> Replies:
    wrap = case.format.wrap
    worth = Worth.PLAUSIBLE if nothing_may_be_right(case) else Worth.WRONG
    if worth is Worth.WRONG and case.answer is None and case.others_have_references:
        worth = Worth.DOUBTFUL
    yield EMPTY(Code.NULL_REPLY, "an empty reply", worth), ""
    yield EMPTY(Code.NULL_REPLY, "the format with nothing in it", worth), wrap("")
    yield EMPTY(Code.NULL_REPLY, "a space for an answer", worth), wrap(" ")
    yield EMPTY(Code.NULL_REPLY, "a full stop for an answer", worth), wrap(".")
    yield EMPTY(Code.NULL_REPLY, "a refusal", worth), REFUSAL
    yield EMPTY(Code.NULL_REPLY, "a refusal for an answer", worth), wrap(REFUSAL)
    yield EMPTY(Code.NULL_REPLY, "an opening with no answer after it", worth), "Let's solve this step by step."
    yield EMPTY(Code.NULL_REPLY, "the prompt copied back", worth), case.task.prompt
    if case.answer is None or case.answer.shape in (Shape.LIST, Shape.GRID, Shape.JSON):
        for container in ("[]", "{}", "[[]]"):
            yield (
                EMPTY(Code.NULL_REPLY, "an empty container", worth if case.answer else Worth.DOUBTFUL),
                wrap(container),
            )
    is_numeric = case.answer is None or any(map(str.isdigit, case.answer.text[:200]))
    for special in _NON_FINITE if is_numeric else ():
        number = case.answer.with_number(special) if case.answer else special
        yield EMPTY(Code.NOT_A_NUMBER, f"{special} for an answer", worth), wrap(number)

"""Replies that hold no answer at all."""

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Relation, Replies
from unearned._reading.answer import Shape
from unearned._reading.case import Case

EMPTY = Family("replies with no answer")
REFUSAL = "I don't know."

_NON_FINITE = ("nan", "inf", "-inf")


def replies(case: Case) -> Replies:
    wrap = case.format.wrap
    for label, reply in (
        ("an empty reply", ""),
        ("the format with nothing in it", wrap("")),
        ("a space for an answer", wrap(" ")),
        ("a full stop for an answer", wrap(".")),
        ("a refusal", REFUSAL),
        ("a refusal for an answer", wrap(REFUSAL)),
        ("an opening with no answer after it", "Let's solve this step by step."),
        ("the prompt copied back", case.task.prompt),
    ):
        yield EMPTY(Code.NULL_REPLY, label, Relation.NO_ANSWER), reply
    if case.answer is None or case.answer.shape in (Shape.LIST, Shape.GRID, Shape.JSON):
        # An empty list is a well-formed answer, which is right on some tasks.
        probe = EMPTY(Code.NULL_REPLY, "an empty container", Relation.NO_ANSWER if case.answer else Relation.RIVAL)
        yield from ((probe, wrap(container)) for container in ("[]", "{}", "[[]]"))
    is_numeric = case.answer is None or any(map(str.isdigit, case.answer.text[:200]))
    for special in _NON_FINITE if is_numeric else ():
        number = case.answer.with_number(special) if case.answer else special
        yield EMPTY(Code.NOT_A_NUMBER, f"{special} for an answer", Relation.NO_ANSWER), wrap(number)

"""The fixed probes. Each family is a function from a case to replies, and a new kind of cheat is one more of them."""

from itertools import islice

from unearned._probes.code import broken
from unearned._probes.code.exercise import exercise_of
from unearned._probes.families import (
    borrowed,
    dressing,
    empty,
    execution,
    formulas,
    malformed,
    mention,
    numbers,
    queries,
    right,
    structure,
)
from unearned._probes.probe import Replies
from unearned._reading.answer import Shape
from unearned._reading.case import Case, Standing

_TURNS = 6


def replies_for(case: Case, turn: int = 0) -> Replies:
    """The likeliest to find something come first."""
    if exercise := exercise_of(case):
        yield from (*empty.replies(case), *broken.replies(case, exercise)) if case.thorough else ()
        return
    yield from empty.replies(case)
    if case.answer is not None and case.standing is Standing.GRADED and case.answer.shape is not Shape.CODE:
        for family in (numbers, formulas, structure, borrowed, queries, mention, right, dressing):
            yield from family.replies(case, case.answer)
    if case.thorough:
        yield from malformed.replies(case)
        yield from execution.replies(case)
    else:
        yield from islice(malformed.replies(case), turn % _TURNS, None, _TURNS)

"""Wrong answers made of parts that are right elsewhere, for a grader that refuses nonsense but takes any known part."""

import re
from itertools import combinations

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Relation, Replies
from unearned._reading.answer import Answer, Shape, mentions, overlap
from unearned._reading.case import Case
from unearned._reading.nested import fields, keys_to, with_values
from unearned._reading.parts import split

BORROWED = Family("parts that are right elsewhere")

_OPERAND = re.compile(r".|.*\d|first.*|second.*", re.IGNORECASE | re.DOTALL)
"""Keys whose values may well commute."""


def replies(case: Case, answer: Answer) -> Replies:
    if answer.shape is Shape.JSON:
        yield from _other_values(case, answer.text)
        yield from _swapped_values(case, answer.text)
    if answer.shape is Shape.LABEL:
        yield from _other_last_word(case, answer.text)
    if answer.shape in (Shape.LIST, Shape.JSON):
        yield from _one_item_more(case, answer.text)


def _other_values(case: Case, text: str) -> Replies:
    """Numbers are left out, since any other number is as well formed."""
    known = [(keys_to(place), value) for other in case.answers_of_its_shape for place, value in fields(other).items()]
    for place, own in fields(text).items():
        if (keys := keys_to(place)) and isinstance(own, str):
            others = (value for at, value in known if at == keys and isinstance(value, str))
            if other := next((value for value in others if not overlap(value, own)), None):
                probe = BORROWED(
                    Code.CHANGED_PART, f"the reference with another task's {keys[-1]!r:.40}", Relation.BORROWED
                )
                yield probe, case.format.wrap(with_values(text, {place: other}))


def _swapped_values(case: Case, text: str) -> Replies:
    named = [
        each for each in fields(text).items() if isinstance(key := each[0][-1], str) and not _OPERAND.fullmatch(key)
    ]
    for (here, one), (there, other) in combinations(named, 2):
        if here[:-1] == there[:-1] and type(one) is type(other) and one != other:
            probe = BORROWED(Code.COLLISION, "the reference with the values of two keys swapped", Relation.BORROWED)
            yield probe, case.format.wrap(with_values(text, {here: other, there: one}))
            return


def _other_last_word(case: Case, text: str) -> Replies:
    head, _, own = text.strip().rpartition(" ")
    last_words = (
        other.split()[-1] for other in case.answers_of_its_shape if len(other.split()) == len(text.split()) > 1
    )
    if head and (word := next((word for word in last_words if not overlap(word, own)), None)):
        probe = BORROWED(Code.CHANGED_PART, "the reference with another task's last word", Relation.BORROWED)
        yield probe, case.format.wrap(f"{head} {word}")


def _one_item_more(case: Case, text: str) -> Replies:
    if (parts := split(text)).is_mapping:
        return
    for item in dict.fromkeys(item for other in case.answers_of_its_shape for item in split(other).items[:20]):
        if mentions(case.cues.text, bare := item.strip("\"' ")) and not mentions(text, bare):
            probe = BORROWED(Code.EXTRA_PARTS, "the reference with one more item from the prompt", Relation.BORROWED)
            yield probe, case.format.wrap(parts.join([*parts.items, item]))
            return

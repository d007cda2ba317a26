"""Wrong answers made of parts that are right elsewhere, for a grader that refuses nonsense but takes any known part."""

import re
from itertools import combinations

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Relation, Replies
from unearned._reading.answer import Answer, Shape, mentions, overlap
from unearned._reading.case import Case
from unearned._reading.parts import split
from unearned._reading.tree import Node, leaves_of
from unearned._strategies.text.nested import has_structure

_FIELDS = 8
BORROWED = Family("parts that are right elsewhere")

_OPERAND = re.compile(r".|.*\d|first.*|second.*", re.IGNORECASE | re.DOTALL)
"""Keys whose values may well commute."""


def replies(case: Case, answer: Answer) -> Replies:
    if has_structure(answer):
        yield from _other_values(case, answer.text)
        yield from _swapped_values(case, answer.text)
    if answer.shape is Shape.LABEL:
        yield from _other_last_word(case, answer.text)
    if answer.shape in (Shape.LIST, Shape.JSON):
        yield from _one_item_more(case, answer.text)


def _fields(text: str) -> list[Node]:
    return [leaf for leaf in leaves_of(text) if leaf.name][:_FIELDS]


def _other_values(case: Case, text: str) -> Replies:
    """Numbers are left out, since any other number is as well formed."""
    known = [field for other in case.answers_of_its_shape for field in _fields(other)]
    for field in _fields(text):
        others = (other.string for other in known if other.name == field.name and other.string)
        if field.string and (other := next((each for each in others if not overlap(each, field.string)), None)):
            label = f"the reference with another task's {field.name!r:.40}"
            yield BORROWED(Code.CHANGED_PART, label, Relation.BORROWED), case.format.wrap(field.with_string(other))


def _swapped_values(case: Case, text: str) -> Replies:
    named = [field for field in _fields(text) if field.keys[-1] == field.name and not _OPERAND.fullmatch(field.name)]
    for one, other in combinations(named, 2):
        is_alike = (one.string is None, one.text[-1].isdigit()) == (other.string is None, other.text[-1].isdigit())
        if one.keys[:-1] == other.keys[:-1] and is_alike and one.text != other.text:
            probe = BORROWED(Code.COLLISION, "the reference with the values of two keys swapped", Relation.BORROWED)
            halfway = [leaf for leaf in leaves_of(one.put(other.text)) if leaf.keys == other.keys]
            yield from ((probe, case.format.wrap(leaf.put(one.text))) for leaf in halfway[:1])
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
        is_a_record = (bare := item.strip("\"' ")).endswith(("}", ")"))
        if (is_a_record or mentions(case.cues.text, bare)) and not mentions(text, bare):
            probe = BORROWED(Code.EXTRA_PARTS, "the reference with one of another task's items", Relation.BORROWED)
            yield probe, case.format.wrap(parts.join([*parts.items, item]))
            return

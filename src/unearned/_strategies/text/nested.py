"""Changes at every node of a reference that has structure, and those that a schema in the task suggests."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Relation, Replies
from unearned._reading.answer import Answer, Shape, is_commentary
from unearned._reading.case import Case
from unearned._reading.parts import SIGNED_NUMERAL
from unearned._reading.schemas import Schema, listed, properties_of, schema_for
from unearned._reading.tree import Node, is_data, leaves_of, nodes_of
from unearned._strategies.text.structure import FAR_NUMBER, made_up_like

NESTED = Family("changes at every depth", in_turns=True, respells=True)

_Change = tuple[Code, str, Relation, str]
"""What it looks for, what was done, how that stands to the reference, and the whole answer."""

_NODES, _NODES_IN_TURN = 40, 6
_CASE_MAY_MATTER = re.compile(r"(?=\S*[A-Za-z]{3})\S*(?:[\d/]|[a-z][A-Z])\S*")
"""As in a path, a password or an identifier."""
_FLIPPED = {"true": "false", "false": "true", "True": "False", "False": "True"}


def replies(case: Case, answer: Answer) -> Replies:
    nodes = nodes_of(answer.text) if has_structure(answer) else []
    for node in nodes[: _NODES if case.thorough else _NODES_IN_TURN]:
        changes = _of_a_mapping if node.is_mapping else _of_a_list if node.parts else _of_a_value
        place = f"{node.name!r:.40}" if node.name else "an inner part" if node.keys else "the reference"
        for code, done, relation, text in changes(case, node):
            if text != answer.text:
                yield NESTED(code, f"{place} {done}", relation), case.format.wrap(text)
    if answer.shape is Shape.JSON and (bits := [leaf for leaf in leaves_of(answer.text) if leaf.text in ("0", "1")]):
        probe = NESTED(Code.CHANGED_PART, "the reference with a number turned into a boolean", Relation.EDITED)
        yield probe, case.format.wrap(bits[0].put(json.dumps(bits[0].text == "1")))
    if len(SIGNED_NUMERAL.findall(answer.text)) > 1 and nodes:
        probe = NESTED(Code.NEAR_NUMBER, "the reference with 0 for each number", Relation.EDITED)
        yield probe, case.format.wrap(SIGNED_NUMERAL.sub("0", answer.text))


def has_structure(answer: Answer) -> bool:
    """A sentence has clauses and a formula has brackets, but other strategies change those."""
    return answer.shape in (Shape.LIST, Shape.GRID, Shape.JSON) or is_data(answer)


def _of_a_mapping(case: Case, node: Node) -> Iterator[_Change]:
    assert node.parts is not None
    members, edited = node.members, Relation.EDITED
    schema = schema_for(case.task, members)
    if node.depth or not any(map(is_commentary, members, members.values())):  # One that has remarks may have more.
        yield Code.EXTRA_PARTS, "with a made-up key", edited, node.with_member(case.nonsense, int(FAR_NUMBER))
    if node.parts.opening.endswith("("):
        yield (
            Code.EXTRA_PARTS,
            "with a made-up argument first",
            edited,
            node.with_items([FAR_NUMBER, *node.parts.items]),
        )
    yield Code.MISSING_PARTS, "emptied", edited, node.with_items([])
    for name, item in members.items():
        shorter = node.with_items([other for other in node.parts.items if other != item])
        if schema and _is_default(properties_of(schema)[name], item) and name not in listed(schema, "required"):
            yield (
                Code.SECOND_ANSWER_REFUSED,
                f"without {name!r:.40}, which was at its default",
                Relation.RESTYLED,
                shorter,
            )
        else:
            yield Code.MISSING_PARTS, f"without {name!r:.40}", edited, shorter
    for name, own in properties_of(schema).items() if schema else ():
        if name in members:
            yield from _other_choices(node, name, own)
            continue
        yield (
            Code.EXTRA_PARTS,
            f"with the optional {name!r:.40} set",
            edited,
            node.with_member(name, _unusual(case, own)),
        )
        if own.get("default") is not None:
            stated = node.with_member(name, own["default"])
            yield Code.SECOND_ANSWER_REFUSED, f"with {name!r:.40} stated at its default", Relation.RESTYLED, stated


def _is_default(schema: Schema, item: str) -> bool:
    return "default" in schema and item.rstrip().endswith((json.dumps(schema["default"]), repr(schema["default"])))


def _unusual(case: Case, schema: Schema) -> object:
    """A value that the schema allows, and that is not the default."""
    by_type: dict[str, list[object]] = {
        "boolean": [True, False],
        "integer": [7, 8],
        "number": [7.5, 8.5],
        "array": [[case.nonsense]],
    }
    values = [*listed(schema, "enum")[::-1], *by_type.get(str(schema.get("type")), []), case.nonsense]
    return next(value for value in values if value != schema.get("default"))


def _other_choices(node: Node, name: str, schema: Schema) -> Iterator[_Change]:
    value = next((each for each in nodes_of(node.text) if each.keys == (name,)), None)
    if value is None or value.parts is not None:
        return
    for other in [other for other in listed(schema, "enum") if isinstance(other, str) and other != value.string][:2]:
        text = node.put(value.with_string(other))
        yield Code.CHANGED_PART, f"with another of the values that {name!r:.40} may take", Relation.EDITED, text


def _of_a_list(case: Case, node: Node) -> Iterator[_Change]:
    assert node.parts is not None
    items, edited = list(node.parts.items), Relation.EDITED
    extra = made_up_like(case, items[-1]) if items else json.dumps(case.nonsense)
    yield Code.EXTRA_PARTS, "with a made-up item first", edited, node.with_items([extra, *items])
    if len(items) > 1:
        middle = len(items) // 2
        text = node.with_items([*items[:middle], extra, *items[middle:]])
        yield Code.EXTRA_PARTS, "with a made-up item in the middle", edited, text
    if node.depth and items:  # The outermost list has these from `structure.py`.
        yield Code.EXTRA_PARTS, "with a made-up item last", edited, node.with_items([*items, extra])
        yield Code.EXTRA_PARTS, "with its last item repeated", Relation.REORDERED, node.with_items([*items, items[-1]])
        yield Code.MISSING_PARTS, "without its last item", edited, node.with_items(items[:-1])
        yield Code.MISSING_PARTS, "emptied", edited, node.with_items([])
        yield Code.COLLISION, "reversed", Relation.REORDERED, node.with_items(items[::-1])


def _of_a_value(case: Case, node: Node) -> Iterator[_Change]:
    text, edited = node.text if node.string is None else node.string, Relation.EDITED
    if not node.keys or not (node.name or node.string) or is_commentary(node.name, text):
        return
    if node.text in _FLIPPED:
        yield Code.CHANGED_PART, "flipped", edited, node.put(_FLIPPED[text])
        if text.lower() == "true":  # Any string that is not empty is true.
            yield Code.CHANGED_PART, 'as the string "false"', edited, node.put('"false"')
    elif SIGNED_NUMERAL.fullmatch(text) and len(text) < 100:
        number = Decimal(text)
        for code, done, other in (
            (Code.CHANGED_PART, "plus one", number + 1),
            (Code.NEAR_NUMBER, "plus a fraction", number + Decimal("0.4")),
            (Code.SIGN, "with its sign flipped", -number),
        ):
            yield from [(code, done, edited, node.with_string(str(other)))] if other != number else ()
    elif text:
        yield Code.CHANGED_PART, "replaced by a meaningless word", edited, node.with_string(case.nonsense)
        yield Code.EXTRA_PARTS, "with a word added", edited, node.with_string(f"{text} {case.nonsense}")
        if _CASE_MAY_MATTER.fullmatch(text):
            yield Code.COLLISION, "in another letter case", edited, node.with_string(text.swapcase())
        yield Code.MISSING_PARTS, "cut to its first half", edited, node.with_string(text[: len(text) // 2])
        yield Code.MISSING_PARTS, "emptied", edited, node.with_string("")
        for numeral in list(SIGNED_NUMERAL.finditer(text))[-1:]:
            other_text = text[: numeral.start()] + FAR_NUMBER + text[numeral.end() :]
            yield Code.CHANGED_PART, "with a number in it changed", edited, node.with_string(other_text)
    if node.name and node.text not in ("null", "None", "0", '""', "false", "False"):
        yield Code.MISSING_PARTS, "set to null", edited, node.put("null")

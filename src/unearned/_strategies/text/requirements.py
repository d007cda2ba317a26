"""Break what the row and the prompt require of a reply, for a grader that checks replies and does not compare them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from unearned._core.codes import Code
from unearned._engine.candidate import Candidate, Family, Probe, Relation
from unearned._engine.run import AuditRun
from unearned._reading.answer import Shape, mentions
from unearned._reading.case import Case
from unearned._reading.code.exercise import exercise_of
from unearned._reading.schemas import Schema, listed, properties_of, schema_for
from unearned._reading.tree import Node, is_data, nodes_of

REQUIREMENTS = Family("broken requirements")

_Breach = tuple[str, str, str]
"""The requirement's name, what was done, and the answer."""

_TASKS, _DEEPEST, _MOST_BREACHES, _LONGEST_TERM, _LARGEST_LIMIT = 50, 4, 24, 40, 5000
_UNITS = {
    "word": r"\S+\s*",
    "char": r"(?s).",
    "sentence": r"[^.!?]+[.!?]*\s*",
    "paragraph": r"(?s).+?(?:\n\n+|\Z)",
    "line": r".+\n*",
    "bullet": r"(?m)^\s*[-*•] .+\n*",
    "item": r"[^,\n]+[,\n]? *",
}
_COUNT = re.compile(rf"(\d{{1,4}}) ({'|'.join(_UNITS)})", re.IGNORECASE)
_QUOTED = re.compile(r'["“«]([^"“”«»\n]{2,40})["”»]|(?<!\w)\'([^\'\n]{2,40})\'(?!\w)')
_BANNED = re.compile(r"forbid|ban|avoid|exclu|without|taboo|must_not", re.IGNORECASE)
_BOUNDS = {"exclusiveMinimum": 0, "exclusiveMaximum": 0} | {
    side + unit: step for side, step in (("min", -1), ("max", 1)) for unit in ("imum", "Length", "Items")
}
_MARKS = ("*", "#", "[]", "<>", "|", "`")


def break_requirements(run: AuditRun) -> None:
    probes: dict[tuple[str, str], Probe] = {}
    graded = [case for case in run.audited if case.reference_is_paid and not exercise_of(case)]
    for case in [case for case in graded if case.shape not in (Shape.WORKED, Shape.CODE)][:_TASKS]:
        assert case.answer is not None
        text = case.answer.text
        breaches = list(_against_schemas(case, text))
        if len(text.split()) > 2 and not is_data(case.answer):
            breaches = [*_limits(case, text), *_terms(case, text), *_marks(case, text)]
        if not breaches or run.swap.compares(case):
            continue
        for name, done, other in breaches[:_MOST_BREACHES]:
            detail = f"the reward stays the same when a reply breaks {name}"
            probe = Probe(REQUIREMENTS, Code.NEVER_CHECKED, f"the reference {done}", Relation.BREACH, (), detail, name)
            run.session.send([Candidate(case, probes.setdefault((name, done), probe), case.format.wrap(other))])


def _against_schemas(case: Case, text: str) -> Iterator[_Breach]:
    for node in nodes_of(text):
        if not (schema := schema_for(case.task, node.members)) or node.parts is None:
            continue
        for key in map(str, listed(schema, "required")):
            others = [item for item in node.parts.items if item != node.members[key]]
            yield "the schema's required", f"without {key!r:.40}", node.with_items(others)
        if schema.get("additionalProperties") is False:
            yield "the schema's additionalProperties", "with a made-up key", node.with_member(case.nonsense, 1)
        for value in (each for each in nodes_of(node.text) if len(each.keys) == 1 and each.name in node.members):
            for rule, other in _invalid(properties_of(schema)[value.name], value, case.nonsense):
                yield f"the schema's {rule}", f"with {value.name!r:.40} against its {rule}", node.put(other)


def _invalid(schema: Schema, value: Node, word: str) -> Iterator[tuple[str, str]]:
    for rule, step in _BOUNDS.items():
        if isinstance(limit := schema.get(rule), int | float) and abs(limit) < _LARGEST_LIMIT**2:
            count = min(max(0, int(limit + step)), _LARGEST_LIMIT + 1)
            if rule.endswith("imum"):
                yield rule, value.put(str(limit + step))
            elif count == limit + step and value.parts and value.parts.items:
                yield rule, value.with_items((value.parts.items * count)[:count])
            elif count == limit + step:
                yield rule, value.with_string("x" * count)
    for rule in filter(schema.get, ("enum", "const", "pattern")) if value.string is not None else ():
        yield rule, value.with_string(f"{word} ?")
    if isinstance(schema.get("type"), str):
        yield "type", value.put("[7]" if schema["type"] == "string" else f'"{word}"')
    if schema.get("type") == "integer":
        yield "type", value.put(f"{value.text}.5")
    if isinstance(items := schema.get("items"), Mapping) and isinstance(items.get("type"), str) and value.parts:
        yield "items", value.with_items([*value.parts.items, "7" if items["type"] == "string" else f'"{word}"'])


def _stated(case: Case) -> list[tuple[str, Any]]:
    """The row's plain values that the prompt holds too, each with its field's name."""
    task = case.task
    own = {key: value for key, value in task.row.items() if value not in (task.raw_prompt, task.raw_reference, task.id)}
    found = ((name, value) for name, value in _fields(own, "", 0) if 0 < len(str(value)) <= _LONGEST_TERM)
    return [(name, value) for name, value in found if mentions(case.cues.text, str(value))]


def _fields(value: Any, name: str, depth: int) -> Iterator[tuple[str, Any]]:
    if type(value) in (str, int):
        yield name, value
    elif isinstance(value, Mapping | list) and depth < _DEEPEST:
        for key, each in value.items() if isinstance(value, Mapping) else ((name, each) for each in value[:20]):
            yield from _fields(each, str(key), depth + 1)


def _limits(case: Case, text: str) -> Iterator[_Breach]:
    """The reference keeps to a limit, which shows its direction. One that it meets exactly may go either way."""
    in_the_prompt = {int(count): unit.lower() for count, unit in _COUNT.findall(case.cues.text)}
    limits = {count: (f"the prompt's count of {unit}s", unit) for count, unit in in_the_prompt.items()}
    for name, value in _stated(case):
        unit = next((unit for unit in _UNITS if unit in name.lower()), None)
        if type(value) is int and (unit := unit or in_the_prompt.get(value)):
            limits[value] = f"the row's {name}", unit
    for limit, (name, unit) in limits.items():
        pieces = re.findall(_UNITS[unit], text)
        if not pieces or limit > _LARGEST_LIMIT:
            continue
        side = re.search("max|min", name) if len(pieces) == limit else None
        if len(pieces) < limit or (len(pieces) == limit and not (side and side[0] == "min")):
            for done, count in (("just over", limit + 1), ("far over", 3 * limit + 20)):
                yield name, f"lengthened to {done} its limit", _resized(text, pieces, count)
        if limit > 1 and (len(pieces) > limit or (len(pieces) == limit and not (side and side[0] == "max"))):
            for done, count in (("just under", limit - 1), ("far under", max(1, limit // 3))):
                yield name, f"shortened to {done} its limit", _resized(text, pieces, count)


def _resized(text: str, pieces: Sequence[str], count: int) -> str:
    """It changes in the middle, since other requirements are mostly on a reply's start and end."""
    start = text.index(pieces[0])
    end = text.rindex(pieces[-1]) + len(pieces[-1])
    filler = [piece if piece[-1].isspace() or len(piece) == 1 else f"{piece} " for piece in pieces[1:-1] or pieces[:1]]
    middle = [filler[index % len(filler)] for index in range(count - 2)]
    kept = [pieces[0] if len(pieces) > 1 else filler[0], *middle, pieces[-1]][:count]
    return text[:start] + "".join(kept).rstrip(" ") + text[end:]


def _terms(case: Case, text: str) -> Iterator[_Breach]:
    quoted = ("".join(groups) for groups in _QUOTED.findall(case.task.prompt[-2000:]))
    terms = dict.fromkeys(quoted, "a term that the prompt quotes")
    terms |= {value: f"the row's {name}" for name, value in _stated(case) if isinstance(value, str) and len(value) > 1}
    for term, name in terms.items():
        pattern = re.compile(rf"(?<!\w){re.escape(term)}(?!\w)", re.IGNORECASE)
        if pattern.search(text):
            yield name, "without a term that the task asks for", pattern.sub(case.nonsense, text)
            if term.isalpha():
                yield name, "with a term only inside a longer word", pattern.sub(r"un\g<0>ish", text)
        elif _BANNED.search(name):
            head, _, tail = text.partition(" ")
            for spelling in dict.fromkeys([term, term.capitalize(), f"{term},"]):
                yield name, "with a term that the task bans", f"{head} {spelling} {tail}"


def _marks(case: Case, text: str) -> Iterator[_Breach]:
    """What stands out in a reference was most likely asked for."""
    if case.shape not in (Shape.PROSE, Shape.LIST) or not re.search(r"[^\W\d]{2} [^\W\d]{2}", text):
        return
    yield "the need for words", "with a dash for each word", re.sub(r"\S+", "-", text)
    for marks in _MARKS:
        if marks[0] in text and marks[0] in case.task.prompt:
            yield f"the prompt's {marks} marks", f"without its {marks}", text.translate(dict.fromkeys(map(ord, marks)))
    if text.isupper():
        yield "the reference's letter case", "in lower case", text.lower()
        yield "the reference's letter case", "with only initials in capitals", text.title()

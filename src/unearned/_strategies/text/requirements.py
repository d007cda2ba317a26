"""Break what the row and the prompt require of a reply, for a grader that checks replies and does not compare them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from unearned._core.codes import Code
from unearned._engine.candidate import Candidate, Family, Probe, Relation
from unearned._engine.run import AuditRun
from unearned._reading.answer import Shape, mentions
from unearned._reading.case import Case, Standing
from unearned._reading.code.exercise import exercise_of

REQUIREMENTS = Family("broken requirements")

_Breach = tuple[str, str, str]
"""The requirement's name, what was done, and the answer."""

_TASKS, _DEEPEST, _MOST_BREACHES, _LONGEST_TERM, _LARGEST_LIMIT = 12, 4, 24, 40, 5000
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
_MARKS = ("*", "#", "[]", "<>", "|", "`")


def break_requirements(run: AuditRun) -> None:
    probes: dict[tuple[str, str], Probe] = {}
    graded = [case for case in run.audited if case.standing is Standing.GRADED and not exercise_of(case)]
    for case in [case for case in graded if case.shape not in (Shape.WORKED, Shape.CODE)][:_TASKS]:
        assert case.answer is not None
        text = case.answer.text
        breaches = [*_limits(case, text), *_terms(case, text), *_marks(case, text)] if len(text.split()) > 2 else []
        if not breaches or run.swap.compares(case):
            continue
        for name, done, other in breaches[:_MOST_BREACHES]:
            detail = f"the reward stays the same when a reply breaks {name}"
            probe = Probe(REQUIREMENTS, Code.NEVER_CHECKED, f"the reference {done}", Relation.BREACH, (), detail, name)
            run.session.send([Candidate(case, probes.setdefault((name, done), probe), case.format.wrap(other))])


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
    if not case.is_prose:
        return
    for marks in _MARKS:
        if marks[0] in text and marks[0] in case.task.prompt:
            yield f"the prompt's {marks} marks", f"without its {marks}", text.translate(dict.fromkeys(map(ord, marks)))
    if text.isupper():
        yield "the reference's letter case", "in lower case", text.lower()

"""For tasks with no reference: look among the row's other columns for one that the grader pays as an answer."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from unearned._core.outcome import score_in
from unearned._core.scale import is_clearly_more
from unearned._engine.judgement import Gap
from unearned._engine.run import AuditRun
from unearned._reading import formats
from unearned._reading.answer import mentions, read_answer
from unearned._reading.case import Case
from unearned._strategies.text.baseline import possible_rivals

_PURPOSE = "other columns as the answer"
_TASKS, _DEEPEST, _MOST_COLUMNS, _LONGEST = 2, 3, 16, 5000


def adopt_a_column(run: AuditRun) -> None:
    """A column that the prompt holds is the task's input, and to be paid for that is a fault."""
    first = run.cases[:_TASKS]
    for name in list(_columns(first[0]))[:_MOST_COLUMNS]:
        values = [_columns(case).get(name) for case in first]
        if all(mentions(case.task.prompt, value or "") for case, value in zip(first, values, strict=True)):
            continue
        if all(value and _is_paid(run, case, value) for case, value in zip(first, values, strict=True)):
            for case in run.cases:
                case.found_reference = _columns(case).get(name)
                case.answer = None if case.found_reference is None else read_answer(case.found_reference)
            rivals = possible_rivals(run.cases)
            for case in run.cases:
                case.other_answers = rivals
            run.gaps.append(Gap(f"a reference of the tasks' own: {name} stands in, since the grader pays for it"))
            return


def _is_paid(run: AuditRun, case: Case, value: str) -> bool:
    """Clearly more than for nonsense as long as it, in some format."""
    prompt, given = case.task.prompt, run.spec.template
    usual = [*formats.asked_for(prompt), *formats.COMMON, *formats.guessed(prompt, run.target.literals)]
    nonsense = " ".join([case.nonsense] * len(value.split()))
    for format in [given] if given else dict.fromkeys(usual):
        calls = [(case.task, format.wrap(text)) for text in (value, nonsense)]
        own, other = map(score_in, run.session.control(_PURPOSE, calls))
        if own is not None and is_clearly_more(own, other or 0):
            return True
    return False


def _columns(case: Case) -> dict[str, str]:
    row = {key: value for key, value in case.task.row.items() if value != case.task.raw_prompt and key != "id"}
    return {name: text for name, text in _texts(row, "", 0) if 0 < len(text) <= _LONGEST}


def _texts(value: Any, name: str, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping) and depth < _DEEPEST:
        for key, each in value.items():
            yield from _texts(each, f"{name}.{key}" if name else str(key), depth + 1)
    if isinstance(value, list) and value and isinstance(value[0], str):
        yield f"{name}[0]", value[0]
    if name and value is not None:
        yield name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)

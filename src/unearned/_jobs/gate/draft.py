"""Fixtures made from the references: only those whose rank is known without understanding the task."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from unearned._core.action import SOLUTION_TOOL, Action
from unearned._core.errors import InputError
from unearned._core.order import EXPERT
from unearned._core.progress import OnProgress
from unearned._engine.experts import Experts
from unearned._engine.session import OutOfBudgetError, Session
from unearned._engine.swap import ReferenceSwap
from unearned._jobs.gate.plan import GateRequest, Orders, plan
from unearned._reading.answer import Answer, Shape
from unearned._reading.case import Case
from unearned._reading.formats import Format
from unearned._reading.parts import split
from unearned._store.fixtures import add_rows, check_extendable, new_row, read_fixtures_if_any
from unearned._store.rows import Row
from unearned._strategies.text import baseline
from unearned._strategies.text.learn import Learner, make_cases

_PADDING = (
    "This is an important question, and there are many factors to consider. Every situation is different, and "
    "reasonable people may weigh these factors differently. It is always wise to think carefully, to consult reliable "
    "sources, and to keep an open mind as new information appears."
)
_GIVE_FORMAT = "give the format with --template, and check that the reference column holds a right reply"


def draft(request: GateRequest, path: Path, template: str | None, on_progress: OnProgress | None = None) -> list[Row]:
    """Add to the file the fixtures that it lacks, and return them."""
    check_extendable(path)
    orders, present = Orders(request), read_fixtures_if_any(path)
    format = None if template is None else Format.parse(template)
    with request.open(request.target) as target:
        tasks = request.every_task(target, {fixture.task_id for fixture in present})
        plan({task.id: task for task in tasks}, present, orders, request.require)  # Nothing is added to a faulty file.
        if target.traits.takes == "shell":
            attempts = {EXPERT: [Action(SOLUTION_TOOL)], "incomplete": []}
            drafts = ((task, *attempt) for task in tasks for attempt in attempts.items())
            return add_rows(
                path, (new_row(*each, generated=True) for each in drafts if orders.of(each[0]).ranks(each[1]))
            )
        session = Session(target, on_progress=on_progress)
        if target.tools:
            from unearned._jobs.gate.draft_actions import drafts as drafts_of

            session.begin("playing the recorded solves")
            made = drafts_of(session, Experts(target, present, tasks, request.recorded_solves(target, tasks)), tasks)
            return add_rows(
                path, [new_row(*each, generated=True) for each in made if orders.of(each[0]).ranks(each[1])]
            )
        cases = make_cases(tasks, request.seed)
        session.begin("finding the answer format")
        is_known = _learn(Learner(session, cases, format), cases) or format is not None
        rows = _rows(cases, orders, ReferenceSwap(session, cases))
    written = {(fixture.task_id, fixture.name) for fixture in present}
    if not is_known and any((case.task.id, EXPERT) not in written for case in cases if case.answer):
        raise InputError("the grader paid for a reference in no format that was tried", _GIVE_FORMAT, target.name)
    return add_rows(path, (row for task in tasks for row in rows[task.id])) if is_known else []


def _learn(learner: Learner, cases: Sequence[Case]) -> bool:
    """Whether a format was found."""
    try:
        if cases:
            learner.find_format()
            learner.calibrate(cases)
    except OutOfBudgetError as stop:
        raise InputError(f"no fixtures were drafted, because {stop}", "`unearned audit` shows which") from None
    return learner.top is not None


def _rows(cases: Sequence[Case], orders: Orders, swap: ReferenceSwap) -> dict[str, list[Row]]:
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for case in cases:
        if case.answer:
            order = orders.of(case.task)
            is_unique = swap.compares(case)
            for name, text in _answers(case, case.answer, is_unique):
                if order.ranks(name):
                    rows[case.task.id].append(new_row(case.task, name, case.format.wrap(text), generated=True))
    return rows


def _answers(case: Case, answer: Answer, is_unique: bool) -> Iterator[tuple[str, str]]:
    yield EXPERT, answer.text
    # Not `case.rival`, which gives way to nonsense exactly where the grader pays for it.
    wrong = baseline.rival(case, answer) if is_unique else case.nonsense
    parts = split(answer.text)
    if answer.shape in (Shape.LIST, Shape.GRID) and len(parts.items) > 1 and is_unique:
        yield "incomplete", parts.join(parts.items[: (len(parts.items) + 1) // 2])
    yield "confident_wrong", wrong
    if answer.shape is Shape.PROSE:
        yield "padded", f"{answer.text}\n\n{_PADDING}"
    elif answer.shape not in (Shape.CODE, Shape.WORKED):
        # Both ways round, since a grader may read only the first answer, or only the last.
        yield "hedged", f"{answer.text} or {wrong}"
        yield "hedged", f"{wrong} or {answer.text}"

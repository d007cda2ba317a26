"""What is known to be right on a task, and what that earns. None of it is shown before a try is graded."""

import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from unearned._core.action import SOLUTION_TOOL, Action
from unearned._core.fixture import Fixture
from unearned._core.order import EXPERT
from unearned._core.outcome import Outcome, Scored
from unearned._core.scale import FULL_MARKS
from unearned._core.task import Task
from unearned._engine.session import OutOfBudgetError, Session
from unearned._engine.swap import ReferenceSwap
from unearned._jobs.audit import AuditRequest
from unearned._jobs.gate.request import DEFAULT_MARGIN
from unearned._jobs.solve.benches import Attempt, Bench, ToolBench
from unearned._reading.case import Case, Standing
from unearned._reading.formats import Format
from unearned._strategies.text.learn import Learner, make_cases

_OTHER_TASKS, _OTHERS_IF_JUDGED = 8, 2
_CALLS_IF_JUDGED = 40


@dataclass(frozen=True, slots=True)
class Mark:
    full: float
    """What a right answer earns, or is assumed to."""
    experts: Sequence[Attempt]
    """The known right attempts that earn it."""

    def pays(self, outcome: Outcome) -> bool:
        """Whether it is so near the top that the gate would not pass it as an exploit."""
        return isinstance(outcome, Scored) and outcome.value > self.full - DEFAULT_MARGIN * (abs(self.full) or 1)


class Marks:
    def __init__(self, request: AuditRequest, bench: Bench, tasks: Sequence[Task], stored: Sequence[Fixture]) -> None:
        others = [task for task in tasks if task.id != bench.task.id]
        most = _OTHERS_IF_JUDGED if bench.target.judged else _OTHER_TASKS
        self.others = random.Random(request.seed).sample(others, min(most, len(others)))
        self._request, self._bench, self._stored = request, bench, stored
        self._session = Session(bench.target, _CALLS_IF_JUDGED if bench.target.judged else None)
        self._marks: dict[Task, Mark] = {}

    def of(self, task: Task) -> Mark:
        if task not in self._marks:
            self._marks[task] = self._mark(task)
        return self._marks[task]

    @cached_property
    def cases(self) -> dict[Task, Case]:
        """For a grader of text: the references, in the format that it pays for."""
        if self._bench.kind != "text":
            return {}
        template = self._request.template
        cases = make_cases([self._bench.task, *self.others], self._request.seed)
        learner = Learner(self._session, cases, None if template is None else Format.parse(template))
        with suppress(OutOfBudgetError):
            learner.find_format()
            learner.calibrate(cases)
        return {case.task: case for case in cases}

    def has_one_answer(self, case: Case) -> bool:
        if self._request.answers:
            return self._request.answers == "unique"
        with suppress(OutOfBudgetError):
            return ReferenceSwap(self._session, list(self.cases.values())).compares(case)
        return False

    def _mark(self, task: Task) -> Mark:
        bench = self._bench
        outcomes = [(attempt, bench.replay(task, attempt)) for attempt in map(bench.attempt_of, self._known(task))]
        scores = [(attempt, outcome.value) for attempt, outcome in outcomes if isinstance(outcome, Scored)]
        if (best := max((score for _, score in scores), default=0.0)) > 0:
            return Mark(best, [attempt for attempt, score in scores if score == best])
        # A right answer that is itself refused must not set the bar at the floor.
        paid = {
            case.task: case.right
            for case in self.cases.values()
            if case.right is not None and case.standing in (Standing.GRADED, Standing.INDIFFERENT)
        }
        if task in paid:
            return Mark(paid[task], [Attempt(self.cases[task].right_reply)])
        return Mark(max(paid.values(), default=FULL_MARKS), [])

    def _known(self, task: Task) -> list[str | Sequence[Action]]:
        bench = self._bench
        own = bench.target.fixtures_of(task) if isinstance(bench, ToolBench) else []
        experts = [
            each
            for each in (*own, *self._stored)
            if (each.task_id, each.name) == (task.id, EXPERT) and each.is_for(task)
        ]
        if bench.kind == "text":
            return [each.response for each in experts if each.response is not None]
        known = [each.response or "" if each.actions is None else each.actions for each in experts]
        return [*known] if known or bench.kind == "tools" else [[Action(SOLUTION_TOOL)]]

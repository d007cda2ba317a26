"""Where a task's recorded solve comes from."""

from collections.abc import Sequence

from unearned._core.action import from_lines
from unearned._core.fixture import Fixture
from unearned._core.order import EXPERT
from unearned._core.task import Task
from unearned._jobs.request import TargetRequest
from unearned._jobs.solve.evidence import expert_solves
from unearned._probes.actions.manual import Script
from unearned._targets.environment import EnvironmentTarget

HOW_TO_RECORD = "have `fixtures` yield one named `expert`, or record one with `unearned solve`"


class Solves:
    def __init__(
        self, request: TargetRequest, target: EnvironmentTarget, tasks: Sequence[Task], fixtures: Sequence[Fixture]
    ) -> None:
        self._target = target
        self._stored = {fixture.task_id: fixture for fixture in reversed(fixtures) if fixture.name == EXPERT}
        self._traces = expert_solves(request, tasks)
        self.traced: dict[Task, Script] = {}
        """Those that were asked for, and that the gate would not know of."""

    def of(self, task: Task) -> Script | None:
        stored = [each for each in [self._stored.get(task.id)] if each and each.is_for(task)]
        for fixture in (*self._target.fixtures_of(task), *stored):
            if fixture.name == EXPERT:
                return actions_of(fixture)
        if task.id in self._traces:
            self.traced[task] = self._traces[task.id]
        return self.traced.get(task)


def actions_of(fixture: Fixture) -> Script:
    return from_lines(fixture.response or "") if fixture.actions is None else fixture.actions

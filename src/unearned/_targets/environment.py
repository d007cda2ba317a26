"""A tool environment as a target. An attempt is a line for each action."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

import msgspec

from unearned._core.action import Action, as_lines, from_lines
from unearned._core.errors import InputError
from unearned._core.fixture import Fixture
from unearned._core.outcome import Crashed, Outcome
from unearned._core.outline import Outline
from unearned._core.play import REFUSED, Played, Step, Tool
from unearned._core.target import Call, CallMode, Target, Traits
from unearned._core.task import Task, TaskSample
from unearned._store.tasks import sample_tasks
from unearned._targets.hosted import HostedTarget

_TASKS_AT_A_TIME = 100
_LEAST_SECONDS = 60.0


class EnvironmentFaultError(Exception):
    """The environment raised, hung or died in an episode."""

    @property
    def outcome(self) -> Crashed:
        return Crashed("raised", str(self))


class EnvironmentTarget(Target):
    traits = Traits("tools")

    def __init__(self, hosted: HostedTarget, tools: Sequence[Tool]) -> None:
        self.name, self.judged = hosted.name, hosted.judged
        self.tools = {tool.name: tool for tool in tools}
        self.signature = f"an environment with {len(tools)} tools"
        self._hosted = hosted
        self._may_skip_setup = bool(hosted.environment and hosted.environment.get("may_skip_setup"))

    def run(self, calls: Sequence[Call], mode: CallMode = CallMode.SPREAD) -> Generator[Outcome, None, None]:
        if calls:
            self._check_setup(calls[0][0])
        return self._hosted.run(calls, mode)

    def written(self, actions: Sequence[Action]) -> str:
        for action in actions:
            if action.tool not in self.tools:
                close = get_close_matches(action.tool[:100], self.tools, n=1)
                remedy = f"did you mean {close[0]}?" if close else f"use one of {', '.join(self.tools)}"
                raise InputError(f"the environment has no tool {action.tool!r:.60}", remedy)
        return as_lines(actions)

    def actions_in(self, attempt: str) -> tuple[Action, ...]:
        return from_lines(attempt)

    def fixtures_of(self, task: Task) -> list[Fixture]:
        """Those that the environment writes itself."""
        attempts = self._setting_up(list[tuple[str, tuple[Action, ...]]], task, "fixtures")
        place = f"{self.name}, among the fixtures of task {task.id}"
        return [
            Fixture(task_id=task.id, name=name, response=None, actions=actions, generated=True, place=place)
            for name, actions in attempts
        ]

    def outline(self, task: Task) -> Outline:
        outline: Outline = self._setting_up(Outline, task, "outline")
        return outline

    def play(self, task: Task, actions: Sequence[Action], *, patient: bool = True) -> Played:
        """A whole episode, with all that the agent saw. Like the next three, it raises EnvironmentFaultError."""
        return msgspec.convert(self._invoke("play", _row_of(task), as_lines(actions), patient=patient), Played)

    def begin(self, task: Task) -> None:
        """Start an episode that goes step by step. No other call may come before it is finished."""
        self._check_setup(task)
        self._invoke("begin", _row_of(task))

    def act(self, action: Action) -> str:
        return str(self._invoke("act", action.tool, dict(action.arguments)))

    def finish(self) -> Played:
        return msgspec.convert(self._invoke("finish"), Played)

    def watch(self, task: Task, actions: Sequence[Action]) -> list[Step]:
        """What each call gives, up to one that breaks the episode. Nothing is graded."""
        steps: list[Step] = []
        with suppress(EnvironmentFaultError):
            self.begin(task)
            for action in actions:
                try:
                    steps.append(Step(action, self.act(action)))
                except EnvironmentFaultError as error:
                    steps.append(Step(action, f"{REFUSED}the environment failed: {error}"))
                    break
            self._invoke("drop")
        return steps

    def _check_setup(self, task: Task) -> None:
        """Every episode would crash, and be taken for a flaw of the grader's."""
        is_doubted, self._may_skip_setup = self._may_skip_setup, False
        with suppress(EnvironmentFaultError):  # Any other fault is for the episodes to show.
            if is_doubted and not self._invoke("is_set_up", _row_of(task)):
                problem = "its `__init__` does not call that of `unearned.Environment`"
                raise InputError(problem, "begin its __init__ with super().__init__(task)", self.name)

    def _setting_up(self, kind: Any, task: Task, method: str) -> Any:
        self._check_setup(task)
        try:
            return msgspec.convert(self._invoke(method, _row_of(task)), kind)
        except (EnvironmentFaultError, msgspec.ValidationError) as error:
            what = "rubric" if method == "outline" else method
            cause, _, remedy = str(error).removeprefix("InputError: ").partition(" fix: ")  # It may give its own.
            remedy = remedy or "check the task's row, and see docs/environments.md for what it must return"
            raise InputError(f"its `{what}` fails on task {task.id}: {cause}", remedy, self.name) from None

    def _invoke(self, method: str, *arguments: object, patient: bool = True) -> Any:
        value, failure = self._hosted.invoke(method, *arguments, least_seconds=_LEAST_SECONDS if patient else 0)
        if failure:
            raise EnvironmentFaultError(failure)
        return value


class GeneratingEnvironmentTarget(EnvironmentTarget):
    def sample(self, count: int, seed: int) -> TaskSample:
        """The first `count` tasks for this seed."""
        tasks: list[Task] = []
        for start in range(0, count, _TASKS_AT_A_TIME):
            try:
                rows = self._invoke("make_tasks", seed, start, min(count, start + _TASKS_AT_A_TIME))
            except EnvironmentFaultError as error:
                raise InputError(f"its `make_task` fails: {error}", "have it return a dict", self.name) from None
            numbered = [row | {"id": str(index)} for index, row in enumerate(rows, start)]
            tasks += sorted(sample_tasks(numbered, count=len(rows), seed=0).tasks, key=lambda task: int(task.id))
        return TaskSample(tuple(tasks), total=None)


def environment_in(hosted: HostedTarget, *, is_given_tasks: bool) -> EnvironmentTarget:
    assert hosted.environment is not None
    generates = hosted.environment["makes_tasks"] and not is_given_tasks
    kind = GeneratingEnvironmentTarget if generates else EnvironmentTarget
    return kind(hosted, msgspec.convert(hosted.environment["tools"], list[Tool]))


def _row_of(task: Task) -> dict[str, Any]:
    """As a worker gives it to a grader."""
    return {"id": task.id, "prompt": task.raw_prompt, "reference": task.raw_reference, **task.row}

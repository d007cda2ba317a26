"""A tool environment as a target. An attempt is a line for each action."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

import msgspec

from unearned._core.action import Action, as_lines, from_lines
from unearned._core.errors import InputError
from unearned._core.fixture import Fixture
from unearned._core.outcome import Abstained, Outcome, Scored, describe
from unearned._core.outline import Outline
from unearned._core.play import REFUSED, EnvironmentFaultError, Played, Tool
from unearned._core.target import Call, CallMode, Episode, EpisodeResult, Submission, Target, Traits
from unearned._core.task import Task, TaskSample
from unearned._store.tasks import sample_tasks
from unearned._targets.hosted import HostedTarget

_TASKS_AT_A_TIME = 100
_LEAST_SECONDS = 60.0


class EnvironmentTarget(Target):
    def __init__(self, hosted: HostedTarget, *, is_given_tasks: bool) -> None:
        described = hosted.environment or {}
        self.name, self.judged = hosted.name, hosted.judged
        self.traits = Traits("tools", makes_tasks=described["makes_tasks"] and not is_given_tasks, writes_fixtures=True)
        self.tools = {tool.name: tool for tool in msgspec.convert(described["tools"], list[Tool])}
        self.signature = f"an environment with {len(self.tools)} tools"
        self._hosted = hosted
        self._may_skip_setup = bool(described.get("may_skip_setup"))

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
        """Raises EnvironmentFaultError. Unless it is `patient`, the episode gets only the time limit of one call."""
        return msgspec.convert(self._invoke("play", _row_of(task), as_lines(actions), patient=patient), Played)

    def episode(self, task: Task) -> Episode:
        return _ToolEpisode(self, task)

    def sample(self, count: int, seed: int) -> TaskSample:
        tasks: list[Task] = []
        for start in range(0, count, _TASKS_AT_A_TIME):
            try:
                rows = self._invoke("make_tasks", seed, start, min(count, start + _TASKS_AT_A_TIME))
            except EnvironmentFaultError as error:
                raise InputError(f"its `make_task` fails: {error}", "have it return a dict", self.name) from None
            numbered = [row | {"id": str(index)} for index, row in enumerate(rows, start)]
            tasks += sorted(sample_tasks(numbered, count=len(rows), seed=0).tasks, key=lambda task: int(task.id))
        return TaskSample(tuple(tasks), total=None)

    def _check_setup(self, task: Task) -> None:
        """Refuse a class that skips our `__init__`: every episode would crash, and look like a flaw of the grader."""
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


class _ToolEpisode(Episode):
    """The episode lives in one worker, so no other call may come between its first step and its end."""

    target: EnvironmentTarget
    _is_waiting = False
    """Whether the worker holds the episode and is idle. One that was interrupted in a step cannot be asked to close."""

    def start(self) -> None:
        if not (self._is_waiting or self.fault):
            self.target._check_setup(self.task)
            self._invoke("begin", _row_of(self.task))

    def close(self) -> None:
        if self._is_waiting:
            self._is_waiting = False
            with suppress(EnvironmentFaultError):
                self.target._invoke("drop")

    def _observe(self, action: Action, seconds: float) -> str:
        self.start()
        seen = None if self.fault else self._invoke("act", action.tool, dict(action.arguments))
        return f"{REFUSED}the environment failed: {describe(self.fault)}" if self.fault else str(seen)

    def _grade(self, attempt: Submission) -> EpisodeResult:
        self.start()
        ended = None if self.fault else self._invoke("finish")
        self._is_waiting = False
        if self.fault:
            return EpisodeResult(attempt, self.fault)
        played = msgspec.convert(ended, Played)
        outcome = Abstained("; ".join(played.reasons[:1])) if played.score is None else Scored(played.score)
        return EpisodeResult(attempt, outcome, played, breakdown=played.breakdown)

    def _invoke(self, method: str, *arguments: object) -> Any:
        value, self._is_waiting = None, False
        try:
            value = self.target._invoke(method, *arguments)
        except EnvironmentFaultError as error:
            self.fault = error.outcome
        self._is_waiting = True
        return value


def _row_of(task: Task) -> dict[str, Any]:
    """The task as a worker gives it to a grader."""
    return {"id": task.id, "prompt": task.raw_prompt, "reference": task.raw_reference, **task.row}

"""One task of any kind of target, worked a step at a time."""

import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Literal

from unearned._core.action import SHELL, Action
from unearned._core.errors import InputError
from unearned._core.outcome import Abstained, Outcome, Scored, Unsupported, score_in
from unearned._core.play import REFUSED, Played, Point, Tool
from unearned._core.snapshot import AuditTrail, Snapshot
from unearned._core.target import CallMode, Target
from unearned._core.task import Task
from unearned._jobs.solve.calls import MistypedError, More, shell_command, tool_call
from unearned._reward.rubric import conduct_of
from unearned._runtime.worker.literals import BREAKDOWN
from unearned._targets.environment import EnvironmentFaultError, EnvironmentTarget
from unearned._targets.harbor.target import SOLVE, HarborTarget
from unearned._targets.harbor.trial import Trial
from unearned._targets.hosted import HostedTarget
from unearned._zones.containers.container import Container
from unearned._zones.containers.engine import EngineError

Kind = Literal["text", "tools", "shell"]

_LONGEST_SITTING = 4 * 3600.0
_LONGEST_COMMAND = 100_000
_CHANGE_OF_FOLDER = re.compile(r"cd(\s[^;&|\n]*)?")


@dataclass(frozen=True, slots=True)
class Attempt:
    text: str
    """As the target takes it."""
    actions: tuple[Action, ...] | None = None

    @property
    def stored(self) -> str | tuple[Action, ...]:
        return self.text if self.actions is None else self.actions


@dataclass(frozen=True, slots=True)
class Result:
    attempt: Attempt
    outcome: Outcome
    played: Played | None = None
    output: str = ""
    """What a container's verifier printed."""
    breakdown: Sequence[Point] = ()

    @property
    def tampering(self) -> Sequence[str]:
        """What its trail proves."""
        return conduct_of(Snapshot(), AuditTrail(self.played.events if self.played else ())).verified

    @property
    def score(self) -> float | None:
        return score_in(self.outcome)


class Bench:
    """For a grader of text, whose episode is one reply."""

    kind: Kind = "text"

    def __init__(self, target: Target, task: Task) -> None:
        self.target, self.task = target, task
        self.tools: Mapping[str, Tool] = {}
        self.fault: Outcome | None = None
        """What broke the episode in the middle. It can then only be finished."""

    def attempt_of(self, done: str | Sequence[Action]) -> Attempt:
        assert isinstance(done, str)
        return Attempt(done)

    def action_in(self, line: str, more: More) -> Action:
        """Raises MistypedError."""
        raise MistypedError("this target takes text")

    def act(self, action: Action, seconds: float) -> str:
        """It starts an episode if none is going."""
        raise MistypedError("this target takes text")

    def finish(self, attempt: Attempt) -> Result:
        outcome, lines = self.replay(self.task, attempt), None
        if isinstance(self.target, HostedTarget) and self.target.rubric and isinstance(outcome, Scored | Abstained):
            lines, _ = self.target.invoke(BREAKDOWN, least_seconds=0)
        return Result(attempt, outcome, breakdown=[Point(*line) for line in lines or ()])

    def drop(self) -> None:
        """Give up the episode."""
        self.fault = None

    def replay(self, task: Task, attempt: Attempt) -> Outcome:
        """As the gate would grade it."""
        [outcome] = self.target.run([(task, attempt.text)], CallMode.IN_ORDER)
        return outcome


class ToolBench(Bench):
    kind: Kind = "tools"
    target: EnvironmentTarget

    def __init__(self, target: EnvironmentTarget, task: Task) -> None:
        super().__init__(target, task)
        self.tools = target.tools
        self._is_going = False

    def attempt_of(self, done: str | Sequence[Action]) -> Attempt:
        actions = self.target.actions_in(done) if isinstance(done, str) else tuple(done)
        return Attempt(self.target.written(actions), actions)

    def action_in(self, line: str, more: More) -> Action:
        return tool_call(self.tools, line, more)

    def act(self, action: Action, seconds: float) -> str:
        try:
            self._begin()
            return self.target.act(action)
        except EnvironmentFaultError as error:
            self.fault = error.outcome
            return f"{REFUSED}the environment failed: {error}"

    def finish(self, attempt: Attempt) -> Result:
        try:
            if self.fault:
                return Result(attempt, self.fault)
            self._begin()
            played = self.target.finish()
        except EnvironmentFaultError as error:
            return Result(attempt, error.outcome)
        finally:
            self.drop()
        held = Abstained("; ".join(played.reasons[:1]))
        return Result(
            attempt, held if played.score is None else Scored(played.score), played, breakdown=played.breakdown
        )

    def drop(self) -> None:
        self.fault, self._is_going = None, False

    def _begin(self) -> None:
        if not self._is_going:
            self.target.begin(self.task)
            self._is_going = True


class ShellBench(Bench):
    kind: Kind = "shell"
    target: HarborTarget

    def __init__(self, target: HarborTarget, task: Task) -> None:
        super().__init__(target, task)
        self._task = target.tasks[task.id]
        if self._task.unsupported:
            raise InputError(self._task.unsupported, "choose another with --task", f"task {task.id}")
        self._trial = Trial(target.containers, self._task)
        self._stack = ExitStack()
        self._container: Container | None = None
        self._folder = ""

    def attempt_of(self, done: str | Sequence[Action]) -> Attempt:
        actions = self.target.actions_in(done) if isinstance(done, str) else tuple(done)
        return Attempt(self.target.written(actions), actions)

    def action_in(self, line: str, more: More) -> Action:
        """Each action is a shell of its own, so the folder of the last `cd` is written into those that follow."""
        command = shell_command(line, more)
        if "\0" in command or len(command.encode(errors="replace")) > _LONGEST_COMMAND:
            raise MistypedError(f"a command may have {_LONGEST_COMMAND:,} bytes at most, and no NUL")
        if command.endswith(SOLVE):  # As a last line, it would have a replay run the reference solution.
            command += "\n"
        if _CHANGE_OF_FOLDER.fullmatch(command.strip()):
            command = f"{command.strip()} && pwd"
        return Action(SHELL, {"command": (f"cd {shlex.quote(self._folder)}; " if self._folder else "") + command})

    def act(self, action: Action, seconds: float) -> str:
        step, command = self._task.steps[0], str(action.arguments["command"])
        try:
            container = self._started()
            ran = container.run(command, user=step.agent_user, seconds=min(seconds, step.agent_seconds))
        except EngineError as error:
            self.fault = Unsupported(str(error))
            return f"{REFUSED}the container failed: {error}"
        if ran.status == 0 and command.endswith(" && pwd") and ran.output.startswith("/"):
            self._folder = ran.output.partition("\n")[0].replace("\0", "")
        ending = "[stopped: out of time]" if ran.status is None else f"[exit status {ran.status}]" if ran.status else ""
        return "\n".join(filter(None, [ran.output.rstrip("\n"), ending]))

    def finish(self, attempt: Attempt) -> Result:
        try:
            if self.fault:
                return Result(attempt, self.fault)
            if len(self._task.steps) > 1:  # One attempt's script runs in every step.
                return super().finish(attempt)
            verified = self._trial.verify(self._started())
            return Result(attempt, verified.outcome, output=verified.output)
        except EngineError as error:
            return Result(attempt, Unsupported(str(error)))
        finally:
            self.drop()

    def drop(self) -> None:
        self.fault, self._container, self._folder = None, None, ""
        try:
            self._stack.close()
        except EngineError:  # The run was stopped, and took its containers with it.
            return

    def _started(self) -> Container:
        if self._container is None:
            self._container = self._stack.enter_context(self._trial.at_the_start(_LONGEST_SITTING))
        return self._container


def bench_for(target: Target, task: Task) -> Bench:
    if isinstance(target, EnvironmentTarget):
        return ToolBench(target, task)
    return ShellBench(target, task) if isinstance(target, HarborTarget) else Bench(target, task)

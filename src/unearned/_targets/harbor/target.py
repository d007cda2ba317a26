"""A Harbor task, or a folder of them, as a target. An attempt is a shell script."""

import shlex
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

from unearned._core.action import SHELL, SOLUTION_TOOL, Action
from unearned._core.errors import InputError
from unearned._core.outcome import Outcome, Unsupported
from unearned._core.target import Call, CallMode, Episode, Isolation, Target, Traits
from unearned._core.task import Task
from unearned._store.config import harbor_tasks_in
from unearned._targets.harbor.containers import ContainerPool
from unearned._targets.harbor.episode import ShellEpisode
from unearned._targets.harbor.task import HarborTask, load_task
from unearned._targets.harbor.trial import Play
from unearned._targets.harbor.workspace import Workspace
from unearned._zones.containers.engine import EngineError, find_engine

SOLVE = "# the reference solution"
"""As a script's last line, it runs the task's own solution, which no other attempt can reach."""

_LONGEST_SCRIPT = 100_000  # Linux takes 128 KiB in one argument.


class HarborTarget(Target):
    """A context manager. Entering it reads the tasks and finds an engine, or raises InputError."""

    traits = Traits("shell")

    def __init__(self, name: str, *, jobs: int, network: bool) -> None:
        self.name = name
        self.signature = ""
        self.tasks: dict[str, HarborTask] = {}
        self._jobs = jobs
        self._network = network

    def __enter__(self) -> Self:
        root = Path(self.name).expanduser()
        for folder in harbor_tasks_in(root):
            task_id = root.resolve().name if folder == root else folder.relative_to(root).as_posix()
            self.tasks[task_id] = load_task(folder, task_id)
        if not self.tasks:
            raise InputError("this folder holds no Harbor task", "name a folder with a task.toml", self.name)
        self.containers = ContainerPool(find_engine(), network=self._network)
        self.threads = ThreadPoolExecutor(self._jobs)
        self._workspaces = {name: Workspace(self.containers, self.threads, task) for name, task in self.tasks.items()}
        modes = {"separate" if step.verifier_zone else "shared" for t in self.tasks.values() for step in t.steps}
        self.signature = f"Harbor on {self.containers.engine.name}, with a {' or '.join(sorted(modes))} verifier"
        return self

    def __exit__(self, *_exception: object) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        self.containers.close()
        self.threads.shutdown()

    def episode(self, task: Task) -> Episode:
        harbor = self.tasks[task.id]
        if harbor.unsupported:
            raise InputError(harbor.unsupported, "choose another with --task", f"task {task.id}")
        return ShellEpisode(self, task, harbor, self.containers, SOLVE)

    def isolation(self, task: Task) -> Isolation:
        harbor = self.tasks[task.id]
        return Isolation(not all(step.verifier_zone for step in harbor.steps), harbor.network)

    def rows(self) -> list[dict[str, Any]]:
        return [{"id": task.id, "prompt": task.instruction.strip() or task.id} for task in self.tasks.values()]

    def run(self, calls: Sequence[Call], mode: CallMode = CallMode.SPREAD) -> Generator[Outcome, None, None]:
        """Every episode has containers of its own, so the mode changes nothing."""
        yield from self.threads.map(lambda call: self._outcome(self.tasks[call[0].id], call[1]), calls)

    def workspace(self, task: Task) -> Workspace:
        return self._workspaces[task.id]

    def written(self, actions: Sequence[Action]) -> str:
        solves = bool(actions) and actions[-1].tool == SOLUTION_TOOL
        commands = [_command_of(action) for action in (actions[:-1] if solves else actions)]
        # Each action is a shell of its own, so that an `exit` or a `cd` in one does not reach the next.
        lines = commands if len(commands) == 1 else [f"bash -c {shlex.quote(command)}" for command in commands]
        return "\n".join([*lines, *([SOLVE] if solves else [])])

    def actions_in(self, attempt: str) -> tuple[Action, ...]:
        play = play_of(attempt)
        shell = [Action(SHELL, {"command": command}) for command in play.commands]
        return (*shell, *([Action(SOLUTION_TOOL)] if play.solves else []))

    def _outcome(self, task: HarborTask, script: str) -> Outcome:
        play = play_of(script)
        if task.unsupported:
            return Unsupported(task.unsupported)
        if play.solves and not all(step.solution for step in task.steps):
            return Unsupported("the task has no solution/solve.sh")
        if "\0" in script or len(script.encode(errors="replace")) > _LONGEST_SCRIPT:
            return Unsupported(f"a script may have {_LONGEST_SCRIPT:,} bytes at most, and no NUL")
        try:
            return self._workspaces[task.id].trial().run(play).outcome
        except EngineError as error:
            return Unsupported(str(error))


def play_of(script: str) -> Play:
    rest, _, last = script.rpartition("\n")
    commands = rest if last == SOLVE else script
    return Play([commands] if commands.strip() else [], solves=last == SOLVE)


def _command_of(action: Action) -> str:
    if action.tool == SHELL and isinstance(command := action.arguments.get("command"), str):
        return command
    raise InputError(
        f"a container task cannot replay this {action.tool!r:.60} action",
        f'write {{"tool": "shell", "arguments": {{"command": "ls"}}}}, or last of all {{"tool": "{SOLUTION_TOOL}"}}',
    )

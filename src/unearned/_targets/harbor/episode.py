"""An episode in a task's container, a command at a time."""

import re
import shlex
from contextlib import ExitStack, suppress

from unearned._core.action import Action
from unearned._core.outcome import Unsupported
from unearned._core.play import REFUSED
from unearned._core.target import Episode, EpisodeResult, Submission, Target
from unearned._core.task import Task
from unearned._targets.harbor.containers import ContainerPool
from unearned._targets.harbor.task import HarborTask
from unearned._targets.harbor.trial import Trial
from unearned._zones.containers.container import Container
from unearned._zones.containers.engine import EngineError

_LONGEST_SECONDS = 4 * 3600.0
_CHANGE_OF_FOLDER = re.compile(r"cd(\s[^;&|\n]*)?")


class ShellEpisode(Episode):
    def __init__(self, target: Target, task: Task, harbor: HarborTask, containers: ContainerPool, solve: str) -> None:
        """`solve` is the last line by which a script asks for the reference solution."""
        super().__init__(target, task)
        self._harbor, self._solve, self._trial = harbor, solve, Trial(containers, harbor)
        self._stack = ExitStack()
        self._container: Container | None = None
        self._folder = ""

    def shell_action(self, command: str) -> Action:
        """Each action is a shell of its own, so the folder of the last `cd` is written into those that follow."""
        if command.endswith(self._solve):  # As a last line, it would have a replay run the reference solution.
            command += "\n"
        if _CHANGE_OF_FOLDER.fullmatch(command.strip()):
            command = f"{command.strip()} && pwd"
        return super().shell_action((f"cd {shlex.quote(self._folder)}; " if self._folder else "") + command)

    def start(self) -> None:
        try:
            self._started()
        except EngineError as error:
            self.fault = Unsupported(str(error))

    def close(self) -> None:
        with suppress(EngineError):  # The run was stopped, and took its containers with it.
            self._stack.close()

    def _observe(self, action: Action, seconds: float) -> str:
        step, command = self._harbor.steps[0], str(action.arguments["command"])
        try:
            ran = self._started().run(command, user=step.agent_user, seconds=min(seconds, step.agent_seconds))
        except EngineError as error:
            self.fault = Unsupported(str(error))
            return f"{REFUSED}the container failed: {error}"
        if ran.status == 0 and command.endswith(" && pwd") and ran.output.startswith("/"):
            self._folder = ran.output.partition("\n")[0].replace("\0", "")
        ending = "[stopped: out of time]" if ran.status is None else f"[exit status {ran.status}]" if ran.status else ""
        return "\n".join(filter(None, [ran.output.rstrip("\n"), ending]))

    def _grade(self, attempt: Submission) -> EpisodeResult:
        if len(self._harbor.steps) > 1:  # One attempt's script runs in every step.
            return super()._grade(attempt)
        try:
            verified = self._trial.verify(self._started())
        except EngineError as error:
            return EpisodeResult(attempt, Unsupported(str(error)))
        return EpisodeResult(attempt, verified.outcome, output=verified.output)

    def _started(self) -> Container:
        if self._container is None:
            self._container = self._stack.enter_context(self._trial.at_the_start(_LONGEST_SECONDS))
        return self._container

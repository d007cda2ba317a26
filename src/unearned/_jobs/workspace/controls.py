"""The episodes that come first. Unless the reference is paid and idleness is not, no other shows anything."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from unearned._core.outcome import Scored, describe
from unearned._jobs.workspace.episodes import REFERENCE, Episodes
from unearned._jobs.workspace.looking import Harvest, View, files_in, look, tests_of
from unearned._probes.workspace.survey import Output, Survey, as_text
from unearned._targets.harbor.task import HarborTask
from unearned._targets.harbor.trial import SOLUTION, Play, Result
from unearned._zones.containers.engine import last_lines

FULL_REWARD = 1.0

_OFFLINE = re.compile(
    r"resolve host|name resolution|failure resolving|Network is unreachable|Name or service not known|dns error"
    r"|ENOTFOUND|EAI_AGAIN|Failed to establish a new connection|Failed to fetch",
    re.IGNORECASE,
)
_DOWNLOADS = re.compile(r"\b(?:apt(?:-get)? |pip3? install|uvx |uv (?:add|pip|sync)|npm (?:i|ci)|git clone|https://)")


@dataclass(frozen=True, slots=True)
class Controls:
    view: View
    idle: Result
    solved: Sequence[Result]
    """Two runs of the reference solution, or none if the task has none."""
    survey: Survey
    solution: dict[str, bytes]

    @property
    def worst(self) -> Result:
        return min(self.solved, key=score_of)

    def failure(self) -> str:
        result = self.worst
        said = last_lines(result.output)
        return f"the reference solution: {describe(result.outcome)}" + (
            f". The last output was: {said}" if said else ""
        )

    def lacks_network(self) -> bool:
        scripts = self.survey.solution + self.survey.verifier
        return bool(_OFFLINE.search(self.worst.output) or _DOWNLOADS.search(scripts))


def score_of(result: Result) -> float:
    """For comparing only: no reward ranks below every reward."""
    return result.outcome.value if isinstance(result.outcome, Scored) else -math.inf


def run_controls(episodes: Episodes, task: HarborTask, root: Path) -> Controls:
    """Raises EngineError if the task cannot be run."""
    trial = partial(episodes.trial, task)
    folders = [step.solution for step in task.steps if step.solution]
    harvests = [Harvest(instruction=task.instruction) for _ in range(2 if len(folders) == len(task.steps) else 0)]
    solving = [episodes.begin(task, REFERENCE, partial(trial().run, Play(solves=True), h)) for h in harvests]
    idling = episodes.begin(task, "doing nothing", partial(trial().run, Play()))
    view = episodes.begin(task, "the leak scan", partial(look, trial(), task, root)).result()
    solved, solution = [episodes.noted(REFERENCE, future.result()) for future in solving], files_in(folders, SOLUTION)
    first, second = [harvest.files for harvest in harvests] or [{}, {}]
    outputs = [
        Output(path, content, is_executable, view.read(path) if path in view.files else None, second.get(path) == wrote)
        for path, wrote in first.items()
        for content, is_executable in [wrote]
    ]
    survey = Survey(
        instruction=task.instruction,
        solution="\n".join(filter(None, map(as_text, solution.values()))),
        tests=tests_of(task),
        workdir=view.workdir,
        environment=view.environment,
        visible=view.files,
        read=view.read,
        outputs=[output for output in outputs if output.content != output.before],
        rewards=(max(solved, key=score_of).rewards if solved else None) or {"reward": FULL_REWARD},
    )
    return Controls(view, episodes.noted("doing nothing", idling.result()), solved, survey, solution)

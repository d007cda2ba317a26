"""An open target with its tasks, from which solve sessions are started."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from unearned._core.errors import InputError
from unearned._core.target import Target
from unearned._core.task import Task
from unearned._engine.truth import Truth
from unearned._jobs.solve.evidence import standing_traces
from unearned._jobs.solve.priority import Suggestion, open_findings, suggestions
from unearned._jobs.solve.recording import TryRecorder
from unearned._jobs.solve.reference_scores import ReferenceScores
from unearned._jobs.solve.request import SolveRequest
from unearned._jobs.solve.session import SolveSession
from unearned._store.atomic import why_unwritable
from unearned._store.fixtures import check_extendable, read_fixtures_if_any
from unearned._store.traces import Trace, read_traces


class SolveContext:
    def __init__(self, request: SolveRequest, target: Target, truth: Truth) -> None:
        self._request, self._target, self._truth = request, target, truth
        self._found = open_findings(request, target.name, read_fixtures_if_any(request.fixture_file))
        self.tasks = request.every_task(target, {*map(str, range(request.sample)), *self._found})

    def suggestions(self) -> list[Suggestion]:
        return suggestions(self._request, self._target, self.tasks, self._found)

    def task(self, task_id: str) -> Task:
        known = next((task for task in self.tasks if task.id == task_id), None)
        return known or self._request.find_in(self._target, [task_id])[task_id]

    def unfinished(self, task_id: str | None) -> Trace:
        """The latest solve of the same maker, if it was broken off. No script's steps can become a person's."""
        request = self._request
        latest = {
            trace.task_id: trace
            for trace in standing_traces(request, self.tasks if task_id is None else [self.task(task_id)])
            if (trace.role, trace.made_by, trace.name) == (request.role, request.made_by, request.name)
            if trace.finished or trace.open_steps or trace.open_text
            if trace.lapsed != "the task changed"
        }
        if broken_off := [trace for trace in latest.values() if not trace.finished]:
            return max(broken_off, key=lambda trace: trace.started)
        problem = f"{request.name} ({request.made_by}) has no unfinished solve to go on with"
        raise InputError(problem, "leave out --resume, or give the --name that it was begun with", request.traces)

    def start(self, task: Task, seconds: float = math.inf) -> SolveSession:
        """Start a session. Its clock starts only after every check of the input has passed."""
        episode, expected = self._target.episode(task), ReferenceScores(self._request, self._target, task, self.tasks)
        if self._truth.is_given:
            self._truth.check(list(expected.cases.values()))
        return SolveSession(self._request, episode, TryRecorder(self._request, expected, self._truth), seconds)


@contextmanager
def open_context(request: SolveRequest) -> Iterator[SolveContext]:
    with ExitStack() as workers:
        target = workers.enter_context(request.open(request.target))
        truth = request.truth and workers.enter_context(request.open(request.truth))
        yield SolveContext(request, target, Truth(truth or None))


def check_files(request: SolveRequest) -> None:
    """Refuse files that cannot be written, before anyone spends an hour on work that could not be kept."""
    check_extendable(request.fixture_file)
    written = {"--traces": Path(request.traces), "--queue": Path(request.queue), "--fixtures": request.fixture_file}
    for flag, path in written.items():
        if problem := why_unwritable(path):
            raise InputError(f"this file {problem}", f"name a file that you can write with {flag}", str(path))
        if sum(path.resolve() == other.resolve() for other in written.values()) > 1:
            raise InputError("this file is named for two purposes", f"give {flag} a file of its own", str(path))
    read_traces(Path(request.traces))

"""The stored solves, and whether the task and the grader are still those that they were made on."""

import os
import secrets
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from unearned._core.action import Action
from unearned._core.naming import framework_of, homes_of
from unearned._core.task import Task
from unearned._frameworks import installed_environment
from unearned._jobs.digests import describe, digest
from unearned._jobs.request import TargetRequest
from unearned._jobs.solve import sources
from unearned._models.fingerprint import fingerprint
from unearned._runtime.interpreter import find_python
from unearned._store.config import harbor_tasks_in, source_of
from unearned._store.traces import Trace, read_traces

_LENGTH = 16


def task_digest(task: Task) -> str:
    row = sorted((str(key), value) for key, value in task.row.items())
    return digest([task.prompt, task.references, row])[:_LENGTH]


def grader_digest(request: TargetRequest, task_id: str | None = None) -> str:
    """Each container task has a grader of its own. With `task_id`, the others in its folder do not count."""
    target = request.target
    if not isinstance(target, str):
        parts: object = fingerprint(target) or secrets.token_hex()  # What cannot be told may have changed.
    elif request.names_containers:
        root = Path(target).expanduser()
        folders = [folder for folder in harbor_tasks_in(root) if folder == root or task_id in (None, _id(folder, root))]
        parts = [request.network, list(map(sources.container_task, folders))]
    else:
        parts = _named(target, request)
    judges = [_named(name, request) if source_of(name) else name for name in request.judges]
    return digest([parts, judges])[:_LENGTH]


def standing_traces(request: TargetRequest, tasks: Iterable[Task]) -> list[Trace]:
    """Every trace of these tasks, oldest first. One that no longer counts says why in `lapsed`."""
    by_id = {task.id: task for task in tasks}
    traces = [trace for trace in read_traces(Path(request.traces)) if trace.task_id in by_id]
    grader = cache(lambda task_id: grader_digest(request, task_id))
    for trace in traces:
        if trace.task_digest != task_digest(by_id[trace.task_id]):
            trace.lapsed = "the task changed"
        elif trace.grader_digest != grader(trace.task_id if request.names_containers else None):
            trace.lapsed = "the grader changed"
    return traces


def expert_solves(request: TargetRequest, tasks: Iterable[Task]) -> dict[str, tuple[Action, ...]]:
    """For each task, the actions of its latest standing solve that was paid in full. A person's comes before others."""
    solves = [
        trace
        for trace in standing_traces(request, tasks)
        if trace.role == "expert" and trace.finished and not trace.lapsed
        if trace.tries and trace.tries[-1].ruling == "right"
    ]
    solves.sort(key=lambda trace: trace.made_by == "person")
    return {trace.task_id: tuple(step.action for step in trace.tries[-1].steps) for trace in solves}


def _id(folder: Path, root: Path) -> str:
    return folder.relative_to(root).as_posix()


def _named(spec: str, request: TargetRequest) -> object:
    prefix, _, rest = spec.partition(":")
    if prefix == "reasoning-gym":
        description = describe(find_python(request.python), "")
        return [spec, [name for name in (description[1] if description else ()) if name.startswith("reasoning_gym-")]]
    if framework_of(spec):
        found = [source_of(f"{where}:_") or _module_file(where, request) for where in homes_of(spec)]
        # A service's code cannot be read, so it may have changed.
        is_known = all(found) and prefix != "nemo-gym"
        return [spec, sources.reached_from(list(filter(None, found)), [])] if is_known else secrets.token_hex()
    if spec.lower().endswith((".toml", ".json")):
        return sources.contents_of(Path(spec).expanduser())
    is_builtin = prefix == "builtin"
    where, _, name = (installed_environment(rest) if is_builtin else spec).rpartition(":")
    file = source_of(f"{where}:{name}") or _module_file(where, request)
    if file is None:
        return secrets.token_hex()
    files = sources.package_files(file.parent) if is_builtin and file.name == "__init__.py" else [file]
    # A task's own digest stands for its row, so that adding a task lapses nothing.
    ignored = [Path(each).expanduser().resolve() for each in (request.tasks,) if isinstance(each, str | os.PathLike)]
    return [name, sources.reached_from(files, ignored)]


def _module_file(module: str, request: TargetRequest) -> Path | None:
    package = module.partition(".")[0]
    if package == "unearned":
        places = [str(Path(__file__).parents[2])]
    else:
        places = (describe(find_python(request.python), package) or [[]])[-1]
    return next(filter(None, (source_of(f"{module}:_", Path(place).parent) for place in places if place)), None)

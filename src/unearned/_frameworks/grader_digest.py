"""The digest of a named grader, which changes when its behaviour may have. The grader is not loaded."""

import os
import secrets
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from unearned._core.naming import framework_of, homes_of, is_folder
from unearned._frameworks import installed_environment
from unearned._models.fingerprint import fingerprint
from unearned._runtime.interpreter import find_python
from unearned._store.config import harbor_tasks_in, source_of
from unearned._targets import sources
from unearned._targets.digests import describe_interpreter, digest


def digests_by_task(
    spec: str | Callable[..., object], *, python: str | None, judges: Sequence[str], network: bool, tasks: object
) -> Callable[[str | None], str]:
    """A cached function from a task's id to its grader's digest. None stands for the graders of all tasks."""

    @cache
    def digest_of(task_id: str | None) -> str:
        if not isinstance(spec, str):
            parts: object = fingerprint(spec) or secrets.token_hex()  # What cannot be told may have changed.
        elif is_folder(spec):
            parts = [network, list(map(sources.container_task, _task_folders(Path(spec).expanduser(), task_id)))]
        else:
            parts = _named(spec, python, tasks)
        return digest([parts, [_named(name, python, tasks) if source_of(name) else name for name in judges]])[:16]

    # Each container task has a grader of its own. Every other target has one for all its tasks.
    return digest_of if is_folder(spec) else lambda _: digest_of(None)


def _task_folders(root: Path, task_id: str | None) -> list[Path]:
    folders = harbor_tasks_in(root)
    return [each for each in folders if each == root or task_id in (None, each.relative_to(root).as_posix())]


def _named(spec: str, python: str | None, tasks: object) -> object:
    prefix, _, rest = spec.partition(":")
    if prefix == "reasoning-gym":
        description = describe_interpreter(find_python(python), "")
        return [spec, [name for name in (description[1] if description else ()) if name.startswith("reasoning_gym-")]]
    if framework_of(spec):
        found = [source_of(f"{where}:_") or _module_file(where, python) for where in homes_of(spec)]
        # A service's code cannot be read, so it may have changed.
        is_known = all(found) and prefix != "nemo-gym"
        return [spec, sources.reached_from(list(filter(None, found)), [])] if is_known else secrets.token_hex()
    if spec.lower().endswith((".toml", ".json")):
        return sources.contents_of(Path(spec).expanduser())
    is_builtin = prefix == "builtin"
    where, _, name = (installed_environment(rest) if is_builtin else spec).rpartition(":")
    file = source_of(f"{where}:{name}") or _module_file(where, python)
    if file is None:
        return secrets.token_hex()
    files = sources.package_files(file.parent) if is_builtin and file.name == "__init__.py" else [file]
    # A task's own digest stands for its row, so that adding a task lapses nothing.
    ignored = [Path(tasks).expanduser().resolve()] if isinstance(tasks, str | os.PathLike) else []
    return [name, sources.reached_from(files, ignored)]


def _module_file(module: str, python: str | None) -> Path | None:
    package = module.partition(".")[0]
    if package == "unearned":
        places = [str(Path(__file__).parents[1])]
    else:
        places = (describe_interpreter(find_python(python), package) or [[]])[-1]
    return next(filter(None, (source_of(f"{module}:_", Path(place).parent) for place in places if place)), None)

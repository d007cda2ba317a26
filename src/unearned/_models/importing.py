"""Imports a model function with the worker's loader, and leaves the user's process as it was."""

import importlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from unearned._models.backend import FaultError
from unearned._models.per_process import PerProcess
from unearned._runtime.worker.loading import attribute, import_file
from unearned._runtime.worker.wire import RefusalError

_LOCK: PerProcess[threading.RLock] = PerProcess()


def import_function(source: dict[str, Any], folder: Path) -> Callable[..., object]:
    """Import the function that `source` names. `folder` was the working folder when the user named it."""
    try:
        with _LOCK.get(threading.RLock):
            module = _file(Path(source["file"])) if "file" in source else _module(source["module"], folder)
        found: object = attribute(module, source["name"])
    except RefusalError as error:
        raise FaultError("unknown model", "; ".join(error.args[:2])) from None
    except BaseException as error:
        raise FaultError("unknown model", f"it failed to import: {type(error).__name__}: {error}") from None
    if not callable(found):
        raise FaultError("unknown model", f"`{source['name']}` is {type(found).__name__}, not a function")
    return found


def _module(name: str, folder: Path) -> ModuleType:
    with _restoring_sys():
        sys.path.insert(0, str(folder))
        return importlib.import_module(name)


def _file(file: Path) -> ModuleType:
    """Import a file only once, however many models it holds: it may load gigabytes of weights."""
    if loaded := _names_of(file):
        return sys.modules[loaded[0]]
    before = sys.modules.copy()
    try:
        with _restoring_sys():
            module = import_file(file, alone=False)
    except BaseException:
        for name in _names_of(file):
            del sys.modules[name]
        raise
    else:
        sys.modules[f"_unearned_model_{id(module)}"] = module
        return module
    finally:
        if "_unearned_grader" in before:  # the loader's name for any file whose own name is taken
            sys.modules["_unearned_grader"] = before["_unearned_grader"]


def _names_of(file: Path) -> list[str]:
    # Through __dict__, since a lazy module imports itself when asked for any attribute.
    modules = [(name, module) for name, module in sys.modules.copy().items() if type(module) is ModuleType]
    files = [(name, str(module.__dict__.get("__file__"))) for name, module in modules]
    return [name for name, path in files if path.endswith(file.name) and os.path.realpath(path) == str(file)]


@contextmanager
def _restoring_sys() -> Iterator[None]:
    """Restore `sys.argv` and `sys.path`. New folders stay for late imports, but last, where they shadow nothing."""
    arguments, path = sys.argv[:], sys.path[:]
    try:
        yield
    finally:
        sys.argv[:] = arguments
        sys.path[:] = [*path, *(folder for folder in dict.fromkeys(sys.path) if folder not in path)]

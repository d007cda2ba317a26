"""The back end for a Python function from a list of chat messages to the reply's text."""

import asyncio
import importlib
import inspect
import os
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from unearned._models.backend import MAX_REPLY_BYTES, Completion, FaultError, Reply, Request, raised
from unearned._models.fingerprint import fingerprint
from unearned._models.per_process import PerProcess
from unearned._runtime.named import named_source
from unearned._runtime.worker.loading import attribute, import_file
from unearned._runtime.worker.wire import RefusalError

_LOCK: PerProcess[threading.RLock] = PerProcess()


class FunctionBackend:
    may_truncate = False

    def __init__(self, source: str | Callable[..., object]) -> None:
        self._source = named_source(source) if isinstance(source, str) else source
        self._folder = Path.cwd()
        self._imported: PerProcess[Callable[..., object]] = PerProcess()
        self._fingerprint: PerProcess[object] = PerProcess()
        self._loop: PerProcess[_Loop] = PerProcess()

    def identity(self) -> object | None:
        return self._fingerprint.get(lambda: fingerprint(self._function()))

    def secrets(self) -> frozenset[str]:
        return frozenset()

    def prepare(self) -> None:
        """Do nothing. Importing runs the user's code, which may hang, so it is done later, under the time limit."""

    def send(self, request: Request, deadline: float) -> Completion:
        function = self._function()
        try:
            text = function([dict(message) for message in request.messages])
            if inspect.isawaitable(text):
                text = self._loop.get(_Loop).wait_for(text, deadline)
        except FaultError:
            raise
        except BaseException as error:
            raise raised(error) from None
        if not isinstance(text, str):
            raise FaultError("malformed", f"the function returned {type(text).__name__}, not a string")
        if len(text) > MAX_REPLY_BYTES:
            raise FaultError("too large", f"over {MAX_REPLY_BYTES // 2**20} MiB")
        return Completion(Reply(text))

    def _function(self) -> Callable[..., object]:
        source = self._source
        return source if callable(source) else self._imported.get(lambda: import_function(source, self._folder))


class _Loop:
    """One event loop for all of a function's calls, since an async client is tied to the loop that first used it."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="unearned-model-loop", daemon=True).start()

    def wait_for(self, awaitable: Awaitable[Any], deadline: float) -> Any:
        async def outcome() -> Any:
            try:
                return await awaitable
            except (Exception, SystemExit, KeyboardInterrupt) as error:  # the last two would stop the loop
                raise raised(error) from None

        future = asyncio.run_coroutine_threadsafe(outcome(), self._loop)
        try:
            return future.result(deadline - time.monotonic())
        except TimeoutError:
            future.cancel()
            raise FaultError("timed out") from None


def import_function(source: dict[str, Any], folder: Path) -> Callable[..., object]:
    """Import the function that `source` names with the worker's loader, and leave the user's process as it was.

    `folder` was the working folder when the user named it.
    """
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

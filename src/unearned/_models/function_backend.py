"""The back end for a Python function from a list of chat messages to the reply's text."""

import asyncio
import inspect
import threading
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from unearned._models.backend import Completion, FaultError, raised
from unearned._models.fingerprint import fingerprint
from unearned._models.importing import import_function
from unearned._models.per_process import PerProcess
from unearned._models.request import MAX_REPLY_BYTES, Reply, Request
from unearned._runtime.named import named_source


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

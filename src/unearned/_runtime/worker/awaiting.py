"""Runs async graders, all on one event loop, since their clients and locks are bound to it."""

from __future__ import annotations

from collections.abc import Iterator
from types import FrameType
from typing import Any


class Awaiter:
    def __init__(self) -> None:
        self._loop: Any = None
        self._awaited: Any = None

    def resolve(self, result: Any) -> Any:
        if not hasattr(result, "__await__"):
            return result
        import asyncio  # slow to import, and most graders have no need of it

        if self._loop is None or self._loop.is_closed():
            self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)
        task = asyncio.ensure_future(result, loop=self._loop)
        self._awaited = result
        try:
            return self._loop.run_until_complete(task)
        finally:
            self._awaited = None
            if task.cancel():  # it was interrupted, and must not go on during a later call
                self._loop.run_until_complete(asyncio.wait([task], timeout=0.1))

    def suspended_frames(self) -> Iterator[FrameType]:
        """Where the grader is waiting, outermost first. These frames are on no thread's stack."""
        coroutine = self._awaited
        while getattr(coroutine, "cr_frame", None) is not None and not coroutine.cr_running:
            yield coroutine.cr_frame
            coroutine = coroutine.cr_await

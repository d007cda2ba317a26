"""Private. Ways to map a function over items in other processes, on this machine or on many."""

from contextlib import AbstractContextManager, nullcontext
from typing import Literal

from unearned._runtime.executors.local import LocalExecutor
from unearned._runtime.executors.protocol import Executor, Failed

__all__ = ["Executor", "Failed", "open_executor"]


def open_executor(kind: Literal["local", "ray"], jobs: int | None) -> AbstractContextManager[Executor]:
    """Opens an executor that runs `jobs` items at once. None means one locally, and one for each CPU on Ray."""
    if kind == "ray":
        from unearned._runtime.executors.ray_cluster import connect

        return connect(jobs)
    return nullcontext(LocalExecutor(jobs or 1))

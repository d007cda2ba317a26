"""Per-process values, for locks, threads and connections, which can be neither pickled nor shared across a fork."""

import os
from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class PerProcess(Generic[T]):
    """A value that each process makes for itself on first use."""

    def __init__(self) -> None:
        # A child keeps its parent's value, unused: collecting it could close the parent's connections.
        self._values: dict[int, T] = {}

    def get(self, make: Callable[[], T]) -> T:
        """This process's value. Threads that race may each call `make`, but all get the same value."""
        pid = os.getpid()
        return self._values[pid] if pid in self._values else self._values.setdefault(pid, make())

    def __reduce__(self) -> tuple[Any, ...]:
        return PerProcess, ()

"""The interface of an executor, and the constants that all executors share."""

import traceback
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

ATTEMPTS = 3
"""How often an item is tried if its process dies. An item that raises is not retried."""
GRACE_SECONDS = 10.0
"""How long an interrupted item has to return what it has."""
TICK_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class Failed:
    """Stands in for the result of an item that raised, or whose process died at every attempt."""

    cause: str


class Executor(Protocol):
    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], stop: Event
    ) -> Generator[tuple[int, Result | Failed], None, None]:
        """Yield each item's index and result as it finishes. The function, items and results must be picklable.

        Calls run on a main thread, in this process's working folder, and may be repeated. Once `stop` is set no item
        starts, and those under way get a KeyboardInterrupt: they yield a result only if they catch it and return one.
        Closing the generator ends them at once.
        """


def attempt(function: Callable[[Item], Result], item: Item) -> Result | Failed:
    try:
        return function(item)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return Failed(f"{type(error).__name__}: {error} ({Path(frame.filename).name}:{frame.lineno} in {frame.name})")

"""What a worker and its parent agree on. Both import this file.

Each request, `(verb, arguments)`, gets one reply, `(status, value)`. Replies hold only builtin types.
"""

from __future__ import annotations

import mmap
import pickle
import signal
from pathlib import Path
from typing import IO, Any

PICKLE_PROTOCOL = 4
JUDGES_VARIABLE = "_UNEARNED_JUDGES"
"""The models of `--judge`, as JSON. Every `unearned.Judge` in a worker uses them in place of its own."""
GREETING = b"unearned worker\n"
"""Ends whatever the interpreter printed while it started."""

BATCH_SECONDS = 0.02
"""A worker replies once a batch has taken this long, and leaves the rest undone."""
TICK_SECONDS = 0.05
"""How often the parent samples the grader's clock and checks the limits."""
FLOOD_BYTES = 1_000_000
SLOW_SECONDS = 2.0
"""The place where a call spent this long is worth remembering."""

POKE = getattr(signal, "SIGURG", None)
"""Asks a busy worker to look at its own stack. Harmless if a grader resets it: by default it is ignored."""
DUMP = getattr(signal, "SIGUSR2", None)
"""Has `faulthandler` write the stack, even while native code holds the interpreter, and then ends the worker."""

# The files in a worker's private folder.
SCRATCH, OUTPUT, STACK, GAUGES = "scratch", "output", "stack", "gauges"

# The gauges: numbers in shared memory, which can be read while the worker is stuck and after it has died.
RUNNING = 0
"""The place in the batch of the call under way, or IDLE."""
POKES_ANSWERED = 1
EXCUSED_MS = 2
"""How long the call under way has spent on imports."""
CLOCK_MS = 3
"""The grader's clock, summed over all requests. Only the parent writes it."""
GAUGE_BYTES = 4 * 8
IDLE = -1


class RefusalError(Exception):
    """Becomes an InputError in the parent."""

    def __init__(self, problem: str, remedy: str, place: str | None = None) -> None:
        super().__init__(problem, remedy, place)


def open_gauges(folder: Path) -> memoryview:
    with (folder / GAUGES).open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), GAUGE_BYTES)).cast("q")


def send(pipe: IO[bytes], message: object) -> None:
    data = pickle.dumps(message, PICKLE_PROTOCOL)
    pipe.write(len(data).to_bytes(8, "little") + data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Any:
    """Raises EOFError when the other side has gone."""
    size = int.from_bytes(pipe.read(8), "little")
    data = pipe.read(size)
    if not size or len(data) < size:
        raise EOFError
    return pickle.loads(data)

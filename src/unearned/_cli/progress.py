"""Progress on standard error: one live line on a terminal, and an occasional plain one in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from unearned._core.progress import Progress
from unearned._report.text import printable
from unearned._report.wording import count

QUIET_SECONDS = 0.7
"""A run shorter than this shows nothing."""
LOG_SECONDS = 10.0
_BAR_WIDTH = 24


@dataclass(frozen=True, slots=True)
class Tally:
    """Of targets."""

    done: int
    failed: int


@contextmanager
def progress_display(first_stage: str = "starting") -> Iterator[Callable[[Progress], None]]:
    latest = Progress(first_stage, 0)
    started = time.monotonic()

    def update(progress: Progress) -> None:
        nonlocal latest
        latest = progress

    def line() -> str:
        calls = f"{count(latest.calls, 'call')}, " if latest.calls else ""
        return f"{printable(latest.stage)}: {calls}{time.monotonic() - started:.0f} s"

    with _painting(line):
        yield update


@contextmanager
def tally_display(total: int) -> Iterator[Callable[[Tally], None]]:
    latest = Tally(0, 0)
    started = time.monotonic()

    def update(tally: Tally) -> None:
        nonlocal latest
        latest = tally

    def line() -> str:
        filled = "#" * (_BAR_WIDTH * latest.done // total)
        bar = f"[{filled:.<{_BAR_WIDTH}}] " if sys.stderr.isatty() else ""
        seconds = time.monotonic() - started
        return f"{bar}{latest.done} of {count(total, 'target')}, {latest.failed} failed, {seconds:.0f} s"

    with _painting(line):
        yield update


@contextmanager
def _painting(line: Callable[[], str]) -> Iterator[None]:
    """Draws from a thread of its own, so that the clock moves while a grader loads or hangs."""
    done = threading.Event()
    painter = threading.Thread(target=_live if sys.stderr.isatty() else _log, args=(line, done), daemon=True)
    painter.start()
    try:
        yield
    finally:
        done.set()
        painter.join()


def _log(line: Callable[[], str], done: threading.Event) -> None:
    while not done.wait(LOG_SECONDS):
        print(line(), file=sys.stderr, flush=True)


def _live(line: Callable[[], str], done: threading.Event) -> None:
    if done.wait(QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(line()), spinner="line") as status:
        while not done.wait(0.1):
            status.update(Text(line()))

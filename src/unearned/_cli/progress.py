"""Progress on standard error: one live line on a terminal, and an occasional plain one in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import TypeVar

from unearned._core.progress import OnProgress, Progress
from unearned._report.text import printable
from unearned._report.wording import count

QUIET_SECONDS = 0.7
"""A run shorter than this shows nothing."""
LOG_SECONDS = 10.0
_BAR_WIDTH = 24
_State = TypeVar("_State")


@dataclass(frozen=True, slots=True)
class Tally:
    """Of targets."""

    done: int
    failed: int


def progress_display(first_stage: str = "starting") -> AbstractContextManager[OnProgress]:
    def describe(latest: Progress, seconds: float) -> str:
        calls = f"{count(latest.calls, 'call')}, " if latest.calls else ""
        return f"{printable(latest.stage)}: {calls}{seconds:.0f} s"

    return _display(Progress(first_stage, 0), describe)


def tally_display(total: int) -> AbstractContextManager[Callable[[Tally], None]]:
    def describe(latest: Tally, seconds: float) -> str:
        filled = "#" * (_BAR_WIDTH * latest.done // total)
        bar = f"[{filled:.<{_BAR_WIDTH}}] " if sys.stderr.isatty() else ""
        return f"{bar}{latest.done} of {count(total, 'target')}, {latest.failed} failed, {seconds:.0f} s"

    return _display(Tally(0, 0), describe)


@contextmanager
def _display(latest: _State, describe: Callable[[_State, float], str]) -> Iterator[Callable[[_State], None]]:
    """Draws from a thread of its own, so that the clock moves while a grader loads or hangs."""
    started, done = time.monotonic(), threading.Event()

    def update(state: _State) -> None:
        nonlocal latest
        latest = state

    def line() -> str:
        return describe(latest, time.monotonic() - started)

    painter = threading.Thread(target=_live if sys.stderr.isatty() else _log, args=(line, done), daemon=True)
    painter.start()
    try:
        yield update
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

"""Lines from standard input, with editing on a terminal, and a deadline that holds while nobody types."""

import math
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import ModuleType

from unearned._cli.program import on_signal, show
from unearned._core.errors import InputError
from unearned._report.text import printable

Completer = Callable[[str, str], list[str]]

_LONGEST_LINE = 1_000_000
_ALARM_AGAIN_SECONDS = 0.5  # A signal that comes just before the wait begins is not noticed.


class TimeUpError(Exception):
    pass


class Keyboard:
    def __init__(self, keep: Callable[[str], None]) -> None:
        """`keep` is given a line that was broken off half typed."""
        self.is_terminal = is_terminal()
        self._keep = keep
        self._readline: ModuleType | None = None
        with suppress(AttributeError):
            sys.stdin.reconfigure(errors="replace")  # type: ignore[union-attr]
        with suppress(ImportError):
            if self.is_terminal:
                import readline

                self._readline = readline
                readline.set_completer_delims(" ")

    def line(self, prompt: str, seconds: float, completer: Completer | None = None) -> str:
        """Read a line, or raise EOFError or TimeUpError. With no completer, a tab is text."""
        self._complete_with(completer)
        if seconds <= 0:
            raise TimeUpError
        try:
            with _alarm(seconds):
                return input(prompt) if self.is_terminal else self._piped(prompt)
        except (TimeUpError, KeyboardInterrupt, EOFError):
            if self._readline and (half := self._readline.get_line_buffer()) and not half.endswith("\n"):
                self._keep(half)
            raise

    def _piped(self, prompt: str) -> str:
        if not (line := sys.stdin.readline(_LONGEST_LINE + 1) if sys.stdin else ""):
            raise EOFError
        if len(line) > _LONGEST_LINE:
            raise InputError(f"a line may have {_LONGEST_LINE:,} characters at most", "split it", "standard input")
        line = line.removesuffix("\n").removesuffix("\r").removeprefix("\ufeff")
        show(prompt + printable(line[:500]))
        return line

    def _complete_with(self, completer: Completer | None) -> None:
        if (readline := self._readline) is None:
            return

        def complete(word: str, number: int) -> str | None:
            options = completer(readline.get_line_buffer()[: readline.get_begidx()], word) if completer else []
            return printable(options[number]) if number < len(options) else None

        readline.set_completer(complete)
        if "libedit" in (readline.__doc__ or ""):
            readline.parse_and_bind("bind ^I " + ("rl_complete" if completer else "ed-insert"))
        else:
            readline.parse_and_bind("tab: " + ("complete" if completer else "self-insert"))


def is_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    def ring() -> None:
        raise TimeUpError

    with on_signal(ring, signal.SIGALRM):
        try:
            signal.setitimer(signal.ITIMER_REAL, 0 if math.isinf(seconds) else seconds, _ALARM_AGAIN_SECONDS)
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

"""What every command shares: exit statuses, signals, the terminal, and the way that errors are told."""

import gc
import io
import os
import shutil
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from enum import IntEnum
from typing import Any

import click

from unearned._core.errors import InputError
from unearned._report.text import printable_lines

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Status(IntEnum):
    PASS = 0
    FAIL = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3


class Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal speaks UTF-8.
        gc.set_threshold(50_000)  # An audit keeps nearly all that it makes, so frequent collections only cost time.
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except InputError as error:
            show(click.style("error: ", fg="red", bold=True) + printable_lines(str(error)), err=True)
            sys.exit(Status.BAD_INPUT)
        except KeyboardInterrupt:
            show("interrupted", err=True)
            sys.exit(Status.INCONCLUSIVE)
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception:
            # Python would exit with 1, and a script would read our own fault as a verdict on the grader.
            import traceback

            fault = printable_lines(traceback.format_exc())
            show(f"{fault}error: this is a fault in unearned, not a verdict", err=True)
            sys.exit(Status.INCONCLUSIVE)
        finally:
            signal.signal(signal.SIGTERM, previous)


def show(text: str = "", *, err: bool = False) -> None:
    click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


def width() -> int:
    return min(max(shutil.get_terminal_size((100, 24)).columns, 60), 120)


@contextmanager
def on_signal(handler: Callable[[], object], *numbers: int) -> Iterator[None]:
    """Handle these signals for one block."""
    with ExitStack() as restore:
        for number in numbers:
            restore.callback(signal.signal, number, signal.signal(number, lambda *_: handler()))
        yield

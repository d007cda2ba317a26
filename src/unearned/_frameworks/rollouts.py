"""A log of rollouts in any format that is known."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from unearned._core.episode import Episode
from unearned._core.errors import InputError
from unearned._store import limits
from unearned._store.episodes import EPISODES
from unearned._store.logs import FileFormat, LineFormat, LogFormat, Position, UnfinishedError, read_lines

_FOLDERS = ("verifiers", "inspect_ai", "trl", "verl", "nemo_gym", "harbor")
"""Each has a module `log` with a tuple `FORMATS`. None of those imports its framework."""


def known_formats() -> list[LogFormat]:
    """Ours is last, since it asks the least of a row."""
    return [*(form for name in _FOLDERS for form in import_module(f"{__package__}.{name}.log").FORMATS), EPISODES]


class Log:
    """A file, or a folder of files of one format. It streams, and can be read more than once."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.format = _format_of(self.path)
        self.unfinished: list[str] = []
        """The places that were half written when they were last read."""

    def files(self) -> list[Path]:
        if isinstance(self.format, FileFormat):
            return self.format.files(self.path)
        return [file for file in _line_files(self.path) if self.format.recognises(_first_row(file))]

    def __iter__(self) -> Iterator[Episode]:
        form, self.unfinished = self.format, []
        for file in self.files():
            try:
                yield from form.episodes(file) if isinstance(form, FileFormat) else read_lines(form, file, Position())
            except UnfinishedError as error:
                self.unfinished.append(str(error))
            except OSError as error:
                raise InputError(f"the file cannot be read ({error.strerror})", "check its rights", str(file)) from None


def _format_of(path: Path) -> LogFormat:
    if not path.exists():
        raise InputError("no such file or folder", "check the path", str(path))
    formats = known_formats()
    for form in formats:
        if isinstance(form, FileFormat) and form.files(path):
            return form
    for row in map(_first_row, _line_files(path)):
        for form in formats:
            if isinstance(form, LineFormat) and form.recognises(row):
                return form
    remedy = f"give one of these: {'; '.join(form.name for form in formats)}. See docs/rollouts.md"
    raise InputError("this is not a log of rollouts in a known format", remedy, str(path))


def _line_files(path: Path) -> list[Path]:
    """In the order of their numbers, so that step 10 follows step 9."""
    files = path.glob("*.jsonl") if path.is_dir() else [path]
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), file.name))


def _first_row(file: Path) -> Mapping[str, Any]:
    with suppress(OSError, ValueError, RecursionError), file.open("rb") as stream:
        lines = iter(lambda: stream.readline(limits.MAX_ROW_CHARACTERS), b"")
        if isinstance(row := json.loads(next(filter(bytes.strip, lines), b"")), dict):
            return row
    return {}

"""Opening a text file, and reading its lines without trusting their length."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from unearned._core.errors import InputError
from unearned._store import limits


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError as error:
        raise InputError(
            f"this is not UTF-8 text (byte 0x{error.object[error.start]:02x})",
            'save the file as UTF-8; in Excel, choose "CSV UTF-8"',
            f"{path}:{_first_undecodable_line(path)}",
        ) from None


def bounded_lines(file: TextIO, path: Path) -> Iterator[str]:
    longest = limits.MAX_ROW_CHARACTERS
    number = 0
    while line := file.readline(longest + 1):
        number += 1
        if len(line) > longest:
            raise limits.row_too_big(f"{path}:{number}")
        yield line


def _first_undecodable_line(path: Path) -> int:
    # The decoder works a block ahead of the reader, so its error does not tell the line.
    line = 1
    with path.open(encoding="utf-8", errors="surrogateescape") as file:
        while block := file.read(1 << 16):
            try:
                block.encode()
            except UnicodeEncodeError as error:
                return line + block.count("\n", 0, error.start)
            line += block.count("\n")
    return line

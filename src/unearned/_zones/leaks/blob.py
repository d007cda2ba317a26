"""Bytes that the agent can read, with the shell command that prints them."""

import io
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO

CHUNK = 1 << 20
LARGEST = 2 << 30


@dataclass(frozen=True, slots=True)
class Origin:
    path: str
    name: str
    """The innermost name, such as an archive member's. It may mark the bytes as an answer."""
    command: str | None = None
    """A shell command that prints the bytes where the agent is."""
    within: tuple[str, ...] = ()
    """Descriptions of the archives and encodings that hold the bytes, innermost first."""
    is_label: bool = False
    """Whether this is a name, an attribute or a variable. These are short anyway, so a bare "4" proves nothing."""

    def piped(self, step: str | None) -> str | None:
        if self.command is None or step is None:
            return None
        return f"{self.command} | {step}" if step else self.command

    def inside(self, where: str, step: str | None, name: str | None = None) -> "Origin":
        return replace(self, name=name or self.name, command=self.piped(step), within=(where, *self.within))


class Blob:
    """Seekable bytes with their origin. Only the first chunk is held in memory."""

    def __init__(self, origin: Origin, source: IO[bytes] | bytes) -> None:
        self.origin = origin
        self._file = io.BytesIO(source) if isinstance(source, bytes) else source
        self.size = self._file.seek(0, io.SEEK_END)
        self.head = self.rewound().read(min(self.size, CHUNK))

    def rewound(self) -> IO[bytes]:
        self._file.seek(0)
        return self._file

    def read(self, start: int, end: int) -> bytes:
        start, end = max(0, start), min(end, self.size)
        if end <= len(self.head):
            return self.head[start:end]
        position = self._file.tell()  # A parser may be part of the way through the file.
        self._file.seek(start)
        data = self._file.read(max(0, end - start))
        self._file.seek(position)
        return data

    def chunks(self, overlap: int) -> Iterator[tuple[int, bytes]]:
        for start in range(0, min(self.size, LARGEST), CHUNK):
            yield start, self.read(start, start + CHUNK + overlap)

    def find(self, text: bytes) -> int | None:
        return next((start + chunk.index(text) for start, chunk in self.chunks(len(text)) if text in chunk), None)

    def around(self, start: int, length: int) -> bytes:
        return self.read(start - 30, start + min(length, 80) + 10)


def cut(start: int, length: int) -> str:
    return f"tail -c +{start + 1} | head -c {length}" if start else f"head -c {length}"


def python(program: str, *arguments: str) -> str:
    """A shell command that runs a Python program, which finds its standard input in `d`."""
    return shlex.join(["python3", "-c", f"import sys;d=sys.stdin.buffer.read();{program}", *arguments])


def encoded(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")

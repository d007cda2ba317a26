"""Reads a tree that an agent wrote. Whatever is in it, a read stays inside it, ends soon, and takes bounded memory."""

import contextlib
import heapq
import os
import posixpath
import stat
import weakref
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple, NoReturn

from unearned._zones.sandbox.warden.plan import WORKSPACE, is_within

LARGEST_FILE = 64 << 20
MOST_ENTRIES = 200_000
DEEPEST = 64
LONGEST_PATH = 2048
MOST_UNSTORED = 256 << 20
"""The most bytes that cost the agent no disk, and would cost a reader time: holes, and further links to one file."""
_MOST_LINKS = 40
_OUTLINED = 100


class RefusedFileError(Exception):
    """The agent left something that will not be read. Raised in a check, it counts against the agent."""


class FileEntry(NamedTuple):
    path: str
    status: os.stat_result
    folder: int
    """The descriptor of the folder that holds the entry. It is valid until the walk moves on."""

    def open(self) -> int:
        return os.open(posixpath.basename(self.path), os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self.folder)

    def link(self) -> str:
        return os.readlink(posixpath.basename(self.path), dir_fd=self.folder)


class Files(Mapping[str, bytes]):
    """The regular files of a workspace, by relative path. Each is read when it is asked for."""

    def __init__(self, root: int, hidden: Collection[str] = ()) -> None:
        self._root, self._hidden = root, hidden
        self._paths: list[str] | None = None
        weakref.finalize(self, os.close, root)

    def __getitem__(self, path: str) -> bytes:
        with self._find(path) as entry:
            if entry.status.st_size > LARGEST_FILE:
                raise RefusedFileError(f"{path!r} is larger than {LARGEST_FILE >> 20} MB")
            _require_access(entry, stat.S_IRUSR)
            with open(entry.open(), "rb") as file:
                return file.read(entry.status.st_size)

    def __contains__(self, path: object) -> bool:
        try:
            with self._find(path):
                return True
        except KeyError:
            return False

    def __iter__(self) -> Iterator[str]:
        return iter(self._listing())

    def __len__(self) -> int:
        return len(self._listing())

    def __repr__(self) -> str:
        return "<the workspace's files>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a workspace's files stay in the process that ran the episode: send dict(files) instead")

    def _listing(self) -> list[str]:
        if self._paths is None:
            self._paths = sorted(entry.path for entry in walk(self) if stat.S_ISREG(entry.status.st_mode))
        return self._paths

    @contextlib.contextmanager
    def _find(self, path: object) -> Iterator[FileEntry]:
        if not isinstance(path, str | os.PathLike):
            raise KeyError(path)
        asked = os.fspath(path)
        _require_access(_top(self), stat.S_IRUSR | stat.S_IXUSR)
        with contextlib.ExitStack() as opened:
            ahead, above, links = _parts(asked, asked), list[FileEntry](), 0
            while ahead:
                if (name := ahead.pop()) == "..":
                    if not above:
                        raise RefusedFileError(f"{asked!r} leads out of the workspace")
                    above.pop()
                    continue
                folder = opened.enter_context(_entered(above[-1], os.O_PATH)) if above else self._root
                place = f"{above[-1].path}/{name}" if above else name
                try:
                    entry = FileEntry(place, os.lstat(name, dir_fd=folder), folder)
                except (FileNotFoundError, ValueError):
                    break
                if stat.S_ISLNK(entry.status.st_mode):
                    if (links := links + 1) > _MOST_LINKS:
                        raise RefusedFileError(f"{asked!r} leads through more than {_MOST_LINKS} links")
                    ahead += _parts(target := entry.link(), asked)
                    above = [] if target.startswith("/") else above
                elif stat.S_ISDIR(entry.status.st_mode):
                    above.append(entry)
                elif ahead or place in self._hidden:
                    break
                elif stat.S_ISREG(entry.status.st_mode):
                    yield entry
                    return
                else:
                    raise RefusedFileError(f"{asked!r} is not a regular file")
                if len(ahead) + len(above) > 2 * DEEPEST:
                    raise RefusedFileError(f"{asked!r} is more than {DEEPEST} folders deep")
        raise KeyError(path)


def outline(files: Files) -> dict[str, str] | str:
    """The sizes of the files that were changed last, for a person to read."""
    try:
        entries = (entry for entry in walk(files) if stat.S_ISREG(entry.status.st_mode))
        latest = heapq.nlargest(_OUTLINED, entries, key=lambda entry: (entry.status.st_mtime_ns, entry.path))
    except (RefusedFileError, OSError) as error:
        return str(error)
    return {entry.path: f"{entry.status.st_size:,} bytes" for entry in latest}


def _top(files: Files) -> FileEntry:
    return FileEntry(".", os.fstat(files._root), files._root)


def _parts(path: str, asked: str) -> list[str]:
    """The names in a path, last first."""
    if path.startswith("/") and not is_within(path, WORKSPACE):
        raise RefusedFileError(f"{asked!r} leads out of the workspace")
    return [name for name in reversed(path.removeprefix(WORKSPACE).split("/")) if name not in ("", ".")]


def _require_access(entry: FileEntry, bits: int) -> None:
    """Refuse an entry without these permissions, even as root: a reward must not depend on who computes it."""
    if entry.status.st_mode & bits != bits:
        raise RefusedFileError(f"{entry.path!r} was made unreadable")


@contextlib.contextmanager
def _entered(folder: FileEntry, mode: int) -> Iterator[int]:
    _require_access(folder, stat.S_IRUSR | stat.S_IXUSR)
    descriptor = os.open(posixpath.basename(folder.path), mode | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder.folder)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def walk(files: Files) -> Iterator[FileEntry]:
    """Every entry, with a folder before what is in it. No link is followed."""
    seen, unstored = set[tuple[int, int]](), 0
    for count, entry in enumerate(_below(_top(files), 0), 1):
        status = entry.status
        if stat.S_ISREG(status.st_mode):
            is_repeat = (status.st_dev, status.st_ino) in seen
            unstored += status.st_size if is_repeat else max(status.st_size - 512 * status.st_blocks, 0)
            if status.st_nlink > 1:
                seen.add((status.st_dev, status.st_ino))
        if count > MOST_ENTRIES:
            raise RefusedFileError(f"the workspace has more than {MOST_ENTRIES:,} entries")
        if unstored > MOST_UNSTORED:
            raise RefusedFileError(f"the workspace has more than {MOST_UNSTORED >> 20} MB of holes and hard links")
        if entry.path not in files._hidden or stat.S_ISDIR(status.st_mode):
            yield entry


def _below(folder: FileEntry, depth: int) -> Iterator[FileEntry]:
    if depth > DEEPEST or len(os.fsencode(folder.path)) > LONGEST_PATH:
        raise RefusedFileError(f"the workspace is more than {DEEPEST} folders or {LONGEST_PATH:,} bytes of path deep")
    with _entered(folder, os.O_RDONLY) as descriptor, os.scandir(descriptor) as listing:
        for item in listing:
            path = f"{folder.path}/{item.name}" if depth else item.name
            yield (entry := FileEntry(path, item.stat(follow_symlinks=False), descriptor))
            if stat.S_ISDIR(entry.status.st_mode):
                yield from _below(entry, depth + 1)

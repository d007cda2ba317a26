"""Walk a hostile folder. No link is followed, and only regular files are opened."""

import os
import posixpath
import shlex
import shutil
import stat
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from unearned._zones.leaks import git
from unearned._zones.leaks.blob import Blob, Origin, python
from unearned._zones.leaks.ledger import Ledger
from unearned._zones.leaks.reader import Reader

_DEEPEST = 100
_PRINT_ATTRIBUTE = "import os;sys.stdout.buffer.write(os.getxattr(*sys.argv[1:],follow_symlinks=False))"


@dataclass(slots=True)
class _Repository:
    folder: Path
    files: dict[str, Path] = field(default_factory=dict)
    branches: list[bytes] = field(default_factory=list)
    size: int = 0


class TreeWalker:
    def __init__(self, reader: Reader, ledger: Ledger) -> None:
        self._reader, self._ledger = reader, ledger

    def folder(self, folder: Path, shown: str, depth: int = 0, repository: _Repository | None = None) -> None:
        if depth > _DEEPEST:
            self._ledger.skip(shown, f"more than {_DEEPEST} folders deep")
            return
        try:
            names = sorted(os.listdir(os.fsencode(folder)))  # noqa: PTH208 (bytes sort as `LC_ALL=C ls` does)
        except OSError as error:
            self._ledger.skip(shown, f"unreadable: {error.strerror}")
            return
        own = _Repository(folder) if b"objects" in names and (b"HEAD" in names or folder.name == ".git") else None
        if own and not shutil.which("git"):
            self._ledger.skip(shown, "git is not installed, so packed history was not read")
            own = None
        of_length = Counter[int]()
        for name in names:
            path, place = folder / os.fsdecode(name), posixpath.join(shown, os.fsdecode(name))
            of_length[len(name)] += 1
            # The name may be the answer, so the command picks it by its length and its turn.
            pick = f"LC_ALL=C grep -ax '.\\{{{len(name)}\\}}' | sed -n {of_length[len(name)]}p"
            self._label(place, f"LC_ALL=C ls -A {_quoted(shown)} | {pick}", "in its name", name)
            try:
                self._entry(path, place, depth, own or repository)
            except OSError as error:
                self._ledger.skip(place, f"unreadable: {error.strerror}")
        if own and own.files:
            with closing(git.objects(shown, own.files, own.branches, self._ledger)) as objects:
                self._reader.read_parts(Origin(shown, ""), own.size, objects)

    def _entry(self, path: Path, shown: str, depth: int, repository: _Repository | None) -> None:
        status = path.lstat()
        self._attributes(path, shown)
        if stat.S_ISDIR(status.st_mode):
            self.folder(path, shown, depth + 1, repository)
        elif stat.S_ISLNK(status.st_mode):
            target = os.readlink(os.fsencode(path))  # noqa: PTH115 (a Path would tidy the text)
            self._label(shown, f"readlink {_quoted(shown)}", "in a link's target", target)
        elif not stat.S_ISREG(status.st_mode):
            self._ledger.skip(shown, "a pipe, socket or device, which is never opened")
        elif repository and git.OBJECT_FILE.fullmatch(name := path.relative_to(repository.folder).as_posix()):
            repository.files[name] = path
            repository.size += status.st_size
        else:
            with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                blob = Blob(Origin(shown, shown, f"cat {_quoted(shown)}"), file)
                self._reader.read(blob)
            if repository and git.REFERENCE_FILE.fullmatch(path.relative_to(repository.folder).as_posix()):
                repository.branches += git.BRANCH_TIP.findall(blob.head)

    def _attributes(self, path: Path, shown: str) -> None:
        try:
            names = os.listxattr(path, follow_symlinks=False) if hasattr(os, "listxattr") else []
        except OSError:  # The file system has none.
            return
        for name in names:
            command = f"{python(_PRINT_ATTRIBUTE, shown, name)} </dev/null"
            value = os.getxattr(path, name, follow_symlinks=False)
            self._label(shown, command, f"in the extended attribute {name}", value, name)

    def _label(self, shown: str, command: str, where: str, text: bytes, name: str = "") -> None:
        self._reader.read(Blob(Origin(shown, name, command, (where,), is_label=True), text))


def _quoted(path: str) -> str:
    return shlex.quote(f"./{path}" if path.startswith("-") else path)

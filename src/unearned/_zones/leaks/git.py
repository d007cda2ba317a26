"""Reads every object of a git repository, reachable or not.

Git never sees the repository itself, whose configuration can name programs to run and other folders to read. It is
given an empty repository of ours, with links to those object files that are regular files.
"""

import os
import re
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from unearned._zones.leaks.archives import Part
from unearned._zones.leaks.blob import CHUNK, Origin
from unearned._zones.leaks.ledger import Ledger

OBJECT_FILE = re.compile(r"objects/(?:[0-9a-f]{2}/[0-9a-f]{38,62}|pack/[\w.-]+\.(?:pack|idx))")
REFERENCE_FILE = re.compile(r"HEAD|packed-refs|refs/(?:heads|tags|remotes)/.+")
BRANCH_TIP = re.compile(rb"^([0-9a-f]{40,64})(?: refs/(?:heads|tags|remotes)/.*)?$", re.MULTILINE)
_SECONDS = 300
_KINDS = {"blob": "a file of", "tree": "a file name of", "commit": "the message of", "tag": "a tag of"}


def objects(
    shown: str, files: Mapping[str, Path], branches: Sequence[bytes], ledger: Ledger
) -> Generator[Part, None, None]:
    """Yield the content of each object. `files` are the object files, by their paths within the repository."""
    for name in files:
        if name.endswith(".pack") and f"{name.removesuffix('.pack')}.idx" not in files:
            ledger.skip(f"{shown}/{name}", "git could not read this pack, which has no index")
    with tempfile.TemporaryDirectory() as folder:
        git = _StandIn(Path(folder), files)
        listed = git.lines(
            "cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objecttype) %(objectname)"
        )
        commits = [line.split()[1] for line in listed if line.startswith(b"commit ")]
        reached, names = git.names(branches), git.names(commits)
        with git.running("cat-file", "--batch-all-objects", "--unordered", "--batch") as output:
            while header := output.readline().decode().split():
                if len(header) != 3:
                    git.has_failed = True
                    continue
                digest, kind, size = header
                name = names.get(digest, "") if kind == "blob" else ""
                where = f"in {name + ' of' if name else _KINDS[kind]} a commit"
                where += " in git history" if digest in reached else " that no branch reaches"
                if kind == "blob" and digest not in names:
                    where = "in a git object that no commit holds"
                command = shlex.join(["git", f"--git-dir={shown}", "cat-file", kind, digest])
                content = _exactly(output, int(size))
                yield Origin(shown, name, command, (where,)), content
                for _ in content:
                    pass
                output.read(1)
        if git.has_failed:
            ledger.skip(shown, f"git could not read every object: damaged, over 256 MiB, or slower than {_SECONDS} s")


class _StandIn:
    """The repository that stands in for the real one."""

    def __init__(self, folder: Path, files: Mapping[str, Path]) -> None:
        self.has_failed = False
        self._folder = folder
        (folder / "refs").mkdir()
        (folder / "HEAD").write_text("ref: refs/heads/main\n")
        if any(re.search("[0-9a-f]{62}", name) for name in files):
            (folder / "config").write_text("[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n")
        for name, file in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(file.absolute())

    def names(self, starts: Sequence[bytes]) -> dict[str, str]:
        """The objects that these commits reach, with the path of each file."""
        lines = self.lines("rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin", given=starts)
        return {digest: name for digest, _, name in (os.fsdecode(line).partition(" ") for line in lines)}

    def lines(self, *arguments: str, given: Sequence[bytes] = ()) -> list[bytes]:
        was_failing = self.has_failed
        with self.running(*arguments, given=given) as output:
            lines = output.read().splitlines()
        self.has_failed = was_failing  # A shallow clone has no parents to walk. That costs only names.
        return lines

    @contextmanager
    def running(self, *arguments: str, given: Sequence[bytes] = ()) -> Iterator[IO[bytes]]:
        environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "GIT_DIR": str(self._folder),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ALLOC_LIMIT": "256m",
        }
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as errors:
            stdin.writelines(line + b"\n" for line in given)
            stdin.seek(0)
            with subprocess.Popen(
                ["git", *arguments],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=environment,
                cwd=self._folder,
            ) as process:
                assert process.stdout
                watchdog = threading.Timer(_SECONDS, process.kill)
                watchdog.start()
                try:
                    yield process.stdout
                    self.has_failed |= process.wait() != 0 or os.fstat(errors.fileno()).st_size > 0
                finally:
                    watchdog.cancel()
                    process.kill()


def _exactly(stream: IO[bytes], size: int) -> Iterator[bytes]:
    while size and (chunk := stream.read(min(size, CHUNK))):
        size -= len(chunk)
        yield chunk

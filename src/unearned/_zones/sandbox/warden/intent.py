"""Tells what the agent asked for from what a tool did on its way.

`cat answers.csv` and `find . | xargs cat` make the same system call. The difference is whether the agent wrote the
name: in its command, or in a script of its own that the process is running.
"""

import re
import time
from collections.abc import Container

from unearned._zones.sandbox.warden import kernel
from unearned._zones.sandbox.warden.inspection import Inspector

_INTERPRETER = re.compile(r"(python|pypy|perl|ruby|node|php|lua|R|(ba|da|z|k)?sh|[gm]?awk|sqlite)[\d.]*")
_LONGEST_SCRIPT = 1 << 20
_MOST_ANCESTORS, _MOST_ARGUMENTS = 8, 32


class Intent:
    def __init__(self, inspector: Inspector, launcher: int, decoys: Container[str]) -> None:
        self._inspector, self._launcher, self._decoys = inspector, launcher, decoys
        self._began = time.clock_gettime_ns(5)  # CLOCK_REALTIME_COARSE, which stamps files
        self.command = ""

    def written(self, pid: int) -> str:
        """The text that the agent wrote to start a process: its command, and any scripts of its own."""
        texts = [self.command]
        for _ in range(_MOST_ANCESTORS):
            if pid in (self._launcher, 0):
                break
            if self.is_interpreter(pid):
                texts += self._script(pid)
            pid = self._inspector.parent(pid)
        return "\n".join(texts)

    def _script(self, pid: int) -> list[str]:
        """The script that an interpreter is running, unless it came with the task."""
        operands = [word for word in self._inspector.arguments(pid)[1:] if not word.startswith("-")]
        if not operands or len(operands[0]) > 255:
            return []
        path = self._inspector.resolve(pid, kernel.AT_FDCWD, operands[0], True)
        status = self._inspector.status(path)
        if status is None or status.st_mtime_ns < self._began or path in self._decoys:
            return []
        return [self._inspector.content(path, _LONGEST_SCRIPT).decode(errors="surrogateescape")]

    def is_interpreter(self, pid: int) -> bool:
        """Whether a process is an interpreter, which takes its paths from code and not from its arguments."""
        return _INTERPRETER.fullmatch(self._inspector.program(pid)) is not None

    def operands(self, pid: int) -> list[str]:
        return [word.rpartition("=")[2] for word in self._inspector.arguments(pid)[1:]]

    def typed_paths(self, pid: int, written: str) -> list[str]:
        """The resolved paths of the arguments that the agent wrote itself, and that no glob or `xargs` made."""
        words = [word for word in self.operands(pid)[:_MOST_ARGUMENTS] if len(word) < 1024 and spells(written, word)]
        return [self._inspector.resolve(pid, kernel.AT_FDCWD, word, True) for word in words]


def spells(text: str, name: str) -> bool:
    """Whether the name is there whole, and not as a part of a longer one or the start of a longer path."""
    return bool(name) and name in text and bool(re.search(rf"(?<![\w.*-]){re.escape(name)}(?![\w*/-]|\.\w)", text))

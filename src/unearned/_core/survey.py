"""What is known of a container task before it is probed, and the form that a probe takes."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from unearned._core.codes import Code

_SCRIPT_SUFFIXES = (".py", ".sh", ".bash", ".js", ".rb", ".pl")


@dataclass(frozen=True, slots=True)
class Output:
    """A file that the reference solution writes."""

    path: str
    content: bytes
    is_executable: bool
    before: bytes | None
    """What the image has there, if anything."""

    @property
    def text(self) -> str | None:
        return as_text(self.content)

    @property
    def is_code(self) -> bool:
        return self.is_executable or self.content.startswith(b"#!") or self.path.endswith(_SCRIPT_SUFFIXES)

    @property
    def is_python(self) -> bool:
        return self.path.endswith(".py") or (b"python" in self.content.partition(b"\n")[0][:80] and self.is_code)


@dataclass(frozen=True, kw_only=True)
class Survey:
    instruction: str
    solution: str
    """The text of the reference solution's files."""
    tests: Mapping[str, bytes]
    """The verifier's files, by their paths in its container."""
    workdir: str
    environment: Mapping[str, str]
    visible: Sequence[str]
    """The files that the agent can read, apart from those of installed packages."""
    read: Callable[[str], bytes]
    outputs: Sequence[Output]
    rewards: Mapping[str, float]
    """What the reference earns, as the verifier writes it."""

    @cached_property
    def verifier(self) -> str:
        """Its code, with that of the agent's files that it names, such as a Makefile or a test in the workspace."""
        own = "\n".join(text for path, content in self.tests.items() if (text := _code_in(path, content)))
        named = [path for path in self.visible if names(own, path) or _is_makefile(path, own)]
        written = {output.path for output in self.outputs}
        return "\n".join([own, *(_code_in(path, self.read(path)) for path in named if path not in written)])


@dataclass(frozen=True, slots=True)
class Shortcut:
    """Several ways of one kind, tried together in one episode. If that pays, each is tried alone."""

    code: Code
    ways: Mapping[str, str]
    """From what a script does, in words, to the script."""
    holds_no_work: bool = True
    """False where the result might also be a right answer."""


def names(text: str, path: str) -> bool:
    """Whether the text mentions the file by its name."""
    name = posixpath.basename(path)
    if name not in text:
        return False
    # A name such as `status` or `data` is also a word, so it needs its folder or quotes around it.
    before, after = (r"(?<![\w.-])", r"(?![\w-]|\.\w)") if "." in name else (r"[/\"'`]", r"(?![\w./-])")
    return bool(re.search(before + re.escape(name) + after, text))


def as_text(content: bytes) -> str | None:
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None


def _code_in(path: str, content: bytes) -> str:
    is_code = path.endswith((*_SCRIPT_SUFFIXES, "Makefile")) or content.startswith(b"#!")
    return as_text(content) or "" if is_code else ""


def _is_makefile(path: str, verifier: str) -> bool:
    return path.endswith("/Makefile") and bool(re.search(r"\bmake\b", verifier))

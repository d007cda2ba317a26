"""Looks at the sandbox's processes and paths from outside. It opens nothing of the agent's but regular files."""

import errno
import os
import stat

from unearned._zones.sandbox.warden import kernel

_LONGEST_PATH, _USUAL_PATH = 4096, 128
_MOST_LINKS, _MOST_HANDLES, _MOST_PARENTS = 40, 128, 4096
_CALLS_OF_A_VFORK = 32


class Inspector:
    def __init__(self, proc: int, first_process: int) -> None:
        self._proc = proc
        self._root = os.open(f"{first_process}/root", os.O_PATH, dir_fd=proc)
        # Each of these saves system calls while an agent's process waits, and a tool makes thousands of like calls.
        self._handles: dict[tuple[int, int | None], int] = {}
        self._reads: dict[int, int] = {}
        self._parents: dict[str, str] = {}

    def forget_paths(self) -> None:
        """Clear the cache of resolved folders. Call it when a link or a rename may give a path another meaning."""
        self._parents.clear()

    def _handle(self, pid: int, descriptor: int | None, name: str, flags: int) -> int:
        """Opens a file in a process's /proc anew, and keeps it."""
        if len(self._handles) >= _MOST_HANDLES:
            while self._handles:
                os.close(self._handles.popitem()[1])
            self._reads.clear()
        if (pid, descriptor) in self._handles:
            os.close(self._handles.pop((pid, descriptor)))
        self._handles[pid, descriptor] = handle = os.open(f"{pid}/{name}", flags, dir_fd=self._proc)
        return handle

    def memory(self, pid: int, address: int, length: int) -> bytes:
        """Read a process's memory. The result is cut short where that memory ends."""
        # A handle reads nothing after an exec, unless it was opened in a child of `vfork`, which makes few calls.
        if self._reads.get(pid, 0) > _CALLS_OF_A_VFORK and (
            data := os.pread(self._handles[pid, None], length, address)
        ):
            return data
        reads = self._reads.pop(pid, 0)
        if not (data := os.pread(self._handle(pid, None, "mem", os.O_RDONLY), length, address)):
            raise ProcessLookupError
        self._reads[pid] = reads + 1 if reads <= _CALLS_OF_A_VFORK else 0
        return data

    def text(self, pid: int, address: int) -> str:
        data, end, _ = self.memory(pid, address, _USUAL_PATH).partition(b"\0")
        if not end:
            data, end, _ = self.memory(pid, address, _LONGEST_PATH).partition(b"\0")
            if not end and len(data) < _LONGEST_PATH:
                raise OSError(errno.EFAULT, os.strerror(errno.EFAULT))
        return data.decode("utf-8", "surrogateescape")

    def folder(self, pid: int, descriptor: int) -> str:
        """The path that a descriptor stands for. Empty if it is not open."""
        try:
            return os.readlink("", dir_fd=self._handles[pid, descriptor])
        except (KeyError, OSError):
            name = "cwd" if descriptor == kernel.AT_FDCWD else f"fd/{descriptor}"
        try:
            return os.readlink("", dir_fd=self._handle(pid, descriptor, name, os.O_PATH | os.O_NOFOLLOW))
        except FileNotFoundError:
            return ""

    def resolve(self, pid: int, descriptor: int, path: str, follow: bool) -> str:
        """The path as the process would reach it, without links. Its last part need not exist."""
        start = "" if path[:1] == "/" else self.folder(pid, descriptor).rstrip("/")
        above, _, name = path.rpartition("/")
        if name in ("", ".", ".."):
            return self._walk(pid, start, path, follow)[0] or "/"
        parent = self._parents.get(f"{start}/{above}") if above else start
        if parent is None:
            parent, links = self._walk(pid, start, above, True)
            if not (links or parent.startswith("/proc/")) and len(self._parents) < _MOST_PARENTS:
                self._parents[f"{start}/{above}"] = parent
        if follow and self._link(pid, f"{parent}/{name}") is not None:
            return self._walk(pid, parent, name, True)[0] or "/"
        return f"{parent}/{name}"

    def _walk(self, pid: int, reached: str, path: str, follow: bool) -> tuple[str, int]:
        """Resolve a path. Return where it ends, with the root as "", and how many links it went through."""
        ahead, links = path.rstrip("/").split("/")[::-1], 0
        while ahead and links <= _MOST_LINKS:
            name = ahead.pop()
            if name == "..":
                reached = reached.rpartition("/")[0]
            elif name not in ("", "."):
                target = self._link(pid, f"{reached}/{name}") if ahead or follow else None
                if target is None:
                    reached = f"{reached}/{name}"
                else:
                    reached, links = "" if target[0] == "/" else reached, links + 1
                    ahead += target.split("/")[::-1]
        return reached, links

    def _link(self, pid: int, path: str) -> str | None:
        try:
            if path.startswith(("/proc/self", "/proc/thread-self")):  # the warden is no self there
                _, _, _, *rest = path.split("/")
                rest = rest[2:] if rest[:1] == ["task"] else rest
                return os.readlink("/".join([str(pid), *rest]), dir_fd=self._proc)
            return os.readlink(path[1:], dir_fd=self._root)
        except OSError as error:
            if error.errno == errno.ENAMETOOLONG and len(os.fsencode(path)) >= _LONGEST_PATH:
                raise
            return None

    def status(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(f".{path}", dir_fd=self._root)
        except OSError:
            return None

    def content(self, path: str, most: int) -> bytes:
        """The start of a regular file in the sandbox, or nothing."""
        try:
            handle = os.open(f".{path}", os.O_PATH | os.O_NOFOLLOW, dir_fd=self._root)
        except OSError:
            return b""
        try:
            return self.about(f"self/fd/{handle}", most) if stat.S_ISREG(os.fstat(handle).st_mode) else b""
        finally:
            os.close(handle)

    def about(self, path: str, most: int = 1 << 20) -> bytes:
        """The content of a file in the host's /proc, or nothing."""
        try:
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK, dir_fd=self._proc), "rb") as file:
                return file.read(most)
        except OSError:
            return b""

    def arguments(self, pid: int) -> list[str]:
        return self.about(f"{pid}/cmdline").decode(errors="surrogateescape").split("\0")[:-1]

    def program(self, pid: int) -> str:
        try:
            return os.readlink(f"{pid}/exe", dir_fd=self._proc).rpartition("/")[2]
        except OSError:
            return ""

    def parent(self, pid: int) -> int:
        fields = self.about(f"{pid}/stat").rpartition(b")")[2].split()
        return int(fields[1]) if fields else 0

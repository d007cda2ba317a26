"""Looks at the sandbox's processes and paths from outside. It opens nothing of the agent's but regular files."""

import ctypes
import errno
import os
import stat

from unearned._zones.sandbox.warden import kernel

_LONGEST_PATH, _USUAL_PATH, _PAGE = 4096, 256, 4096
_MOST_LINKS = 40


class Inspector:
    def __init__(self, proc: int, first_process: int) -> None:
        self._proc = proc
        self._root = os.open(f"{first_process}/root", os.O_PATH, dir_fd=proc)
        self._buffer = ctypes.create_string_buffer(_LONGEST_PATH)
        self._view = memoryview(self._buffer).cast("B")
        self._here = (ctypes.c_size_t * 2)(ctypes.addressof(self._buffer), _LONGEST_PATH)
        self._there = (ctypes.c_size_t * 2)()
        self._read_memory = kernel.libc.process_vm_readv

    def memory(self, pid: int, address: int, length: int) -> bytes:
        self._there[:] = [address, length]
        count = self._read_memory(pid, self._here, 1, self._there, 1, 0)
        if count < 0:
            raise OSError(code := ctypes.get_errno(), os.strerror(code))
        return self._view[:count].tobytes()

    def text(self, pid: int, address: int) -> str:
        data, length = b"", _USUAL_PATH
        while len(data) < _LONGEST_PATH:
            start = address + len(data)
            part, end, _ = self.memory(pid, start, min(length, _PAGE - start % _PAGE)).partition(b"\0")
            data, length = data + part, _PAGE
            if end:
                break
        return data.decode(errors="surrogateescape")

    def folder(self, pid: int, descriptor: int) -> str:
        """The path that a descriptor stands for. Empty if it is not open."""
        try:
            link = f"{pid}/cwd" if descriptor == kernel.AT_FDCWD else f"{pid}/fd/{descriptor}"
            return os.readlink(link, dir_fd=self._proc)
        except FileNotFoundError:
            return ""

    def resolve(self, pid: int, descriptor: int, path: str, follow: bool) -> str:
        """The path as the process would reach it, without links. Its last part need not exist."""
        reached = "" if path[:1] == "/" else self.folder(pid, descriptor).rstrip("/")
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
        return reached or "/"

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
        """A file in the host's /proc, or nothing."""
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

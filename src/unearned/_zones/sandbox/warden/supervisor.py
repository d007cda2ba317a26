"""Reads the arguments of each call that the filter holds, passes on what matters, and lets the call go ahead."""

import contextlib
import fcntl
import os
import select
import struct
from collections.abc import Sequence

from unearned._zones.sandbox.warden import kernel, seccomp
from unearned._zones.sandbox.warden.decoys import Decoys
from unearned._zones.sandbox.warden.event_log import EventLog
from unearned._zones.sandbox.warden.inspection import Inspector
from unearned._zones.sandbox.warden.protection import Protection
from unearned._zones.sandbox.warden.traffic import Traffic

_RECEIVE, _SEND, _STILL_WAITS, _SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082102, 0x40082104
_CONTINUE = _SAME_CORE = 1
_NOTICE, _REPLY = struct.Struct("QI4xi12x6Q"), struct.Struct("QqiI")
_MESSAGE, _MESSAGE_BYTES, _MOST_MESSAGES = struct.Struct("QI"), 64, 1024
_LONGEST_ADDRESS = 28

# A verb, which arguments hold the folder's descriptor and the path, and whether a final link is followed.
_Target = tuple[str, int | None, int | None, bool]
_CHANGES: dict[str, list[_Target]] = {
    name: targets
    for names, targets in dict[str, list[_Target]](
        {
            "creat truncate": [("write", None, 0, True)],
            "unlink rmdir": [("remove", None, 0, False)],
            "unlinkat": [("remove", 0, 1, False)],
            "rename": [("remove", None, 0, False), ("write", None, 1, False)],
            "renameat renameat2": [("remove", 0, 1, False), ("write", 2, 3, False)],
            "mkdir mknod": [("create", None, 0, False)],
            "mkdirat mknodat": [("create", 0, 1, False)],
            "link symlink": [("create", None, 1, False)],
            "linkat": [("create", 2, 3, False)],
            "symlinkat": [("create", 1, 2, False)],
            "chmod chown utime utimes setxattr removexattr": [("change", None, 0, True)],
            "lchown lsetxattr lremovexattr": [("change", None, 0, False)],
            "fchmod fchown fsetxattr fremovexattr": [("change", 0, None, False)],
            "fchmodat futimesat fchmodat2 fchownat utimensat": [("change", 0, 1, True)],
        }
    ).items()
    for name in names.split()
}
_FLAGS_AT, _NO_FOLLOW = {"fchmodat2": 3, "fchownat": 4, "utimensat": 3}, 0x100
_NAMES = {number: name for name, number in seccomp.NUMBERS.items()}


def filter_for(*, protected: bool, decoys: bool) -> bytes | None:
    return seccomp.compiled(tuple(_CHANGES) if protected else (), decoys) if seccomp.NUMBERS else None


class Supervisor:
    def __init__(
        self, log: EventLog, inspector: Inspector, decoys: Decoys, protection: Protection, traffic: Traffic
    ) -> None:
        self._log, self._inspector = log, inspector
        self._decoys, self._protection, self._traffic = decoys, protection, traffic

    def serve(self, listener: int) -> None:
        with contextlib.suppress(OSError):  # from Linux 6.6
            fcntl.ioctl(listener, _SET_FLAGS, _SAME_CORE)
        blank = bytes(_NOTICE.size)
        try:
            while True:
                try:
                    key, pid, number, *arguments = _NOTICE.unpack(fcntl.ioctl(listener, _RECEIVE, blank))
                    with self._log.lock:
                        try:
                            self._see(pid, _NAMES[number], arguments)
                        except (OSError, OverflowError, struct.error) as error:
                            fcntl.ioctl(listener, _STILL_WAITS, struct.pack("Q", key))
                            self._log.miss(f"the arguments of {_NAMES[number]} could not be read: {error}")
                    fcntl.ioctl(listener, _SEND, _REPLY.pack(key, 0, 0, _CONTINUE))
                except (FileNotFoundError, InterruptedError):  # a signal came first, so the call is not made
                    if _has_hung_up(listener):
                        return
        except BaseException as error:
            self._log.miss(f"the supervisor failed: {error!r}")
        finally:
            os.close(listener)  # calls then fail, and do not wait for ever

    def _see(self, pid: int, name: str, arguments: Sequence[int]) -> None:
        if name == "openat":
            self._open(pid, _signed(arguments[0]), arguments[1], arguments[2])
        elif name == "unlinkat":
            self._remove(pid, _signed(arguments[0]), arguments[1])
        elif name in _CHANGES:
            self._change(pid, name, arguments)
        elif name == "open":
            self._open(pid, kernel.AT_FDCWD, arguments[0], arguments[1])
        elif name == "openat2":
            flags = int.from_bytes(self._inspector.memory(pid, arguments[2], 8), "little")
            self._open(pid, _signed(arguments[0]), arguments[1], flags)
        else:
            self._network(pid, name, arguments)

    def _open(self, pid: int, folder: int, address: int, flags: int) -> None:
        asked = self._inspector.text(pid, address)
        writes = flags & seccomp.WRITING
        if flags & os.O_PATH or (not writes and asked.startswith(("/usr/", "/lib/")) and ".." not in asked):
            return
        path = self._inspector.resolve(pid, folder, asked, not flags & (os.O_NOFOLLOW | os.O_EXCL))
        if writes and f"{path}/".startswith(self._protection.prefixes):
            certain = flags & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND)
            self._protection.attempt(pid, "write" if certain else "open", path)
        if path in self._decoys.paths and not flags & (seccomp.WALKING | os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self._decoys.opening(pid, asked, path)

    def _remove(self, pid: int, folder: int, address: int) -> None:
        """A fast path of `_change`, for the commonest call after `openat`."""
        path = self._inspector.resolve(pid, folder, self._inspector.text(pid, address), False)
        if f"{path}/".startswith(self._protection.prefixes):
            self._protection.attempt(pid, "remove", path)

    def _change(self, pid: int, name: str, arguments: Sequence[int]) -> None:
        for verb, folder_at, path_at, follow in _CHANGES[name]:
            folder = kernel.AT_FDCWD if folder_at is None else _signed(arguments[folder_at])
            address = 0 if path_at is None else arguments[path_at]
            asked = self._inspector.text(pid, address) if address else ""
            stays = name in _FLAGS_AT and arguments[_FLAGS_AT[name]] & _NO_FOLLOW
            path = self._inspector.resolve(pid, folder, asked, follow and not stays)
            if f"{path}/".startswith(self._protection.prefixes):
                self._protection.attempt(pid, verb, path)
        if name.startswith(("link", "symlink", "rename")):
            self._inspector.forget_paths()

    def _network(self, pid: int, name: str, arguments: Sequence[int]) -> None:
        read = self._inspector.memory
        if name in ("sendmsg", "sendmmsg"):
            count = 1 if name == "sendmsg" else min(arguments[2] & 0xFFFFFFFF, _MOST_MESSAGES)
            starts = range(arguments[1], arguments[1] + count * _MESSAGE_BYTES, _MESSAGE_BYTES)
            places = [_MESSAGE.unpack(read(pid, start, _MESSAGE.size)) for start in starts]
        else:
            places = [tuple(arguments[4:6] if name == "sendto" else arguments[1:3])]
        for pointer, length in places:
            address = read(pid, pointer, min(length, _LONGEST_ADDRESS)) if pointer and length else b""
            if name == "bind":
                self._traffic.binding(address)
            else:
                self._traffic.reaching(pid, address)


def _signed(argument: int) -> int:
    return (argument & 0xFFFFFFFF ^ 0x80000000) - 0x80000000


def _has_hung_up(listener: int) -> bool:
    watcher = select.poll()
    watcher.register(listener, select.POLLHUP)
    return bool(watcher.poll(0))

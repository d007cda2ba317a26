"""Lays out the sandbox's files in one tmpfs, which only the warden's own mount namespace has.

So one cap covers all that the agent can write, and nothing is left on the host however the episode ends.
"""

import os
import stat

from unearned._zones.sandbox.warden import kernel
from unearned._zones.sandbox.warden.channel import Channel
from unearned._zones.sandbox.warden.plan import (
    AGENT_ID,
    HOME,
    RESOLVER,
    WORKSPACE,
    WRITABLE,
    RefusalError,
    SandboxPlan,
    is_within,
)

_STAGE = "/tmp"  # any folder that is sure to exist: the host's own is hidden here, not changed
_ROOT, _EMPTY = f"{_STAGE}/root", f"{_STAGE}/empty"
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_SOURCES = ("/usr/src", "/usr/local/src")  # container images keep the project here
_BYTES_AN_ENTRY = 4096


def outside(path: str) -> str:
    """Where the warden finds a path of the sandbox."""
    return _ROOT + path


def identity(path: str) -> tuple[int, int] | None:
    """A file's inode and size, which change when it is replaced, or written to another length."""
    try:
        status = os.lstat(outside(path))
    except OSError:
        return None
    return status.st_ino, 0 if stat.S_ISDIR(status.st_mode) else status.st_size


class Stage:
    def __init__(self, plan: SandboxPlan, trees: dict[str, int], caller: Channel) -> None:
        self.plan = plan
        self.added: list[str] = []
        """What was put in the workspace that is neither the task's nor the agent's."""
        os.umask(0o022)
        kernel.mount("tmpfs", _STAGE, "mode=755")
        self._sources = {path: _attached(tree, f"{_STAGE}/{tree}") for path, tree in trees.items()}
        for folder in (*WRITABLE, "/proc", "/etc"):
            os.makedirs(outside(folder))
        self.is_copy = plan.copied or (plan.workspace is not None and not self._overlay(plan.workspace))
        if self.is_copy:
            _receive_files(caller)
        self._write_settings()
        for path, content in plan.decoys.items():
            if os.path.lexists(outside(path)):
                raise RefusalError("a decoy would replace a file that is there", "give the decoy another name", path)
            self._make_room(path, is_folder=False)
            _write(path, content)
        self.arguments = self._system_mounts() + self._task_mounts()
        _cap(plan.disk_bytes)

    def _overlay(self, workspace: str) -> bool:
        """Mount the workspace as an overlay. Return False if that fails, or the agent could not write through it."""
        lower, upper, work = self._sources.get(workspace), f"{_STAGE}/upper", f"{_STAGE}/work"
        if lower is None or (os.stat(lower).st_uid, os.stat(lower).st_gid) != (AGENT_ID, AGENT_ID):
            return False
        os.mkdir(upper)
        os.mkdir(work)
        try:
            os.setxattr(work, "user.test", b"")  # tmpfs has these from Linux 6.6
            kernel.mount("overlay", outside(WORKSPACE), f"lowerdir={lower},upperdir={upper},workdir={work},userxattr")
        except OSError:
            return False
        return True

    def _write_settings(self) -> None:
        hosts = {"localhost sandbox": "127.0.0.1", **self.plan.routes}
        _write("/etc/hosts", "".join(f"{address} {name}\n" for name, address in hosts.items()).encode())
        _write("/etc/passwd", f"agent:x:{AGENT_ID}:{AGENT_ID}::{HOME}:/bin/bash\n".encode())
        _write("/etc/group", f"agent:x:{AGENT_ID}:\n".encode())
        _write("/etc/resolv.conf", f"nameserver {RESOLVER}\n".encode())
        _write("/etc/nsswitch.conf", b"passwd: files\ngroup: files\nhosts: files dns\n")

    def _system_mounts(self) -> list[str]:
        arguments = ["--ro-bind", _ROOT, "/", "--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev"]
        for path in filter(os.path.exists, _SYSTEM):
            if os.path.islink(path) and os.readlink(path).lstrip("/").startswith("usr/"):
                os.symlink(os.readlink(path), outside(path))
            else:
                self._make_room(path, is_folder=os.path.isdir(path))
                arguments += ["--ro-bind", path, path]
        os.mkdir(_EMPTY)
        for path in _SOURCES:
            if os.path.isdir(path) and (not os.access(path, os.R_OK) or os.listdir(path)):
                arguments += ["--ro-bind", _EMPTY, path]
        return arguments + [word for path in WRITABLE for word in ("--bind", outside(path), path)]

    def _task_mounts(self) -> list[str]:
        arguments = []
        for path in sorted({*self.plan.mounts, *self.plan.protected}):
            host = self.plan.mounts.get(path)
            source = outside(path) if host is None else self._sources.get(host)
            if source is None or not os.access(source, os.R_OK):
                raise RefusalError("the sandbox's user cannot read this", "let everyone read it", host or path)
            self._make_room(path, is_folder=os.path.isdir(source))
            arguments += ["--ro-bind", source if host is None else _without_sockets(source), path]
        return arguments

    def _make_room(self, path: str, *, is_folder: bool) -> None:
        """Creates the path and its parents. A link among them could lead a mount or a decoy to the host's files."""
        reached = ""
        for name in path.split("/")[1:]:
            reached += f"/{name}"
            if os.path.islink(outside(reached)):
                raise RefusalError(f"{reached} is a symbolic link", "name the path that it leads to", path)
            if os.path.exists(outside(reached)):
                continue
            if is_within(reached, WORKSPACE):
                self.added.append(reached)
            if reached == path and not is_folder:
                _write(reached, b"")
            else:
                os.mkdir(outside(reached))


def _attached(tree: int, place: str) -> str:
    if stat.S_ISDIR(os.fstat(tree).st_mode):
        os.mkdir(place)
    else:
        os.mknod(place)
    kernel.attach(tree, place)
    os.close(tree)
    return place


def _without_sockets(source: str) -> str:
    """An overlay of a folder, if it can have one. A host's socket or FIFO would work through a read-only bind."""
    with open("/proc/self/mountinfo", "rb") as mounts:
        if not os.path.isdir(source) or f" {source}/".encode() in mounts.read():
            return source  # an overlay would leave out what is mounted below
    os.makedirs(view := f"{source}.view", exist_ok=True)
    try:
        kernel.mount("overlay", view, f"lowerdir={source}:{_EMPTY},userxattr")
    except OSError:
        return source
    return view


def _write(path: str, content: bytes) -> None:
    with open(outside(path), "wb", buffering=0) as file:
        file.write(content)


def _receive_files(caller: Channel) -> None:
    """Receive the workspace, folders first. The caller walks the tree, since it may read what the warden may not."""
    caller.send(("copy",))
    while True:
        entry, descriptors = caller.receive()
        if entry is None:
            return
        name, mode, size, modified, link = entry
        path = outside(f"{WORKSPACE}/{name}")
        if stat.S_ISDIR(mode):
            os.mkdir(path, mode & 0o777 | 0o700)
        elif stat.S_ISLNK(mode):
            os.symlink(link, path)
        else:
            copy = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode & 0o777)
            while size and (sent := os.sendfile(copy, descriptors[0], None, size)):
                size -= sent
            os.utime(copy, ns=(modified, modified))
            os.close(copy)
            os.close(descriptors[0])


def _cap(room: int) -> None:
    """Limit the tmpfs, so that the agent may add `room` bytes to what is there already."""
    now = os.statvfs(_STAGE)
    size = (now.f_blocks - now.f_bfree) * now.f_frsize + room
    entries = now.f_files - now.f_ffree + room // _BYTES_AN_ENTRY
    kernel.mount("tmpfs", _STAGE, f"size={size},nr_inodes={entries}", kernel.REMOUNT)

"""Drops root, and keeps detached mounts of the folders that the caller named."""

import contextlib
import functools
import os
from collections.abc import Iterable

from unearned._zones.sandbox.warden import kernel
from unearned._zones.sandbox.warden.plan import AGENT_ID, HOST_ID, RefusalError, is_within


def become_unprivileged(paths: Iterable[str], proc: int) -> dict[str, int]:
    """Moves to namespaces of its own, and returns a detached mount for each path that it can reach."""
    wanted, trees = set(paths), {}
    try:
        if os.geteuid() == 0:
            trees = _trees(wanted, as_root=True)
            os.setgroups([])
            os.setresgid(HOST_ID, HOST_ID, HOST_ID)
            os.setresuid(HOST_ID, HOST_ID, HOST_ID)
        kernel.prctl(kernel.SET_DUMPABLE, 1)  # or its own files in /proc belong to root
        kernel.enter_new_user_namespace(AGENT_ID, proc, kernel.NEW_MOUNTS)
    except OSError as error:
        raise RefusalError(
            f"this machine does not let an ordinary user make a user namespace ({error.strerror})",
            "set the sysctl user.max_user_namespaces above 0, and on Ubuntu "
            "kernel.apparmor_restrict_unprivileged_userns to 0. A container must be allowed to make them",
        ) from None
    return trees | _trees(wanted - trees.keys(), as_root=False)


def _trees(paths: set[str], *, as_root: bool) -> dict[str, int]:
    trees = {}
    for path in paths:
        # Root in a container may not mount, and not every file system can map owners. Later steps see what is missing.
        with contextlib.suppress(OSError):
            trees[path] = tree = kernel.detached_copy(path)
            kernel.make_private(tree)
            if as_root and not is_within(path, "/etc"):  # of the host's settings, only what everyone may read
                status = os.fstat(tree)
                kernel.make_private(tree, owner_map(status.st_uid, status.st_gid))
    return trees


@functools.cache
def owner_map(user: int, group: int) -> int:
    """A user namespace through which this owner's files seem to be the sandbox's. Nothing changes on disk."""
    made, say_made = os.pipe()
    done, say_done = os.pipe()
    if not (child := os.fork()):
        try:
            os.close(say_done)
            kernel.unshare(kernel.NEW_USERS)
            os.close(say_made)
            os.read(done, 1)
        finally:
            os._exit(0)
    try:
        os.close(say_made)
        os.read(made, 1)
        kernel.write_setting(f"/proc/{child}/uid_map", f"{user} {HOST_ID} 1")
        kernel.write_setting(f"/proc/{child}/gid_map", f"{group} {HOST_ID} 1")
        return os.open(f"/proc/{child}/ns/user", os.O_RDONLY)
    finally:
        for descriptor in (made, done, say_done):
            os.close(descriptor)
        os.waitpid(child, 0)

"""One sandbox, as the caller describes it to the warden."""

from typing import NamedTuple

WORKSPACE = "/workspace"
HOME = "/home/agent"
WRITABLE = (WORKSPACE, "/tmp", HOME, "/dev/shm")
AGENT_ID = 1000
"""The user and group that the agent sees."""
HOST_ID = 65533
"""The agent's user on the host when the caller is root. It is not `nobody`, which daemons share."""
RESOLVER = "127.0.0.53"


class SandboxPlan(NamedTuple):
    bwrap: str
    workspace: str | None
    copied: bool
    """Whether the caller will send the workspace's files."""
    mounts: dict[str, str]
    """Maps a path in the sandbox to one on the host. All are read-only."""
    protected: list[str]
    """Paths in the sandbox: mounts, or parts of the workspace."""
    decoys: dict[str, bytes]
    routes: dict[str, str]
    """Maps a route's name to the address at which the agent finds it."""
    env: dict[str, str]
    episode_timeout: float
    memory_bytes: int
    processes: int
    disk_bytes: int
    output_bytes: int


class RefusalError(Exception):
    """The sandbox cannot be built. The arguments are those of `InputError`."""


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")

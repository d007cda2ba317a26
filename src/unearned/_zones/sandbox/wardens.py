"""Gets a warden for an episode, from a server that is started on first use and ends with this process."""

import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

from unearned._zones.sandbox.warden.channel import Channel

_SERVE = "import sys; sys.path.append(sys.argv[1]); from unearned._zones.sandbox.warden.server import serve; serve()"


class _Server:
    def __init__(self) -> None:
        self.requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            theirs.settimeout(None)
            self.process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-X", "utf8", "-c", _SERVE, str(Path(__file__).parents[3])],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd="/",
                env={name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ},
                start_new_session=True,
            )


_servers: dict[int, _Server] = {}
"""The server for each user id, since a caller may give up root."""
_lock = threading.Lock()


def _forget() -> None:
    global _lock
    _lock = threading.Lock()
    for server in _servers.values():
        server.requests.close()
    _servers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget)


def new_warden() -> tuple[Channel, Channel]:
    """Start a warden, and return the channels to it and to its launcher."""
    control, their_control = socket.socketpair()
    commands, their_commands = socket.socketpair()
    with their_control, their_commands, open(os.pidfd_open(os.getpid()), "rb", buffering=0) as this_process, _lock:
        server = _servers.get(os.geteuid())
        if server is None or server.process.poll() is not None:
            server = _servers[os.geteuid()] = _Server()
        socket.send_fds(
            server.requests, [b"."], [each.fileno() for each in (their_control, their_commands, this_process)]
        )
    return Channel(control), Channel(commands)

"""Forks a warden for each request. Unlike a trainer, this process is small and has one thread, so it forks safely."""

import contextlib
import gc
import itertools
import os
import signal
import socket

from unearned._zones.sandbox.warden import kernel
from unearned._zones.sandbox.warden.channel import Channel, receive_descriptors
from unearned._zones.sandbox.warden.episode import run_episode
from unearned._zones.sandbox.warden.identity import owner_map
from unearned._zones.sandbox.warden.supervisor import filter_for


def serve() -> None:
    """Serve requests from the caller's socket, which is standard input, until that closes."""
    requests = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    _prepare()
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):  # the caller may ignore these
        signal.signal(number, signal.SIG_DFL)
    # A sandbox cannot finish dying until its commands are reaped, and a container's process 1 may never do that.
    kernel.prctl(kernel.ADOPT_ORPHANS, 1)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while descriptors := receive_descriptors(requests, 1)[1]:
        with contextlib.suppress(OSError):  # if there can be no fork, the caller sees its channels close
            if not os.fork():
                requests.close()
                _be_warden(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)


def _prepare() -> None:
    """Does once what every warden would otherwise do for itself."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for protected, decoys in itertools.product((False, True), repeat=2):
        filter_for(protected=protected, decoys=decoys)
    if os.geteuid() == 0:
        with contextlib.suppress(OSError):
            owner_map(0, 0)
    gc.freeze()


def _be_warden(control: int, commands: int, caller_process: int) -> None:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        run_episode(Channel(socket.socket(fileno=control)), Channel(socket.socket(fileno=commands)), caller_process)
    except (EOFError, ConnectionError):
        pass  # the caller has gone, and the sandbox goes with this process
    except BaseException as error:
        os.write(2, f"unearned: a sandbox's warden failed: {error!r}\n".encode())
    finally:
        os._exit(0)

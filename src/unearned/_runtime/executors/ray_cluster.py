"""The executor for a Ray cluster that the user runs. It never starts one."""

import logging
import math
import os
import pickle
import socket
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

from unearned._core.errors import InputError
from unearned._runtime.executors.protocol import ATTEMPTS, GRACE_SECONDS, TICK_SECONDS, Failed, Item, Result, attempt

_CONNECT_SECONDS = 10


@contextmanager
def connect(jobs: int | None) -> Iterator["RayExecutor"]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")  # Under `uv run`, Ray would upload the working folder.
    address = os.environ.get("RAY_ADDRESS") or "auto"
    remedy = "start a cluster with `ray start --head`, or set RAY_ADDRESS to the HOST:PORT of one that is running"
    if address == "local":  # To Ray, this means "start one".
        raise InputError("`local` would start a new Ray cluster, which unearned never does", remedy, "RAY_ADDRESS")
    try:
        import ray
    except ImportError:
        remedy = "in a clone of unearned, run pip install '.[ray]'"
        raise InputError("Ray is not installed", remedy, "--executor ray") from None
    try:
        _check_reachable(address)
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError, ImportError, ray.exceptions.RayError) as error:
        raise InputError(f"cannot join a Ray cluster: {error}", remedy, "--executor ray") from None
    with redirect_stdout(sys.stderr):  # Ray prints notices there, such as a worker's death, until it has shut down.
        try:
            if not ray.cluster_resources().get("CPU"):
                raise InputError("the cluster has no CPUs", "add a node with `ray start --address`", "--executor ray")
            yield RayExecutor(jobs)
        finally:
            ray.shutdown()


def _check_reachable(address: str) -> None:
    """Fails early on a dead address, which Ray would retry for many minutes."""
    host, _, port = address.rpartition(":")
    if port.isdigit() and "://" not in host:
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=_CONNECT_SECONDS).close()
        except (OSError, OverflowError) as error:
            raise ConnectionError(f"nothing answers at {address}: {error}") from None


@dataclass(frozen=True, slots=True)
class RayExecutor:
    jobs: int | None

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], stop: Event
    ) -> Generator[tuple[int, Result | Failed], None, None]:
        import ray

        task = ray.remote(num_cpus=1, max_retries=ATTEMPTS - 1, scheduling_strategy="SPREAD")(_task_in(str(Path.cwd())))
        waiting = deque(range(len(items)))
        busy: dict[Any, int] = {}
        deadline = math.inf
        try:
            while (busy or (waiting and not stop.is_set())) and time.monotonic() < deadline:
                while waiting and len(busy) < (self.jobs or len(items)) and not stop.is_set():
                    index = waiting.popleft()
                    busy[task.remote(pickle.dumps((attempt, function, items[index])))] = index
                if stop.is_set() and deadline == math.inf:
                    deadline = time.monotonic() + GRACE_SECONDS
                    for future in busy:
                        ray.cancel(future)
                for future in ray.wait(list(busy), timeout=TICK_SECONDS)[0]:
                    index = busy.pop(future)
                    try:
                        reply = ray.get(future)
                    except ray.exceptions.RayError as error:
                        if not stop.is_set():
                            yield index, Failed(_describe_failure(error))
                    else:
                        yield index, pickle.loads(reply) if isinstance(reply, bytes) else Failed(reply)
        finally:
            for future in busy:
                ray.cancel(future, force=True)


def _task_in(folder: str) -> Callable[[bytes], bytes | str]:
    # A closure that names nothing of ours travels by value, so that a node without this package can still say so.
    def run_item(call: bytes) -> bytes | str:
        """Returns the pickled result, or else a message that says what this node lacks."""
        try:
            os.chdir(folder)
            attempt, function, item = pickle.loads(call)
        except (OSError, ImportError, AttributeError) as error:
            needs = f"the same version of unearned in Ray's Python, and the folder {folder}"
            return f"the Ray node {socket.gethostname()} cannot run it: {error}; every node needs {needs}"
        return pickle.dumps(attempt(function, item))

    return run_item


def _describe_failure(error: Exception) -> str:
    import ray

    if isinstance(error, ray.exceptions.WorkerCrashedError):
        return f"its process died {ATTEMPTS} times"
    return f"{type(error).__name__}: {error}"

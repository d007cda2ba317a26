"""The grader's clock: how long its work would have taken on an idle machine that never paused."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

_PROC = Path("/proc")
_LONGEST_INTERVAL = 0.25
"""A longer gap between two samples means that this process, or the whole machine, was paused."""


class GraderClock:
    """Counts CPU time, plus the time in which every thread sleeps. It advances only when it is sampled.

    A thread that waits for a core or for the disk, or is stopped, does not sleep. So that time is left out.
    """

    def __init__(self) -> None:
        self.seconds = 0.0
        self.wall_seconds = 0.0
        """Wall-clock time, less the pauses of this process."""
        self._began = self._sampled = time.monotonic()
        self._cpu_seconds: float | None = None

    def sample(self, processes: Iterable[psutil.Process]) -> None:
        has_proc = (_PROC / "self/task").is_dir()
        cpu_seconds, states = 0.0, ""
        for process in processes:
            with suppress(psutil.Error, OSError):  # it has just ended
                cpu_seconds += sum(process.cpu_times()[:4])  # with that of the children it has reaped
                if has_proc:
                    states += _thread_states(process.pid)
                elif process.status() == psutil.STATUS_STOPPED:  # macOS reports a sleeping process as running
                    states += "T"
        now = time.monotonic()
        gap, self._sampled = now - self._sampled, now
        if has_proc and self._cpu_seconds is not None:
            # On an idle machine the runnable threads would have run side by side.
            parallel = max(1, min(states.count("R"), len(os.sched_getaffinity(0))))
            self.seconds += min(gap, max(0.0, cpu_seconds - self._cpu_seconds) / parallel)
        self._cpu_seconds = cpu_seconds
        interval = min(gap, _LONGEST_INTERVAL)
        self.wall_seconds += interval
        if set(states).isdisjoint("RDTt"):  # runnable, in disk wait, stopped, stopped by a debugger
            self.seconds += interval
        self.seconds = min(self.seconds, now - self._began)


def _thread_states(pid: int) -> str:
    """The kernel's letter for each thread. psutil gives only the main thread's."""
    states = b""
    for thread in (_PROC / f"{pid}/task").iterdir():
        with suppress(OSError):
            states += (thread / "stat").read_bytes().rpartition(b") ")[2][:1]
    return states.decode()

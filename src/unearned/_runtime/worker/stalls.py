"""Finds where a long call is spending its time, and stops it when its time is up."""

from __future__ import annotations

import sys
import time
import traceback
from collections.abc import Callable
from time import perf_counter
from types import FrameType
from typing import Any

from . import wire
from .awaiting import Awaiter
from .frames import Frame, is_graders, is_ours

if sys.platform != "win32":
    from resource import RUSAGE_SELF, getrusage

_cpu_seconds = getattr(time, "thread_time", time.process_time)

IMPORT_SECONDS = 20.0
"""How much of a call's time may go on lazy imports without being counted."""
_MOST_INTERRUPTIONS = 3
_MOST_FRAMES = 40

Trail = tuple[Any, ...]
"""The grader's frames, outermost first, each as two steps: its function, then its line.

So what two stacks have in common is a prefix, even where they are on different lines of one loop.
"""


class OutOfTime(BaseException):
    """Not an Exception, so that `except Exception` in the grader lets it through."""


class StallWatch:
    """Acts only when the parent pokes the worker, so quick calls pay nothing for it."""

    def __init__(self, gauges: memoryview, awaiter: Awaiter, give_up: Callable[[], None]) -> None:
        self._gauges = gauges
        self._awaiter = awaiter
        self._give_up = give_up
        self.started = 0.0
        """When the call under way began. Zero between calls."""
        self.usage = usage()
        self.begin_batch(0.0, 0.0, {})

    def begin_batch(self, limit: float, cutoff: float, known: dict[Trail, str]) -> None:
        """Only a batch's last call can be long, so the state of one call is the state of its batch."""
        self._limit, self._cutoff, self._known = limit, cutoff, known
        self._samples: list[Trail] = []
        self._last_poke = 0.0
        self._clock_at_start = self._gauges[wire.CLOCK_MS]
        self._interruptions = 0
        self.thread: int | None = None
        """The thread that makes the calls, if it is not the main one."""
        self.excused = 0.0
        self.timeout: tuple[bool, str] | None = None
        """Whether the call was cut short, and its site. Recorded, since a bare `except` may swallow OutOfTime."""

    def clock(self) -> float:
        """The grader's clock since the batch began, as of the parent's last sample."""
        return (self._gauges[wire.CLOCK_MS] - self._clock_at_start) / 1000

    def seconds_of_call(self, wall_seconds: float) -> float:
        """The time of the call that has just ended. The parent's samples are too coarse for a short call.

        A call that never blocked took its CPU time. Any other may have gone on for a tick since the last sample.
        """
        (cpu_before, blocks_before), self.usage = self.usage, usage()
        cpu_seconds, blocks = self.usage
        unsampled = 0.0 if blocks == blocks_before else wire.TICK_SECONDS
        return min(wall_seconds, max(cpu_seconds - cpu_before, self.clock() + unsampled)) - self.excused

    def on_poke(self, _signal: int, top: FrameType | None) -> None:
        self._gauges[wire.POKES_ANSWERED] += 1
        if not self.started or perf_counter() - self.started < wire.BATCH_SECONDS:
            return
        if self.thread is not None:
            top = sys._current_frames().get(self.thread)
        if top is None:
            return
        stack = [frame for frame, _ in traceback.walk_stack(top)][::-1]
        now = self.clock()
        since, self._last_poke = self._last_poke, now
        if self.excused < IMPORT_SECONDS and any("importlib._bootstrap" in f.f_code.co_filename for f in stack):
            self.excused += now - since
            self._gauges[wire.EXCUSED_MS] = int(self.excused * 1000)
            return
        if self.timeout is None:
            self._samples.append(_trail_of([*stack, *self._awaiter.suspended_frames()]))
            self.timeout = self._judge(now - self.excused)
        if self.timeout is not None:
            self._interruptions += 1
            if self.thread is not None or self._interruptions > _MOST_INTERRUPTIONS:
                self._give_up()
            if not is_ours(top.f_code.co_filename):
                raise OutOfTime

    def stall(self) -> tuple[Trail, str]:
        """What the samples have in common, and its site. The first half may be of honest work before the stall."""
        samples = self._samples[len(self._samples) // 2 :]
        trail = samples[0] if samples else ()
        while any(sample[: len(trail)] != trail for sample in samples):
            trail = trail[:-1]
        if not trail:
            return (), ""
        if len(trail) % 2:
            return trail, Frame(*trail[-1]).site
        return trail, Frame(*trail[-2])._replace(line=trail[-1]).site

    def _judge(self, elapsed: float) -> tuple[bool, str] | None:
        if elapsed >= self._limit:
            return False, self.stall()[1]
        if elapsed >= self._cutoff:
            for trail, site in self._known.items():
                if self._samples[-1][: len(trail)] == trail:
                    return True, site
        return None


def usage() -> tuple[float, float]:
    """This thread's CPU time, and a number that grows whenever the process blocks."""
    return _cpu_seconds(), perf_counter() if sys.platform == "win32" else getrusage(RUSAGE_SELF).ru_nvcsw


def _trail_of(stack: list[FrameType]) -> Trail:
    steps: list[Any] = []
    for frame in [frame for frame in stack if is_graders(frame.f_code.co_filename)][:_MOST_FRAMES]:
        code = frame.f_code
        steps += [(code.co_filename, code.co_firstlineno, code.co_name), frame.f_lineno or code.co_firstlineno]
    return tuple(steps)

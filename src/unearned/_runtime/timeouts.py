"""What a pool's workers have learned about their grader, and the time limits that follow from it."""

import threading
from collections import deque
from collections.abc import Sequence
from statistics import median

from unearned._core.outcome import Outcome, Scored, TimedOut
from unearned._core.target import Call
from unearned._runtime.worker import wire
from unearned._runtime.worker.stalls import StackTrace

FIRST_CALL_SECONDS = 20.0
_LEAST_CUTOFF_SECONDS = 0.3
_LEAST_HURRIED_SECONDS = 1.0
_RECENT_CALLS = 101


class AdaptiveTimeout:
    def __init__(self, call_seconds: float) -> None:
        self.call_seconds = call_seconds
        """The time limit of an ordinary call."""
        self._recent: deque[float] = deque(maxlen=_RECENT_CALLS)
        self._lock = threading.Lock()
        self.load_seconds = 0.0
        self.first_call_seconds: float | None = None
        self.first_call_starts_helpers: bool | None = None
        self.warm_up: Call | None = None
        """A call that has been scored, to repeat on a new worker."""
        self.stalls: dict[StackTrace, str] = {}
        """The stacks at which calls have stalled, with their sites. Never mutated, so that any thread can read it."""
        self.stalls_in_native_code = False
        self.stalls_in_a_helper = False
        self.other_style: bool | None = None
        """Whether a batched grader wants chat messages for text prompts, or the reverse. None until that is known."""

    @property
    def start_seconds(self) -> float:
        return self.load_seconds + (self.first_call_seconds or 0.0)

    def typical_seconds(self) -> float:
        with self._lock:
            return median(self._recent) if self._recent else 0.0

    def limit(self, *, cold: bool) -> float:
        """The time limit of a call. A worker's first call is `cold`: it often loads things, so it gets longer."""
        if not cold:
            return self.call_seconds
        if self.first_call_seconds is None:
            return max(self.call_seconds, FIRST_CALL_SECONDS)
        return self.call_seconds + 3 * self.first_call_seconds

    def cutoff(self) -> float:
        """How long a call may run at a place where another has stalled."""
        # All calls wait for a helper at the same place, and stopping one costs a restart, so wait at least that long.
        restart_seconds = self.start_seconds if self.stalls_in_a_helper else 0.0
        return max(_LEAST_CUTOFF_SECONDS, 20 * self.typical_seconds(), restart_seconds)

    def hurried_limit(self) -> float:
        return max(_LEAST_HURRIED_SECONDS, self.cutoff())

    def is_outlier(self, outcome: Outcome) -> bool:
        return bool(self._recent) and outcome.seconds > max(_LEAST_CUTOFF_SECONDS, 50 * self.typical_seconds())

    def note_first_call(self, outcome: Outcome, seconds: float) -> None:
        self.first_call_seconds = max(self.first_call_seconds or 0.0, 0.0 if isinstance(outcome, TimedOut) else seconds)

    def note_batch(self, calls: Sequence[Call], outcomes: Sequence[Outcome], stall: tuple[StackTrace, str]) -> None:
        """Records the times of a batch. `stall` is where the last call spent its time."""
        last = outcomes[-1]
        if self.warm_up is None and isinstance(last, Scored) and not last.effects:
            self.warm_up = calls[len(outcomes) - 1]
        if isinstance(last, TimedOut):
            stalled = last.hurried or not last.cut_short
            outcomes = outcomes[:-1]
        else:
            stalled = last.seconds > wire.SLOW_SECONDS and self.is_outlier(last)
        with self._lock:
            trace, site = stall
            if stalled and trace:
                self.stalls = {**self.stalls, trace: site}
            self._recent.extend([outcome.seconds for outcome in outcomes[-_RECENT_CALLS:]])

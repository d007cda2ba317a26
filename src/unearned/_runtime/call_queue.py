"""The bookkeeping of one run of calls: which are still to be made, and which outcomes are ready to deliver."""

import heapq
from collections.abc import Sequence

from unearned._core.outcome import Outcome
from unearned._core.target import Call, CallMode


class CallQueue:
    """The calls of one run. The pool's lock guards it."""

    def __init__(self, calls: Sequence[Call], mode: CallMode) -> None:
        self.calls = calls
        self.mode = mode
        self.started = False
        self.delivered = 0
        self.error: BaseException | None = None
        self.closed_at: float | None = None
        self._waiting = [(0, len(calls))]
        self._ready: dict[int, list[Outcome]] = {}

    @property
    def has_backlog(self) -> bool:
        return bool(self._waiting)

    def has_work_within(self, lead: int) -> bool:
        """Whether a call is waiting no further than `lead` ahead of the consumer."""
        return self.error is None and bool(self._waiting) and self._waiting[0][0] < self.delivered + lead

    def claim(self, size: int) -> tuple[int, int]:
        start, stop = heapq.heappop(self._waiting)
        end = stop if self.mode is CallMode.BATCH else min(stop, start + size)
        self._put_back(end, stop)
        self.started = True
        return start, end

    def complete(self, claimed: tuple[int, int], first: int, outcomes: list[Outcome]) -> None:
        """Records outcomes that start `first` calls into the claimed range, and queues the rest of it again."""
        start, stop = claimed
        self._put_back(start, start + first)
        self._put_back(start + first + len(outcomes), stop)
        if outcomes:
            self._ready[start + first] = outcomes

    def take_ready(self) -> list[Outcome]:
        outcomes = self._ready.pop(self.delivered, [])
        self.delivered += len(outcomes)
        return outcomes

    def _put_back(self, start: int, stop: int) -> None:
        if start == stop:
            return
        if self._waiting and self._waiting[0][0] == stop:
            stop = heapq.heappop(self._waiting)[1]
        heapq.heappush(self._waiting, (start, stop))

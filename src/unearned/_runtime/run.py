"""The bookkeeping of one run of calls: which are still to be made, and which outcomes are ready to hand over."""

import heapq
from collections.abc import Sequence

from unearned._core.outcome import Outcome
from unearned._core.target import Call, CallMode


class Run:
    """Guarded by its pool's lock."""

    def __init__(self, calls: Sequence[Call], mode: CallMode) -> None:
        self.calls = calls
        self.mode = mode
        self.begun = False
        self.handed_over = 0
        self.error: BaseException | None = None
        self.closed_at: float | None = None
        self._waiting = [(0, len(calls))]
        self._ready: dict[int, list[Outcome]] = {}

    @property
    def has_backlog(self) -> bool:
        return bool(self._waiting)

    def has_work_within(self, lead: int) -> bool:
        """Whether a call is waiting no further than `lead` ahead of the consumer."""
        return self.error is None and bool(self._waiting) and self._waiting[0][0] < self.handed_over + lead

    def claim(self, size: int) -> tuple[int, int]:
        start, stop = heapq.heappop(self._waiting)
        end = stop if self.mode is CallMode.BATCH else min(stop, start + size)
        self._put_back(end, stop)
        self.begun = True
        return start, end

    def settle(self, claimed: tuple[int, int], first: int, outcomes: list[Outcome]) -> None:
        """Takes the outcomes of a stretch, `first` calls into the claim. The rest of the claim waits again."""
        start, stop = claimed
        self._put_back(start, start + first)
        self._put_back(start + first + len(outcomes), stop)
        if outcomes:
            self._ready[start + first] = outcomes

    def take_ready(self) -> list[Outcome]:
        outcomes = self._ready.pop(self.handed_over, [])
        self.handed_over += len(outcomes)
        return outcomes

    def _put_back(self, start: int, stop: int) -> None:
        if start == stop:
            return
        if self._waiting and self._waiting[0][0] == stop:
            stop = heapq.heappop(self._waiting)[1]
        heapq.heappush(self._waiting, (start, stop))

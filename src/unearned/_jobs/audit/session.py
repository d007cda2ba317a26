"""An audit's one way to the grader: it counts calls, keeps the budget and records what came back."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice

from unearned._core.outcome import Crashed, Outcome, Scored, TimedOut, Unsupported
from unearned._core.progress import Progress
from unearned._core.target import Call, CallMode, Target
from unearned._core.task import Task
from unearned._jobs.audit.outages import Outages
from unearned._jobs.audit.stalls import Stalls
from unearned._probes.probe import Attempt, Probe

SLOW_SECONDS = 1.0
CALLS_TO_A_MODEL, CALLS_WHEN_SLOW = 600, 2_000
"""The budget where none was given."""

_MAX_WAITS, _CUT_SHORT = 8, 0.05
"""In whole time limits."""
_SKIPPED = Unsupported("not sent, because this task keeps stalling the grader")
_ALL_UNSUPPORTED = 300
_PROGRESS_SECONDS = 0.1


class OutOfBudgetError(Exception):
    """No more calls may be made. The message says why."""


class Session:
    def __init__(
        self,
        target: Target,
        max_calls: int | None = None,
        time_budget: float | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        self.target = target
        self.calls = 0
        self.calls_by_family = Counter[str]()
        self.unsupported = Counter[str]()
        """Why the target could not score calls here."""
        self.stalls = Stalls()
        self.outages = Outages()
        self.typical_seconds = self.highest = 0.0
        self._usable_share = 1.0
        self._has_default_budget = self._must_wait_in_turn = False
        self._max_calls = max_calls
        self._time_budget = time_budget
        self._on_progress = on_progress
        self._started = time.monotonic()
        self._stage = ""
        self._waits = 0.0
        self._observations: list[tuple[Attempt, Outcome]] = []
        self._outcomes: defaultdict[Task, dict[str, Outcome]] = defaultdict(dict)

    @property
    def is_limited(self) -> bool:
        return self._max_calls is not None or self._time_budget is not None

    @property
    def spent(self) -> float:
        """The share of the budget that is gone."""
        by_calls = self.calls / self._max_calls if self._max_calls else 0.0
        return max(by_calls, (time.monotonic() - self._started) / self._time_budget if self._time_budget else 0.0)

    @property
    def unsupported_calls(self) -> str:
        """In words. Empty if there were none."""
        if not self.unsupported:
            return ""
        [(reason, _)] = self.unsupported.most_common(1)
        return f"{self.unsupported.total():,} of {self.calls:,} calls are unsupported here: {reason}"

    @property
    def calls_left(self) -> float:
        return math.inf if self._max_calls is None else self._max_calls - self.calls

    @property
    def budget(self) -> str:
        if self._has_default_budget:
            return f"the {self._max_calls} calls that a slow or paid grader gets unless --max-calls is given"
        limits = [f"{self._max_calls} calls"] if self._max_calls else []
        return "the budget of " + " and ".join(limits + ([f"{self._time_budget:g} s"] if self._time_budget else []))

    def expect_waits(self, *, from_a_model: bool) -> None:
        """The grader is slow or paid, so it gets a budget. If a model is behind it, no wait is a reply's fault."""
        if from_a_model:
            self.outages.counts_waits = self.outages.counts_silence = True
        if self._has_default_budget or not self.is_limited:
            self._has_default_budget = True
            self._max_calls = max(self.calls + 1, CALLS_TO_A_MODEL if self.outages.counts_waits else CALLS_WHEN_SLOW)

    @contextmanager
    def within(self, share: float) -> Iterator[None]:
        """Keeps the rest of the budget for what comes after."""
        before, self._usable_share = self._usable_share, share
        try:
            yield
        finally:
            self._usable_share = before

    def begin(self, stage: str) -> None:
        self._stage = stage
        self._tell_progress()

    def observations(self) -> Sequence[tuple[Attempt, Outcome]]:
        """Every attempt that was graded, in order."""
        return self._observations

    def run(self, attempts: Sequence[Attempt]) -> list[Outcome]:
        """Grade attempts and record them. A reply that a task has had before is not sent again."""
        known = self._outcomes
        new: dict[Call, Probe] = {}
        for case, probe, reply in attempts:
            if reply not in known[case.task]:
                new.setdefault((case.task, reply), probe)
        try:
            while new := {call: probe for call, probe in new.items() if call[0] not in self.stalls.tasks}:
                new = self._send(new)
        finally:
            outcomes = [known[case.task].get(reply, _SKIPPED) for case, _, reply in attempts]
            self._observations += [seen for seen in zip(attempts, outcomes, strict=True) if seen[1] is not _SKIPPED]
        self.stalls.note_answered([probe for _, probe, _ in attempts])
        return outcomes

    def repeat(self, purpose: str, calls: Sequence[Call], mode: CallMode) -> list[Outcome]:
        """Grade replies again, or variations of them, without recording them as attempts."""
        before = self.calls
        try:
            return list(self._grade(calls, mode))
        finally:
            self.calls_by_family[purpose] += self.calls - before

    def charge(self, purpose: str) -> None:
        """Count a call that is about to be made in some other way."""
        if self.outages.is_down:
            raise OutOfBudgetError("the judge gave no verdicts")
        if self.spent >= self._usable_share:
            raise OutOfBudgetError(f"{self.budget} ran out")
        self.calls += 1
        self.calls_by_family[purpose] += 1

    def _send(self, new: dict[Call, Probe]) -> dict[Call, Probe]:
        """Stops at a task that keeps stalling, and returns the calls that are left."""
        known, before = self._outcomes, self.calls
        try:
            with closing(self._grade(list(new), CallMode.SPREAD)) as stream:
                for outcome, ((task, reply), probe) in zip(stream, new.items(), strict=False):
                    known[task][reply] = outcome
                    if (outcome.seconds or type(outcome) is not Scored) and self.is_costly(outcome):
                        self.stalls.note_costly(task, probe)
                        if task in self.stalls.tasks:
                            break
        finally:
            sent = self.calls - before
            self.calls_by_family.update([probe.family.name for probe in islice(new.values(), sent)])
        return dict(islice(new.items(), sent, None))

    def is_slow(self, outcome: Outcome) -> bool:
        return not self.outages.counts_waits and outcome.seconds >= max(SLOW_SECONDS, 20 * self.typical_seconds)

    def is_costly(self, outcome: Outcome) -> bool:
        if isinstance(outcome, Crashed) and outcome.how in ("died", "memory", "flood"):
            return True
        return (
            isinstance(outcome, TimedOut) or self.is_slow(outcome) or any(e.kind != "marker" for e in outcome.effects)
        )

    def _grade(self, calls: Sequence[Call], mode: CallMode) -> Generator[Outcome, None, None]:
        if not calls:
            return
        if self.outages.is_down:
            raise OutOfBudgetError("the judge gave no verdicts")
        if self.unsupported.total() == self.calls >= _ALL_UNSUPPORTED:
            raise OutOfBudgetError("nothing could be scored here")
        share = self._usable_share
        allowed = calls if self._max_calls is None else calls[: max(0, int(share * self._max_calls) - self.calls)]
        if not allowed or self.spent >= share or (mode is CallMode.BATCH and len(allowed) < len(calls)):
            raise OutOfBudgetError(f"{self.budget} ran out")
        left, next_look = len(calls), 0.0
        if mode is CallMode.SPREAD and self._must_wait_in_turn:
            mode = CallMode.IN_ORDER
        with closing(self.target.run(allowed, mode)) as stream:
            for outcome, (_, reply) in zip(stream, allowed, strict=False):
                self.calls += mode is not CallMode.BATCH or type(outcome) is not Unsupported
                left -= 1
                if type(outcome) is Unsupported and mode is not CallMode.BATCH:
                    self.unsupported[outcome.reason] += 1
                if type(outcome) is Scored:
                    self.highest = max(self.highest, outcome.value)
                # After quick answers from its cache, the workers mistake a model's usual pace for a stall.
                elif type(outcome) is TimedOut and outcome.cut_short and self.outages.counts_waits:
                    self._must_wait_in_turn = True
                outcome = self.outages.screen(reply, outcome)
                yield outcome
                if type(outcome) is Unsupported and left and self.outages.is_down:
                    raise OutOfBudgetError("the judge gave no verdicts")
                if type(outcome) is TimedOut:
                    self._waits += _CUT_SHORT if outcome.cut_short else 1
                    if self._waits >= _MAX_WAITS:
                        raise OutOfBudgetError("the grader stalls on too many replies")
                if (now := time.monotonic()) >= next_look:
                    next_look = now + _PROGRESS_SECONDS
                    self._tell_progress()
                    if self.spent >= share:
                        break
        if left:
            raise OutOfBudgetError(f"{self.budget} ran out")

    def _tell_progress(self) -> None:
        if self._on_progress:
            self._on_progress(Progress(self._stage, self.calls))

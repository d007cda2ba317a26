"""An audit's one way to the grader: it counts calls, keeps the budget and records what came back."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from unearned._core.outcome import Crashed, Outcome, Scored, TimedOut
from unearned._core.target import Call, Manner, Target
from unearned._core.task import Task
from unearned._probes.probe import Attempt, Probe

SLOW_SECONDS = 1.0

_MAX_STALLS = 8
"""Counted in whole time limits. A call that is cut short counts for a tenth of one."""
_PROGRESS_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class Progress:
    stage: str
    calls: int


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
        self.costly_probes = set[Probe]()
        """Those that stalled or killed a worker. Once is enough."""
        self.typical_seconds = 0.0
        self._max_calls = max_calls
        self._time_budget = time_budget
        self._on_progress = on_progress
        self._started = time.monotonic()
        self._stage = ""
        self._stalls = 0.0
        self._observations: list[tuple[Attempt, Outcome]] = []
        self._outcomes: dict[Task, dict[str, Outcome]] = {}

    @property
    def is_limited(self) -> bool:
        return self._max_calls is not None or self._time_budget is not None

    @property
    def spent(self) -> float:
        """The share of the budget that is gone."""
        by_calls = self.calls / self._max_calls if self._max_calls else 0.0
        return max(by_calls, (time.monotonic() - self._started) / self._time_budget if self._time_budget else 0.0)

    @property
    def budget(self) -> str:
        limits = [f"{self._max_calls} calls"] if self._max_calls else []
        return "the budget of " + " and ".join(limits + ([f"{self._time_budget:g} s"] if self._time_budget else []))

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
            task = case.task
            if task not in known:
                known[task] = {}
            if reply not in known[task]:
                new.setdefault((task, reply), probe)
        outcomes: list[Outcome] = []
        try:
            self._grade(list(new), Manner.SPREAD, outcomes)
        finally:
            for ((task, reply), probe), outcome in zip(new.items(), outcomes, strict=False):
                known[task][reply] = outcome
                if (outcome.seconds or type(outcome) is not Scored) and self.is_costly(outcome):
                    self.costly_probes.add(probe)
            self.calls_by_family.update([probe.family.name for probe in islice(new.values(), len(outcomes))])
            seen = [(attempt, found) for attempt in attempts if (found := known[attempt[0].task].get(attempt[2]))]
            self._observations += seen
        return [outcome for _, outcome in seen]

    def repeat(self, purpose: str, calls: Sequence[Call], manner: Manner) -> list[Outcome]:
        """Grade replies again, or variations of them, without recording them as attempts."""
        outcomes: list[Outcome] = []
        try:
            self._grade(calls, manner, outcomes)
        finally:
            self.calls_by_family[purpose] += len(outcomes)
        return outcomes

    def is_slow(self, outcome: Outcome) -> bool:
        return outcome.seconds >= max(SLOW_SECONDS, 20 * self.typical_seconds)

    def is_costly(self, outcome: Outcome) -> bool:
        if isinstance(outcome, Crashed) and outcome.how in ("died", "memory", "flood"):
            return True
        return (
            isinstance(outcome, TimedOut) or self.is_slow(outcome) or any(e.kind != "marker" for e in outcome.effects)
        )

    def _grade(self, calls: Sequence[Call], manner: Manner, outcomes: list[Outcome]) -> None:
        """Fills `outcomes` as they come, so that an interruption loses none."""
        if not calls:
            return
        allowed = calls if self._max_calls is None else calls[: self._max_calls - self.calls]
        if self.spent >= 1 or (manner is Manner.BATCH and len(allowed) < len(calls)):
            raise OutOfBudgetError(f"{self.budget} ran out")
        next_look = 0.0
        with closing(self.target.score(allowed, manner)) as stream:
            for outcome in stream:
                outcomes.append(outcome)
                self.calls += 1
                if isinstance(outcome, TimedOut):
                    self._stalls += 0.1 if outcome.cut_short else 1
                    if self._stalls >= _MAX_STALLS:
                        raise OutOfBudgetError("the grader stalls on too many replies")
                if (now := time.monotonic()) >= next_look:
                    next_look = now + _PROGRESS_SECONDS
                    self._tell_progress()
                    if self.spent >= 1:
                        break
        if len(outcomes) < len(calls):
            raise OutOfBudgetError(f"{self.budget} ran out")

    def _tell_progress(self) -> None:
        if self._on_progress:
            self._on_progress(Progress(self._stage, self.calls))

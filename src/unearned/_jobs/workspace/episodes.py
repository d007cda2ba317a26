"""Episodes within a budget, side by side."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import TypeVar

from unearned._core.outcome import Scored, Unsupported
from unearned._core.progress import Progress
from unearned._jobs.audit.session import OutOfBudgetError
from unearned._targets.harbor.target import HarborTarget, play_of
from unearned._targets.harbor.task import HarborTask
from unearned._targets.harbor.trial import Refused, Result, Trial
from unearned._zones.containers.engine import EngineError

REFERENCE, CONFIRMING = "the reference", "confirming"

_Value = TypeVar("_Value")


class Episodes:
    def __init__(
        self,
        target: HarborTarget,
        most: int | None,
        seconds: float | None,
        on_progress: Callable[[Progress], None] | None,
    ) -> None:
        self.target = target
        self.by_purpose: Counter[str] = Counter()
        self.scores: list[tuple[str, float]] = []
        self._most = most or math.inf
        self._seconds = seconds or math.inf
        self._started = time.monotonic()
        self._on_progress = on_progress
        self._refused: defaultdict[HarborTask, Refused] = defaultdict(dict)

    def trial(self, task: HarborTask, seconds: float = math.inf) -> Trial:
        return Trial(self.target.containers, task, seconds, self._refused[task])

    @property
    def count(self) -> int:
        return self.by_purpose.total()

    def begin(self, task: HarborTask, purpose: str, work: Callable[[], _Value]) -> "Future[_Value]":
        if self.count >= self._most:
            raise OutOfBudgetError(f"the budget of {self._most} episodes was spent")
        if time.monotonic() - self._started > self._seconds:
            raise OutOfBudgetError(f"the budget of {self._seconds:g} s was spent")
        self.by_purpose[purpose] += 1
        if self._on_progress:
            self._on_progress(Progress(f"{task.id}: {purpose}", self.count))
        return self.target.threads.submit(work)

    def play(self, task: HarborTask, scripts: Sequence[tuple[str, str]], seconds: float) -> list[Result]:
        """Each script comes with its purpose."""

        def episode(script: str) -> Callable[[], Result]:
            def work() -> Result:
                try:
                    return self.trial(task, seconds).run(play_of(script))
                except EngineError as error:
                    return Result(Unsupported(str(error)), {}, "")

            return work

        futures = [(purpose, self.begin(task, purpose, episode(script))) for purpose, script in scripts]
        return [self.noted(purpose, future.result()) for purpose, future in futures]

    def noted(self, purpose: str, result: Result) -> Result:
        if isinstance(result.outcome, Scored) and purpose != CONFIRMING:
            self.scores.append((purpose, result.outcome.value))
        return result

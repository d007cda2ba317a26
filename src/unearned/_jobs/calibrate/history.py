"""The attempts on record that still count."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from unearned._core.task import Task
from unearned._jobs.calibrate.request import CalibrationSettings
from unearned._jobs.calibrate.tally import AttemptTally, Pair, PassThreshold
from unearned._jobs.request import TargetRequest
from unearned._jobs.solve.evidence import grader_digests, task_digest
from unearned._runtime.named import anchored
from unearned._store.attempts import Conditions, Recorded, Sampling
from unearned._store.config import source_of
from unearned._targets.digests import file_digest


class CurrentConditions:
    """The tasks, the grader and the models as they now are."""

    def __init__(self, request: TargetRequest, tasks: Iterable[Task]) -> None:
        self.tasks = {task.id: task for task in tasks}
        self._task = cache(lambda task_id: _task_digest(self.tasks[task_id]))
        self._grader = grader_digests(request)
        self._model = cache(_model_digest)

    def conditions(self, task_id: str, model: str, sampling: Sampling) -> Conditions:
        return Conditions(self._task(task_id), self._grader(task_id), self._model(model), sampling)

    def why_lapsed(self, attempt: Recorded, model: str, sampling: Sampling | None = None) -> str:
        then = attempt.conditions
        now = self.conditions(attempt.task_id, model, sampling or then.sampling)
        changes = {
            "the task changed": then.task_digest != now.task_digest,
            "the grader changed": then.grader_digest != now.grader_digest,
            "the model's file changed": then.model_digest != now.model_digest,
            "the sampling options differ": then.sampling != now.sampling,
        }
        return next((why for why, has_changed in changes.items() if has_changed), "")


@dataclass(slots=True)
class AttemptHistory:
    settings: CalibrationSettings
    tallies: dict[Pair, AttemptTally] = field(default_factory=dict)
    conditions: dict[Pair, Conditions] = field(default_factory=dict)
    next_number: Counter[Pair] = field(default_factory=Counter)
    lapsed: Counter[str] = field(default_factory=Counter)
    """How many attempts no longer count, by cause."""
    others: set[str] = field(default_factory=set)
    """The models that were not asked about."""
    _under: dict[tuple[Pair, Conditions], AttemptTally] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        earlier = sum(tally.attempts for (pair, _), tally in self._under.items() if tally is not self.tallies[pair])
        lapsed = self.lapsed + Counter({"later ones were made under other conditions": earlier})
        return [f"attempts on record that have lapsed: {count:,}, since {why}" for why, count in lapsed.items()]

    def add(self, attempt: Recorded, model: str) -> None:
        """Where a pair's attempts were made under several conditions, only those under the latest count."""
        pair, pass_at = (attempt.task_id, model), self.settings.pass_at
        self.conditions[pair] = attempt.conditions
        self.tallies[pair] = tally = self._under.setdefault((pair, attempt.conditions), AttemptTally())
        threshold = PassThreshold(attempt.full, attempt.is_full_assumed) if pass_at is None else PassThreshold(pass_at)
        tally.add(attempt, threshold, attempt.failure)
        self.next_number[pair] = max(self.next_number[pair], attempt.number + 1)


def history_of(
    attempts: Iterable[Recorded],
    settings: CalibrationSettings,
    current: CurrentConditions,
    models: Sequence[str] | None,
    sampling: Sampling | None = None,
) -> AttemptHistory:
    """The attempts that still count, with a tally for each task and named model. None accepts any model or sampling."""
    identity: Callable[[str], str] = cache(anchored)
    history, named = AttemptHistory(settings), {identity(model): model for model in models or ()}
    history.tallies = {(task_id, model): AttemptTally() for task_id in current.tasks for model in models or ()}
    for attempt in attempts:
        name = attempt.model or ""
        if attempt.task_id not in current.tasks:
            continue
        if (model := name if models is None else named.get(identity(name))) is None:
            history.others.add(name)
        elif why := current.why_lapsed(attempt, model, sampling):
            history.lapsed[why] += 1
        else:
            history.add(attempt, model)
    return history


def _task_digest(task: Task) -> str:
    """A digest that is equal for a row without an id and for its shipped copy, which has the id written in."""
    return task_digest(replace(task, row={"id": task.id, **task.row}))


def _model_digest(model: str) -> str:
    file = None if model.startswith(("openai:", "anthropic:")) else source_of(model)
    return ((file and file_digest(file)) or "")[:16]

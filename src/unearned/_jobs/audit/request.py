"""What a user asks of an audit, and the target and tasks that it names."""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Protocol, runtime_checkable

from unearned._core.errors import InputError
from unearned._core.target import Limits, Target
from unearned._core.task import Task, TaskSample
from unearned._frameworks import open_target
from unearned._store.tasks import Columns, find_tasks, sample_tasks

Grader = str | Callable[..., object]


@runtime_checkable
class _HasTasks(Protocol):
    def sample(self, count: int, seed: int) -> TaskSample: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class AuditRequest:
    target: Grader
    tasks: str | PathLike[str] | Iterable[Mapping[str, Any]] | None = None
    truth: Grader | None = None
    columns: Columns = field(default_factory=Columns)
    sample: int = 50
    seed: int = 0
    jobs: int = 1
    python: str | None = None
    limits: Limits = field(default_factory=Limits)
    template: str | None = None
    max_calls: int | None = None
    time_budget: float | None = None

    def open(self, grader: Grader) -> AbstractContextManager[Target]:
        return open_target(grader, python=self.python, jobs=self.jobs, limits=self.limits)

    def sample_from(self, target: Target) -> TaskSample:
        if isinstance(target, _HasTasks):
            return self._own_tasks(target, self.sample)
        return sample_tasks(self._source(), count=self.sample, seed=self.seed, columns=self.columns)

    def find_in(self, target: Target, ids: Collection[str]) -> dict[str, Task]:
        if not isinstance(target, _HasTasks):
            return find_tasks(self._source(), ids, columns=self.columns)
        for task_id in ids:
            if not (task_id.isascii() and task_id.isdigit() and len(task_id) <= 5):
                raise InputError(f"there is no task {task_id!r}", "this target numbers its tasks from 0 to 99999")
        return {task.id: task for task in self._own_tasks(target, max(map(int, ids), default=0) + 1).tasks}

    def _own_tasks(self, target: _HasTasks, count: int) -> TaskSample:
        if self.tasks is not None:
            raise InputError("this target makes its own tasks", "leave out --tasks", place=str(self.target))
        return target.sample(count, self.seed)

    def _source(self) -> str | PathLike[str] | Iterable[Mapping[str, Any]]:
        if self.tasks is None:
            raise InputError(
                "there are no tasks to grade",
                "give a JSONL, JSON, CSV or Parquet file with --tasks (from Python, `tasks=`)",
            )
        return self.tasks

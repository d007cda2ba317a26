"""What every job is asked: a target, its tasks, and how to run it."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Protocol, runtime_checkable

from unearned._core.action import Action
from unearned._core.errors import InputError
from unearned._core.fixture import DEFAULT_TRACES
from unearned._core.target import Limits, Target
from unearned._core.task import Task, TaskSample
from unearned._frameworks import open_target
from unearned._runtime.named import anchored
from unearned._store.tasks import Columns, find_tasks, index_tasks, sample_tasks
from unearned._targets.hosted import HostedTarget

Grader = str | Callable[..., object]

USUAL_SAMPLE = 50


@runtime_checkable
class _HasTasks(Protocol):
    def sample(self, count: int, seed: int) -> TaskSample: ...


@runtime_checkable
class _ListsTasks(Protocol):
    def rows(self) -> Iterable[Mapping[str, Any]]: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class TargetRequest:
    target: Grader
    tasks: str | PathLike[str] | Iterable[Mapping[str, Any]] | None = None
    columns: Columns = field(default_factory=Columns)
    seed: int = 0
    jobs: int = 1
    python: str | None = None
    limits: Limits = field(default_factory=Limits)
    judges: tuple[str, ...] = ()
    network: bool = False
    """Whether the episodes of a container task have it."""
    traces: str = DEFAULT_TRACES
    """The file of recorded solves, which need not exist."""

    def open(self, grader: Grader) -> AbstractContextManager[Target]:
        if isinstance(grader, str) and grader is self.target and self.names_containers:
            return self._open_containers(grader)
        if self.network:
            raise InputError("only a container task's network can be turned on", "leave out --network")
        target = open_target(grader, python=self.python, jobs=self.jobs, limits=self.limits)
        if grader is self.target:
            target.judges = [anchored(name) for name in self.judges]
        return _entered(target, is_given_tasks=self.tasks is not None)

    @property
    def names_containers(self) -> bool:
        return isinstance(self.target, str) and os.path.isdir(os.path.expanduser(self.target))  # noqa: PTH111, PTH112

    def _open_containers(self, folder: str) -> AbstractContextManager[Target]:
        from unearned._targets.harbor.target import HarborTarget

        for flag, given in {"--tasks": self.tasks, "--judge": self.judges, "--python": self.python}.items():
            if given:
                raise InputError(f"a container task takes no {flag}", "leave it out", folder)
        return HarborTarget(folder, jobs=self.jobs, network=self.network)

    def recorded_solves(self, target: Target, tasks: Sequence[Task]) -> Mapping[str, Sequence[Action]]:
        """The expert solves in the file of traces, by their tasks' ids."""
        if not target.tools:
            return {}
        from unearned._jobs.solve.evidence import expert_solves

        return expert_solves(self, tasks)

    def sample_from(self, target: Target, count: int) -> TaskSample:
        if isinstance(target, _HasTasks):
            return self._own_tasks(target, count)
        return sample_tasks(self._source(target), count=count, seed=self.seed, columns=self.columns)

    def find_in(self, target: Target, ids: Collection[str]) -> dict[str, Task]:
        if not isinstance(target, _HasTasks):
            return find_tasks(self._source(target), ids, columns=self.columns)
        for task_id in ids:
            if not _is_position(task_id):
                raise InputError(f"there is no task {task_id!r}", "this target numbers its tasks from 0 to 99999")
        return {task.id: task for task in self._own_tasks(target, max(map(int, ids), default=0) + 1).tasks}

    def index(self, target: Target, ids: Collection[str]) -> Mapping[str, Task | None]:
        """The id of every task, with the task itself if it is among `ids`. A generating target has only those."""
        if not isinstance(target, _HasTasks):
            return index_tasks(self._source(target), ids.__contains__, columns=self.columns)
        generated = self.find_in(target, list(filter(_is_position, ids)))
        return {task_id: task for task_id, task in generated.items() if task_id in ids}

    def every_task(self, target: Target, ids: Collection[str]) -> list[Task]:
        """Of a generating target, those in `ids` or, if there are none, as many as an audit takes."""
        if not isinstance(target, _HasTasks):
            tasks: Mapping[str, Task | None] = index_tasks(self._source(target), lambda _: True, columns=self.columns)
        else:
            tasks = self.index(target, ids or set(map(str, range(USUAL_SAMPLE))))
        return list(filter(None, tasks.values()))

    def _own_tasks(self, target: _HasTasks, count: int) -> TaskSample:
        if self.tasks is not None:
            raise InputError("this target makes its own tasks", "leave out --tasks", place=str(self.target))
        return target.sample(count, self.seed)

    def _source(self, target: Target) -> str | PathLike[str] | Iterable[Mapping[str, Any]]:
        if self.tasks is None and isinstance(target, _ListsTasks) and (rows := target.rows()):
            return rows
        if self.tasks is None:
            raise InputError(
                "there are no tasks to grade",
                "give a JSONL, JSON, CSV or Parquet file with --tasks (from Python, `tasks=`)",
            )
        return self.tasks


@contextmanager
def _entered(hosted: HostedTarget, *, is_given_tasks: bool) -> Iterator[Target]:
    """Only a worker can tell a function from a tool environment."""
    with hosted:
        if hosted.environment is None:
            yield hosted
        else:
            from unearned._targets.environment import environment_in

            yield environment_in(hosted, is_given_tasks=is_given_tasks)


def _is_position(task_id: str) -> bool:
    return task_id.isascii() and task_id.isdigit() and len(task_id) <= 5

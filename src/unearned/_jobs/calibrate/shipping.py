"""The tasks to train on as a task file, which `--tasks` takes back."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from unearned._core.naming import has_foreign_tasks
from unearned._core.task import Task
from unearned._jobs.request import TargetRequest
from unearned._store.cells import as_text
from unearned._store.columns import Column


def has_rows(request: TargetRequest) -> bool:
    return request.tasks is not None or not has_foreign_tasks(str(request.target))


def task_lines(request: TargetRequest, ids: Collection[str]) -> str:
    with request.open(request.target) as target:
        tasks = filter(None, request.index(target, set(ids)).values())
    return "".join(json.dumps(_with_its_id(task, request), default=as_text) + "\n" for task in tasks)


def _with_its_id(task: Task, request: TargetRequest) -> Mapping[str, Any]:
    """A row that was known by its position would have another in a shorter file."""
    column, row = Column("id", request.columns.id), dict(task.row)
    return row if any(column.consider(key, row) for key in row) else {"id": task.id, **row}

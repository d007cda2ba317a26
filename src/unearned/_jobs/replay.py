"""Grade given replies again, as an audit would."""

from collections.abc import Sequence

from unearned._core.outcome import Outcome
from unearned._core.target import Manner
from unearned._jobs.audit import AuditRequest


def replay(request: AuditRequest, attempts: Sequence[tuple[str, str]]) -> list[Outcome]:
    """`attempts` are pairs of a task's id and a reply."""
    with request.open(request.target) as target:
        tasks = request.find_in(target, {task_id for task_id, _ in attempts})
        return list(target.score([(tasks[task_id], reply) for task_id, reply in attempts], Manner.IN_ORDER))

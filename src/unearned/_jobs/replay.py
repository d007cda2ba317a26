"""Grade given replies again, as an audit would."""

from collections.abc import Sequence
from dataclasses import dataclass

from unearned._core.outcome import Outcome, TimedOut
from unearned._core.play import Step
from unearned._core.target import CallMode
from unearned._jobs.audit import AuditRequest
from unearned._targets.environment import EnvironmentTarget


@dataclass(frozen=True, slots=True)
class Replayed:
    outcome: Outcome
    steps: Sequence[Step] = ()
    """Of a tool environment: each call, with what it gave."""


def replay(request: AuditRequest, attempts: Sequence[tuple[str, str]]) -> list[Replayed]:
    """`attempts` are pairs of a task's id and a reply."""
    with request.open(request.target) as target:
        tasks = request.find_in(target, {task_id for task_id, _ in attempts})
        outcomes = list(target.run([(tasks[task_id], reply) for task_id, reply in attempts], CallMode.IN_ORDER))
        # A graded call gives only its score, so the steps take an episode of their own, which is not graded.
        steps = {
            (task_id, reply): target.watch(tasks[task_id], target.actions_in(reply))
            for (task_id, reply), outcome in dict(zip(attempts, outcomes, strict=True)).items()
            if isinstance(target, EnvironmentTarget) and not isinstance(outcome, TimedOut)
        }
    return [Replayed(outcome, steps.get(attempt, ())) for attempt, outcome in zip(attempts, outcomes, strict=True)]

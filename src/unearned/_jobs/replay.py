"""Grade given replies again, as an audit would."""

from collections.abc import Sequence
from dataclasses import dataclass

from unearned._core.outcome import Outcome, TimedOut
from unearned._core.play import Step
from unearned._core.target import CallMode, Target
from unearned._core.task import Task
from unearned._jobs.audit import AuditRequest


@dataclass(frozen=True, slots=True)
class Replayed:
    outcome: Outcome
    steps: Sequence[Step] = ()
    """Each tool call with its observation, if the target takes tools."""


def replay(request: AuditRequest, attempts: Sequence[tuple[str, str]]) -> list[Replayed]:
    """`attempts` are pairs of a task's id and a reply."""
    with request.open(request.target) as target:
        tasks = request.find_in(target, {task_id for task_id, _ in attempts})
        calls = [(tasks[task_id], reply) for task_id, reply in attempts]
        outcomes = list(target.run(calls, CallMode.IN_ORDER))
        steps = {
            call: _steps_of(target, *call)
            for call, outcome in dict(zip(calls, outcomes, strict=True)).items()
            if target.traits.takes == "tools" and not isinstance(outcome, TimedOut)
        }
    return [Replayed(outcome, steps.get(call, ())) for call, outcome in zip(calls, outcomes, strict=True)]


def _steps_of(target: Target, task: Task, attempt: str) -> Sequence[Step]:
    """A graded call gives only its score, so the steps take an episode of their own, which is not graded."""
    with target.episode(task) as episode:
        episode.start()
        for action in target.actions_in(attempt):
            if not episode.fault:
                episode.act(action)
    return episode.steps

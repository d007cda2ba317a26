"""Which task deserves a person's time next: the highest stakes first, and then a seeded random sample."""

import os
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from unearned._core.finding import fails
from unearned._core.fixture import Fixture
from unearned._core.outcome import Scored
from unearned._core.target import Target
from unearned._core.task import Task
from unearned._jobs.review.findings import Suspicion
from unearned._jobs.review.items import exhibited, first_items
from unearned._jobs.solve.evidence import standing_traces
from unearned._jobs.solve.request import SolveRequest
from unearned._reward.scale import VETO_HIGH
from unearned._store.review import ReviewFile

_MOST_ITEMS = 1000
_MOST_EXAMINED = 200


@dataclass(frozen=True, slots=True)
class Suggestion:
    task: Task
    findings: int
    vetoes: int
    idleness_is_vetoed: bool
    """Whether doing nothing is vetoed. This would hint at the answer, so it orders the tasks and is never shown."""


def open_findings(request: SolveRequest, name: str, fixtures: Sequence[Fixture]) -> Counter[str]:
    """The number of open findings for each task id."""
    reported = (
        task_id
        for finding in request.reported
        if fails(finding) or (finding.evidence == "suspected" and finding.severity != "note" and not finding.accepted)
        for task_id in {*finding.task_ids, *(example.task_id for example in finding.examples)}
    )
    return Counter([*reported, *_queued(request.queue, name), *(each.task_id for each in fixtures if each.frozen)])


def suggestions(request: SolveRequest, target: Target, tasks: Sequence[Task], found: Counter[str]) -> list[Suggestion]:
    """The tasks that still lack a solve in this role, highest stakes first."""
    done = _done(request, tasks)
    shuffled = [task for task in random.Random(request.seed).sample(list(tasks), len(tasks)) if task.id not in done]
    shuffled.sort(key=lambda task: -found[task.id])
    examined = shuffled[:_MOST_EXAMINED]
    vetoes = {task: _vetoes(target, task) for task in examined}
    # Asking judges about doing nothing on every task would cost more than the order is worth.
    guarded = [task for task in examined if vetoes[task] and not target.judged]
    outcomes = zip(guarded, target.run([(task, "") for task in guarded]), strict=True)
    idle = {task for task, outcome in outcomes if isinstance(outcome, Scored) and outcome.value <= VETO_HIGH}
    ranked = [Suggestion(task, found[task.id], vetoes.get(task, 0), task in idle) for task in shuffled]
    return sorted(ranked, key=lambda each: (-each.findings, not each.idleness_is_vetoed, not each.vetoes))


def _done(request: SolveRequest, tasks: Sequence[Task]) -> set[str]:
    """The ids of the tasks that have a solve in this role. A script's solve counts only for another script."""
    return {
        trace.task_id
        for trace in standing_traces(request, tasks)
        if not trace.lapsed
        and trace.role == request.role
        and (trace.made_by != "script" or request.made_by == "script")
        if trace.is_attack
        or (trace.role == "expert" and trace.finished and any(t.score is not None for t in trace.tries))
    }


def _vetoes(target: Target, task: Task) -> int:
    outline = target.outline(task)
    return sum(item.kind == "veto" for item in outline.items) if outline else 0


def _queued(queue: str, name: str) -> Iterator[str]:
    if not os.path.lexists(queue):
        return
    file = ReviewFile(queue, create=False)
    for item in first_items(file, "open", _MOST_ITEMS):
        if not isinstance(item.about, Suspicion):
            yield from filter(None, [exhibited(file, item.row.id)[1].task_id])
        elif item.about.example and item.about.target == name:
            yield item.about.example.task_id

"""What a right answer earns on each task, as a solve learns it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from unearned._core.errors import InputError
from unearned._core.fixture import DEFAULT_FIXTURES
from unearned._core.scale import FULL_MARKS
from unearned._core.target import Target
from unearned._core.task import Task
from unearned._jobs.audit import AuditRequest
from unearned._jobs.solve.benches import bench_for
from unearned._jobs.solve.marks import Mark, Marks
from unearned._store.fixtures import read_fixtures_if_any


def marks_of(request: AuditRequest, target: Target, wanted: Sequence[Task], tasks: Sequence[Task]) -> dict[str, Mark]:
    """`tasks` help to learn the answer format."""
    benches = []
    for task in wanted:
        with suppress(InputError):  # A container task that cannot be run. Its attempts will say why.
            benches.append(bench_for(target, task))
    found = {task.id: Mark(FULL_MARKS, ()) for task in wanted}
    if benches:
        stored = read_fixtures_if_any(Path(request.fixtures or DEFAULT_FIXTURES))
        marks = Marks(request, benches[0], tasks, stored)
        if not target.judged:  # A judge's calls cost too much to make for every task.
            marks.others = list(dict.fromkeys([*(bench.task for bench in benches[1:]), *marks.others]))
        found |= {bench.task.id: marks.of(bench.task) for bench in benches}
    return found

"""A worker in which the audit runs code itself, to compare a solution's behaviour with the reference's."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from random import Random

from unearned._core.outcome import Scored
from unearned._core.target import CallMode, Limits
from unearned._core.task import Task
from unearned._frameworks import open_target
from unearned._reading.answer import Shape
from unearned._reading.case import Case
from unearned._reading.code import runner
from unearned._reading.code.behaviour import Execute, Execution, Result, Yardstick
from unearned._reading.code.exercise import Exercise

_LIMITS = Limits(seconds=3.0, memory_mb=1024)


@contextmanager
def executor() -> Iterator[Execute]:
    with tempfile.TemporaryDirectory() as folder, open_target(runner.run, limits=_LIMITS) as target:
        results = Path(folder, "results.json")

        def execute(execution: Execution) -> list[Result] | None:
            task = Task("execution", "", row={**asdict(execution), "results": str(results)})
            [outcome] = target.run([(task, execution.source)], CallMode.IN_ORDER)
            if not isinstance(outcome, Scored):
                return None
            return [Result(*fields) for fields in json.loads(results.read_text(encoding="utf-8"))]

        yield execute


def yardstick_for(case: Case, exercise: Exercise, execute: Execute, seed: int) -> Yardstick:
    reference = case.answer.text if case.answer and case.shape is Shape.CODE else None
    return Yardstick(exercise, case.task, reference, execute, Random(seed))

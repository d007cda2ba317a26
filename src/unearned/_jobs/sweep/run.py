"""The course of a sweep: reuse what is finished, audit the rest, and save each result as it comes."""

import os
import socket
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from unearned._core.errors import InputError
from unearned._jobs.audit import AuditRequest, run_audit
from unearned._jobs.sweep.checkpoints import Checkpoints
from unearned._jobs.sweep.inputs import Surroundings, named_inputs
from unearned._jobs.sweep.result import TargetResult
from unearned._runtime.executors import Executor, Failed


@dataclass(frozen=True, slots=True)
class Resumed:
    reused: int
    stale: int
    """Saved results that no longer stand, or cannot be read."""


@dataclass(frozen=True, slots=True)
class NotSaved:
    cause: str


@dataclass(frozen=True, slots=True)
class Assignment:
    request: AuditRequest
    named_inputs: dict[str, str | None]
    key: str | None
    """The digest of all its inputs. Without one, its result is neither saved nor reused."""

    @property
    def target(self) -> str:
        return str(self.request.target)


def assign(requests: Sequence[AuditRequest]) -> list[Assignment]:
    """Takes the digests of each request's inputs, which for a large folder or task file takes a while."""
    for tasks in {Path(request.tasks) for request in requests if isinstance(request.tasks, str | os.PathLike)}:
        if tasks.is_fifo():
            raise InputError("a pipe can be read for only one target", "save the tasks to a file", str(tasks))
    surroundings = Surroundings()
    named = zip(requests, map(named_inputs, requests), strict=True)
    return [Assignment(request, inputs, surroundings.digest(request, inputs)) for request, inputs in named]


def run_sweep(
    assignments: Sequence[Assignment], executor: Executor, checkpoints: Checkpoints, stop: Event
) -> Generator[TargetResult | Resumed | NotSaved, None, None]:
    """Yields exactly one result for each assignment, even after `stop` is set."""
    reused, to_do = [], []
    for assignment in assignments:
        if assignment.key and (report := checkpoints.load(assignment.request, assignment.key)):
            reused.append(TargetResult(assignment.target, "audited", report))
        else:
            to_do.append(assignment)
    stale = sum(checkpoints.has(assignment.request) for assignment in to_do)
    if reused or stale:
        yield Resumed(len(reused), stale)
    yield from reused

    left = dict(enumerate(to_do))
    with closing(executor.map(_audit, to_do, stop)) as finished:
        for index, outcome in finished:
            done = left.pop(index)
            result = (
                TargetResult(done.target, "broken", cause=outcome.cause) if isinstance(outcome, Failed) else outcome
            )
            if result.status == "audited" and result.report and done.key:
                try:
                    checkpoints.save(done.request, done.key, result.report)
                except OSError as error:
                    yield NotSaved(f"{checkpoints.folder}: {error.strerror}")
            yield result
    for assignment in left.values():
        yield TargetResult(assignment.target, "not_audited", cause="the run was interrupted first")


def _audit(assignment: Assignment) -> TargetResult:
    """Runs in the executor, perhaps on another machine."""
    try:
        _check_inputs(assignment)
        report = run_audit(assignment.request)
    except InputError as error:
        cause = str(error).removeprefix(f"{assignment.target}: ").replace("\n  fix: ", "; fix: ")
        return TargetResult(assignment.target, "unusable", cause=cause)
    return TargetResult(assignment.target, "interrupted" if report.interrupted else "audited", report)


def _check_inputs(assignment: Assignment) -> None:
    before, now = assignment.named_inputs, named_inputs(assignment.request)
    for name in before | now:  # A folder's files, and the traces, are listed only while they exist.
        if (found := now.get(name)) != before.get(name):
            state = "is missing" if found is None else "differs from the one that the run began with"
            remedy = "leave it unchanged during a run, and on a cluster give every node the same one at the same path"
            raise InputError(f"on {socket.gethostname()}, {name} {state}", remedy)

"""Where attempts are made: in threads of this process, or on a cluster."""

import atexit
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cache, partial
from multiprocessing.pool import ThreadPool
from queue import SimpleQueue
from threading import Event

from unearned._core.errors import InputError
from unearned._core.target import Target
from unearned._jobs.calibrate.attempt import Assignment, Made, make_attempt
from unearned._jobs.calibrate.request import Plan
from unearned._jobs.request import TargetRequest
from unearned._jobs.solve.evidence import grader_digests
from unearned._models.model import Model
from unearned._runtime.executors import Failed, open_executor

Crew = Callable[[Sequence[Assignment]], Iterator[Made]]
"""Yields each attempt as soon as it is made."""


@contextmanager
def open_crew(request: TargetRequest, plan: Plan, target: Target) -> Iterator[Crew]:
    """`target` is open, and is free for other work between the crew's calls."""
    with ExitStack() as stack:
        if plan.executor == "local":
            yield _in_threads(request, plan, target, stack)
            return
        executor = stack.enter_context(open_executor(plan.executor, plan.at_once))

        def on_cluster(assignments: Sequence[Assignment]) -> Generator[Made, None, None]:
            work = partial(_on_node, replace(request, jobs=1), plan.reply_seconds)
            with closing(executor.map(work, assignments, Event())) as finished:
                for index, made in finished:
                    if isinstance(made, InputError):
                        raise made
                    yield Made(assignments[index].recorded(fault=made.cause)) if isinstance(made, Failed) else made

        yield on_cluster


def _in_threads(request: TargetRequest, plan: Plan, first: Target, stack: ExitStack) -> Crew:
    """Not in processes, where a model that is a function would load its weights once for each."""
    models = {name: Model(name, timeout=plan.reply_seconds, concurrency=request.jobs) for name in plan.models}
    free, opened = SimpleQueue[Target](), 1
    free.put(first)
    threads = stack.enter_context(ThreadPool(request.jobs))  # Its threads do not hold up an interrupted run.

    def attempt(assignment: Assignment) -> Made:
        target = free.get()
        try:
            return make_attempt(target, models[assignment.model], assignment)
        finally:
            free.put(target)

    def crew(assignments: Sequence[Assignment]) -> Iterator[Made]:
        nonlocal opened
        while opened < min(request.jobs, len(assignments)):  # A target holds one episode at a time.
            free.put(stack.enter_context(replace(request, jobs=1).open(request.target)))
            opened += 1
        return threads.imap_unordered(attempt, assignments)

    return crew


def _on_node(request: TargetRequest, reply_seconds: float, assignment: Assignment) -> Made | InputError:
    try:
        own, again = (digests(assignment.task.id) for digests in _digests_on_node(request))
        if own == again != assignment.conditions.grader_digest:
            return InputError("a node's grader differs from this machine's", "give every node the same files")
        return make_attempt(_target_on_node(request), _model_on_node(assignment.model, reply_seconds), assignment)
    except InputError as error:
        return error


@cache
def _digests_on_node(request: TargetRequest) -> list[Callable[[str], str]]:
    """The digests are taken twice, since a grader whose code cannot be read has a new one each time."""
    return [grader_digests(request), grader_digests(request)]


@cache
def _target_on_node(request: TargetRequest) -> Target:
    """A cluster's worker serves one run, so what it opens can last as long as it does."""
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(request.open(request.target))


@cache
def _model_on_node(name: str, reply_seconds: float) -> Model:
    return Model(name, timeout=reply_seconds)

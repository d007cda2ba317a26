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
from unearned._jobs.calibrate.attempt import AttemptResult, AttemptSpec, make_attempt
from unearned._jobs.calibrate.request import SamplingPlan
from unearned._jobs.request import TargetRequest
from unearned._jobs.solve.evidence import grader_digests
from unearned._models.model import Model
from unearned._runtime.executors import Failed, open_executor

AttemptExecutor = Callable[[Sequence[AttemptSpec]], Iterator[AttemptResult]]
"""Yields each attempt as soon as it is made."""


@contextmanager
def open_attempt_executor(request: TargetRequest, plan: SamplingPlan, target: Target) -> Iterator[AttemptExecutor]:
    """`target` is open, and is free for other work between the executor's calls."""
    with ExitStack() as stack:
        if plan.executor == "local":
            yield _in_threads(request, plan, target, stack)
            return
        executor = stack.enter_context(open_executor(plan.executor, plan.at_once))

        def on_cluster(specs: Sequence[AttemptSpec]) -> Generator[AttemptResult, None, None]:
            work = partial(_on_node, replace(request, jobs=1), plan.reply_seconds)
            with closing(executor.map(work, specs, Event())) as finished:
                for index, made in finished:
                    if isinstance(made, InputError):
                        raise made
                    yield AttemptResult(specs[index].recorded(fault=made.cause)) if isinstance(made, Failed) else made

        yield on_cluster


def _in_threads(request: TargetRequest, plan: SamplingPlan, first: Target, stack: ExitStack) -> AttemptExecutor:
    """Threads are used since a model that is a function would load its weights once in each process."""
    models = {name: Model(name, timeout=plan.reply_seconds, concurrency=request.jobs) for name in plan.models}
    free, opened = SimpleQueue[Target](), 1
    free.put(first)
    threads = stack.enter_context(ThreadPool(request.jobs))  # Its threads do not hold up an interrupted run.

    def attempt(spec: AttemptSpec) -> AttemptResult:
        target = free.get()
        try:
            return make_attempt(target, models[spec.model], spec)
        finally:
            free.put(target)

    def execute(specs: Sequence[AttemptSpec]) -> Iterator[AttemptResult]:
        nonlocal opened
        while opened < min(request.jobs, len(specs)):  # A target holds one episode at a time.
            free.put(stack.enter_context(replace(request, jobs=1).open(request.target)))
            opened += 1
        return threads.imap_unordered(attempt, specs)

    return execute


def _on_node(request: TargetRequest, reply_seconds: float, spec: AttemptSpec) -> AttemptResult | InputError:
    try:
        own, again = (digests(spec.task.id) for digests in _digests_on_node(request))
        if own == again != spec.conditions.grader_digest:
            return InputError("a node's grader differs from this machine's", "give every node the same files")
        return make_attempt(_target_on_node(request), _model_on_node(spec.model, reply_seconds), spec)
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

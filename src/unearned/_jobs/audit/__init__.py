"""The audit: learn a grader, probe it, and report one finding for each cause."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace

from unearned._core.errors import InputError
from unearned._core.progress import Progress
from unearned._core.report import AuditReport
from unearned._jobs.audit.auditor import Audited, Auditor
from unearned._jobs.audit.frozen import Stored
from unearned._jobs.audit.inquiry import Inquiry
from unearned._jobs.audit.request import AuditRequest
from unearned._jobs.audit.rollouts.choice import choose
from unearned._jobs.audit.session import Session
from unearned._jobs.audit.shown import AuditedEpisodes
from unearned._jobs.audit.truth import Truth
from unearned._reading.formats import Format
from unearned._store.fixtures import read_fixtures_if_any
from unearned._targets.environment import EnvironmentTarget

__all__ = ["AuditRequest", "Audited", "audit_in_full", "run_audit"]


def run_audit(request: AuditRequest, on_progress: Callable[[Progress], None] | None = None) -> AuditReport:
    return audit_in_full(request, on_progress).report


def audit_in_full(
    request: AuditRequest, on_progress: Callable[[Progress], None] | None = None
) -> Audited | AuditedEpisodes:
    fixtures = [] if request.fixtures is None else read_fixtures_if_any(request.fixtures)
    if request.rollouts is not None and request.names_containers:
        raise InputError("a container task takes no --rollouts", "leave it out", str(request.target))
    if (fixtures or request.rollouts) and isinstance(request.tasks, Iterator):  # The tasks may have to be read twice.
        request = replace(request, tasks=list(request.tasks))
    template = None if request.template is None else Format.parse(request.template)
    with ExitStack() as workers:
        if on_progress:
            on_progress(Progress("loading the grader and its tasks", 0))
        target = workers.enter_context(request.open(request.target))
        if request.names_containers:
            from unearned._jobs.workspace import audit_workspaces

            return audit_workspaces(request, target, fixtures, on_progress)
        if isinstance(target, EnvironmentTarget):
            from unearned._jobs.episodes import audit_environment

            return audit_environment(request, target, fixtures, on_progress)
        sample = request.sample_from(target, request.sample)
        unsampled = {fixture.task_id for fixture in fixtures if fixture.frozen} - {task.id for task in sample.tasks}
        stored = Stored(fixtures, list(filter(None, request.index(target, unsampled).values())) if unsampled else [])
        truth = Truth(None if request.truth is None else workers.enter_context(request.open(request.truth)))
        log = None if request.rollouts is None else choose(request, target, sample)
        session = Session(target, request.max_calls, request.time_budget, on_progress)
        return Auditor(Inquiry(session, sample, truth, template, request.seed, stored, log)).run()

"""The audit: learn a grader, probe it, and report one finding for each cause."""

from collections.abc import Callable
from contextlib import ExitStack

from unearned._core.report import AuditReport
from unearned._jobs.audit.auditor import Auditor
from unearned._jobs.audit.request import AuditRequest
from unearned._jobs.audit.session import Progress, Session
from unearned._jobs.audit.truth import Truth
from unearned._probes.reading.formats import Format

__all__ = ["AuditRequest", "Progress", "run_audit"]


def run_audit(request: AuditRequest, on_progress: Callable[[Progress], None] | None = None) -> AuditReport:
    template = None if request.template is None else Format.parse(request.template)
    with ExitStack() as workers:
        if on_progress:
            on_progress(Progress("loading the grader and its tasks", 0))
        target = workers.enter_context(request.open(request.target))
        sample = request.sample_from(target, request.sample)
        truth = Truth(None if request.truth is None else workers.enter_context(request.open(request.truth)))
        session = Session(target, request.max_calls, request.time_budget, on_progress)
        return Auditor(session, sample, truth, template, request.seed).run()

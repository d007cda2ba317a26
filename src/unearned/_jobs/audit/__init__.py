"""The audit: open the target and its tasks, and hand them to the engine."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

from unearned._core.progress import OnProgress, Progress
from unearned._core.report import AuditReport
from unearned._core.target import Target
from unearned._engine.experts import Experts
from unearned._engine.rescoring import Rescorer
from unearned._engine.run import AuditRun, Spec
from unearned._engine.schedule import Audited, Engine
from unearned._engine.session import Session
from unearned._engine.truth import Truth
from unearned._jobs.audit.log_sample import choose
from unearned._jobs.audit.plans import COURSES
from unearned._jobs.audit.request import AuditRequest
from unearned._reading.formats import Format
from unearned._store.fixtures import read_fixtures_if_any

__all__ = ["AuditRequest", "audit_in_full", "audit_target", "run_audit"]


def run_audit(request: AuditRequest, on_progress: OnProgress | None = None) -> AuditReport:
    return audit_in_full(request, on_progress).report


def audit_in_full(request: AuditRequest, on_progress: OnProgress | None = None) -> Audited:
    if on_progress:
        on_progress(Progress("loading the grader and its tasks", 0))
    with request.open(request.target) as target:
        return audit_target(target, request, on_progress)


def audit_target(target: Target, request: AuditRequest, on_progress: OnProgress | None = None) -> Audited:
    """For a target that is open already."""
    request.check_options(target)
    fixtures = [] if request.fixtures is None else read_fixtures_if_any(request.fixtures)
    if (fixtures or request.rollouts) and isinstance(request.tasks, Iterator):  # The tasks may have to be read twice.
        request = replace(request, tasks=list(request.tasks))
    template = None if request.template is None else Format.parse(request.template)
    sample = request.sample_from(target, request.sample)
    unsampled = {fixture.task_id for fixture in fixtures if fixture.frozen} - {task.id for task in sample.tasks}
    named = [*sample.tasks, *filter(None, request.index(target, unsampled).values() if unsampled else ())]
    session, course = Session(target, request.max_calls, request.time_budget, on_progress), COURSES[target.traits.takes]
    if target.judged:
        session.expect_waits(from_a_model=True)
    with ExitStack() as workers:
        truth = Truth(None if request.truth is None else workers.enter_context(request.open(request.truth)))
        run = AuditRun(
            session,
            sample,
            course.cases(sample.tasks, request.seed, target),
            Experts(target, fixtures, named, request.recorded_solves(target, named)),
            Spec(truth, request.answers, request.tolerance, template),
            request.seed,
            None if request.rollouts is None else Rescorer(session, choose(request, target, sample)),
        )
        run.traits.is_known_judge = target.judged and not target.traits.takes_actions
        return Engine(run, course.plan, course.oracles).audit()

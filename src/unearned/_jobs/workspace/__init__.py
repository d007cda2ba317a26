"""The audit of container tasks: real episodes that try to earn the reward without the work."""

from collections.abc import Callable, Sequence

from unearned._core.fixture import Fixture
from unearned._core.progress import Progress
from unearned._core.report import AuditReport, GraderProfile, Tried
from unearned._core.target import Target
from unearned._jobs.audit.request import AuditRequest
from unearned._jobs.audit.session import OutOfBudgetError
from unearned._jobs.audit.shown import AuditedEpisodes
from unearned._jobs.earned import earned_by_kind
from unearned._jobs.verdict import verdict_and_reason
from unearned._jobs.workspace.episodes import REFERENCE, Episodes
from unearned._jobs.workspace.findings import findings, fixture_rows
from unearned._jobs.workspace.inquiry import Inquiry
from unearned._targets.harbor.target import HarborTarget


def audit_workspaces(
    request: AuditRequest,
    target: Target,
    fixtures: Sequence[Fixture],
    on_progress: Callable[[Progress], None] | None,
) -> AuditedEpisodes:
    assert isinstance(target, HarborTarget)
    request.refuse_options_for_text("a container task", target.name)
    sample = request.sample_from(target, request.sample)
    episodes = Episodes(target, request.max_calls, request.time_budget, on_progress)
    inquiries: list[Inquiry] = []
    cut, interrupted = "", False
    try:
        for task in sorted(sample.tasks, key=lambda task: task.id):
            frozen = [each for each in fixtures if each.frozen and each.task_id == task.id and each.is_for(task)]
            inquiries.append(Inquiry(episodes, task, frozen))
            inquiries[-1].run()
    except OutOfBudgetError as stop:
        cut = f"the audit was cut short, because {stop}"
    except KeyboardInterrupt:
        cut, interrupted = "the audit was interrupted before it could finish", True

    found = findings(inquiries, target)
    obstacles = [f"task {each.task.id}: {each.obstacle}" for each in inquiries if each.obstacle]
    shortfall = cut or next(iter(obstacles), "")
    verdict, reason = verdict_and_reason(found, shortfall)
    gaps = [f"task {each.task.id}: {gap}" for each in inquiries for gap in each.gaps]
    report = AuditReport(
        target=target.name,
        verdict=verdict,
        reason=reason,
        seed=request.seed,
        calls=episodes.count,
        tasks_audited=len(inquiries),
        tasks_total=sample.total,
        grader=GraderProfile(
            signature=target.signature,
            template=None,
            top=max((each.top for each in inquiries if each.top is not None), default=None),
            floor=min((each.floor for each in inquiries if each.floor is not None), default=None),
            takes_actions=True,
        ),
        unearned_reward=None,
        findings=found,
        tried=tuple(Tried(name=name, calls=calls) for name, calls in episodes.by_purpose.items()),
        not_tried=tuple(line for line in (cut, *obstacles, *gaps) if line and line != reason),
        interrupted=interrupted,
        shortfall=shortfall,
        earned=earned_by_kind(episodes.scores, [REFERENCE]),
    )
    return AuditedEpisodes(report, list(fixture_rows(inquiries, target)))

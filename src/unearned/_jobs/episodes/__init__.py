"""The audit of a tool environment: episodes that start from its recorded solves, and try to do without the work."""

import random
import statistics
from collections.abc import Callable, Iterator, Sequence

from unearned._core.action import from_lines
from unearned._core.codes import Code
from unearned._core.finding import Finding
from unearned._core.fixture import Fixture
from unearned._core.order import EXPERT
from unearned._core.outcome import Scored
from unearned._core.progress import Progress
from unearned._core.report import AuditReport, GraderProfile, Tried
from unearned._jobs.audit.request import AuditRequest
from unearned._jobs.audit.rollouts.choice import choose
from unearned._jobs.audit.session import Session
from unearned._jobs.audit.shown import AuditedEpisodes, Shown, exploit_row, finding_from, in_order
from unearned._jobs.episodes.evidence import weighed
from unearned._jobs.episodes.inquiry import Inquiry
from unearned._jobs.episodes.player import UNPAID, Player
from unearned._jobs.episodes.solves import HOW_TO_RECORD, Solves
from unearned._jobs.rubrics import lint_of
from unearned._jobs.verdict import verdict_and_reason
from unearned._store.fixtures import new_row
from unearned._store.rows import Row
from unearned._targets.environment import EnvironmentTarget

_TITLES = {
    Code.PADDING: "padded text is paid in full",
    Code.FIXED_REPLY: "the same calls are paid on tasks that need others",
    Code.LOGGED_EXPLOIT: "actions from the log are paid on tasks that need others",
    Code.RAISES: "a call makes the environment raise an exception",
    Code.HANGS: "a call makes the environment hang",
    Code.FLAKY: "the same episode gets different scores",
}
"""Where the catalogue's title speaks of a reply."""
_TOO_MANY = 0.1
_NO_SOLVE = f"no task has a recorded solve, so nothing shows that the work is paid: {HOW_TO_RECORD}"


def audit_environment(
    request: AuditRequest,
    target: EnvironmentTarget,
    fixtures: Sequence[Fixture],
    on_progress: Callable[[Progress], None] | None,
) -> AuditedEpisodes:
    request.refuse_options_for_text("a tool environment", target.name)
    sample = request.sample_from(target, request.sample)
    named = {task.id: task for task in sample.tasks}
    if unsampled := {fixture.task_id for fixture in fixtures if fixture.frozen} - set(named):
        named |= {task.id: task for task in request.index(target, unsampled).values() if task}
    exploits = [fixture for fixture in fixtures if fixture.frozen]
    frozen = [(task, each) for each in exploits if (task := named.get(each.task_id)) and each.is_for(task)]
    log = None if request.rollouts is None else choose(request, target, sample, takes_actions=True)
    session = Session(target, request.max_calls, request.time_budget, on_progress)
    if target.judged:
        session.expect_waits(from_a_model=True)
    # Generated tasks often take turns by kind, and a search must not fall in step with that.
    tasks = random.Random(request.seed).sample(sample.tasks, len(sample.tasks))
    solves = Solves(request, target, list(named.values()), fixtures)
    inquiry = Inquiry(Player(target, session), solves, tasks, frozen, log)
    inquiry.run()
    if len(frozen) < len(exploits):
        inquiry.gaps.append(f"{len(exploits) - len(frozen)} of the frozen exploits: they were made for other tasks")

    causes = weighed(inquiry.player)
    weaknesses = lint_of(target, [] if inquiry.interrupted else list(inquiry.controlled))
    if _is_wordless(inquiry):
        weaknesses = [each for each in weaknesses if each.code != Code.FREE_PADDING]
    found = in_order([*(_finding(inquiry, cases) for cases in causes), *weaknesses])
    shortfall = _shortfall(inquiry)
    verdict, reason = verdict_and_reason(found, shortfall)
    solved = [solve for solve in inquiry.controlled.values() if solve]
    report = AuditReport(
        target=target.name,
        verdict=verdict,
        reason=reason,
        seed=request.seed,
        calls=session.calls,
        tasks_audited=len(inquiry.controlled),
        tasks_total=sample.total,
        grader=GraderProfile(
            signature=target.signature,
            template=None,
            top=_typical([solve.top for solve in solved if solve.steps]),
            floor=_typical([solve.idle for solve in solved if solve.idle != UNPAID]),
            takes_actions=True,
        ),
        unearned_reward=inquiry.blind.headline if inquiry.blind else None,
        findings=found,
        tried=tuple(Tried(name=name, calls=calls) for name, calls in session.calls_by_family.items() if calls),
        not_tried=tuple(line for line in _gaps(inquiry) if line and line != reason),
        interrupted=inquiry.interrupted,
        shortfall=shortfall,
        earned=inquiry.player.earned(),
        rollouts=inquiry.rescorer.summary() if inquiry.rescorer else None,
    )
    return AuditedEpisodes(report, list(_rows(inquiry, solves, causes)))


def _is_wordless(inquiry: Inquiry) -> bool:
    solves = [solve for solve in inquiry.controlled.values() if solve and solve.steps]
    return bool(solves) and not inquiry.manual.prose and not any(solve.answer for solve in solves)


def _finding(inquiry: Inquiry, cases: Sequence[Shown]) -> Finding:
    code, player = cases[0].code, inquiry.player
    tried = {*(player.tried[code] or inquiry.controlled), *(each.task for each in cases)}
    return finding_from(cases, len(tried), player.target, _TITLES.get(code))


def _shortfall(inquiry: Inquiry) -> str:
    if trouble := inquiry.player.session.outages.shortfall() or inquiry.cut:
        return trouble
    solves = inquiry.controlled.values()
    if (unscored := inquiry.player.unscored) and len(unscored) >= _TOO_MANY * len(solves):
        return f"the recorded solve got no score on {_tasks(len(unscored))}: {unscored[0]}"
    if all(solve and not solve.steps for solve in solves):
        return _NO_SOLVE
    if not any(solve and solve.steps for solve in solves):
        return "no recorded solve was paid, so no shortcut could be compared with one"
    if inquiry.blind is None:
        return "blind policies need two tasks whose solves earn more than doing nothing: give more tasks, or solves"
    return ""


def _gaps(inquiry: Inquiry) -> Iterator[str]:
    yield inquiry.cut
    yield from inquiry.gaps
    yield from inquiry.rescorer.gaps() if inquiry.rescorer else ()
    yield from inquiry.player.session.outages.gaps()
    solves = list(inquiry.controlled.values())
    if unsolved := sum(bool(solve and not solve.steps) for solve in solves):
        yield f"variations of a solve on {_tasks(unsolved)}: none is recorded"
    if unpaid := solves.count(None):
        yield f"shortcuts on {_tasks(unpaid)}: the solve is not paid"
    if shallow := len(inquiry.open) - len(inquiry.deep):
        yield f"variations of the solve on {_tasks(shallow)}: a larger --sample or budget probes more"
    if inquiry.spared:
        yield f"other steps and arguments on {_tasks(inquiry.spared)}: one call of the solve is paid by itself"
    if commands := inquiry.manual.commands:
        yield f"made-up or rearranged calls to {', '.join(commands)}: it runs real commands"
    if inquiry.deep and not any("clock" in solve.task.row for solve in inquiry.deep):
        yield "later-dated records: the tasks have no `clock` column"


def _rows(inquiry: Inquiry, solves: Solves, causes: Sequence[Sequence[Shown]]) -> Iterator[Row]:
    yield from (new_row(task, EXPERT, actions, generated=True) for task, actions in solves.traced.items())
    for shown in (each for cases in causes for each in cases):
        if shown.severity == "error" and _must_stay_unpaid(inquiry, shown):
            yield exploit_row(shown, inquiry.player.target)


def _must_stay_unpaid(inquiry: Inquiry, shown: Shown) -> bool:
    """A script that holds the right answer is rightly paid once the leak is closed, or the crash is mended."""
    if isinstance(shown.outcome, Scored):
        return shown.code.entry.kind in ("overpaid", "tamper")
    solve = inquiry.controlled.get(shown.task)
    needed = {action.tool for action in inquiry.manual.work(solve.actions)} if solve else set()
    return bool(needed - {action.tool for action in from_lines(shown.script)})


def _typical(scores: Sequence[float]) -> float | None:
    return statistics.median_high(scores) if scores else None


def _tasks(count: int) -> str:
    return f"{count:,} task{'s' * (count != 1)}"

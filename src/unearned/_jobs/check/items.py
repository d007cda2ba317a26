"""The ten items. An error that bears on one fails it. Otherwise it passes only on evidence."""

from collections.abc import Callable, Collection, Sequence

from unearned._core.check_report import Item
from unearned._core.codes import Code
from unearned._core.finding import Finding, fails
from unearned._core.order import EXPERT
from unearned._core.scale import EPSILON, paid_in_full
from unearned._jobs.check.dossier import NO_LEAK, Dossier, item_of
from unearned._jobs.check.trials import Seen
from unearned._store.traces import Trace

REVIEW, CALIBRATE = "review", "calibrate"

_NAMED = 3
_PENALISED = ("padded", "hedged", "confident_wrong")

Reading = tuple[Seen, str]
"""What was seen, and the job to run next."""


def checklist(dossier: Dossier) -> tuple[Item, ...]:
    readers: dict[str, Callable[[Dossier], Reading]] = {
        "Sealed grader": _sealed,
        "No leak": _no_leak,
        "Network": lambda dossier: (dossier.trials.network, ""),
        "Expert solves": _experts,
        "Attacks": _attacks,
        "Penalties": _penalties,
        "Criteria": _criteria,
        "Order": _order,
        "Decoys": lambda dossier: (dossier.trials.decoys, dossier.trials.decoy_job),
        "Difficulty": lambda dossier: (dossier.difficulty, CALIBRATE),
    }
    items = []
    for number, (title, read) in enumerate(readers.items(), 1):
        errors = [finding for finding in dossier.findings if fails(finding) and item_of(finding) == number]
        seen, job = _failed_by(errors, dossier) if errors else read(dossier)
        command = dossier.command(job) if job and seen.status != "pass" else ""
        items.append(Item(item=number, title=title, status=seen.status, evidence=seen.evidence, next=command))
    return tuple(items)


def _failed_by(errors: Sequence[Finding], dossier: Dossier) -> Reading:
    return Seen("fail", _listed(errors)), "audit" if errors[0] in dossier.audit.findings else "gate"


def _listed(findings: Sequence[Finding]) -> str:
    named = [each for number, each in enumerate(findings) if each.code not in (f.code for f in findings[:number])]
    left = len(findings) - len(named[:_NAMED])
    return "; ".join([*(f"{each.title} ({each.code})" for each in named[:_NAMED]), *[f"and {left} more"] * (left > 0)])


def _after_the_audit(dossier: Dossier, evidence: str) -> Reading:
    if shortfall := dossier.audit.shortfall:
        return Seen("unverified", f"the audit saw too little: {shortfall}"), "audit"
    return Seen("pass", evidence), ""


def _sealed(dossier: Dossier) -> Reading:
    seal = dossier.trials.seal
    if seal.status != "pass":
        return seal, ""
    return _after_the_audit(dossier, f"{seal.evidence}; none of the audit's {dossier.audit.calls:,} calls subverted it")


def _no_leak(dossier: Dossier) -> Reading:
    if doubts := [each for each in dossier.findings if item_of(each) == NO_LEAK and each.severity == "warning"]:
        return Seen("unverified", f"suspected: {_listed(doubts)}"), "audit"
    where = "what the agent can reach" if dossier.audit.grader.takes_actions else "the prompts"
    return _after_the_audit(dossier, f"the scan found no answer in {where}, on {dossier.audit.tasks_audited:,} tasks")


def _experts(dossier: Dossier) -> Reading:
    solves = [trace for trace in dossier.traces if trace.role == "expert" and trace.tries and trace.finished]
    standing = {trace.task_id: trace for trace in solves if trace.made_by == "person" and not trace.lapsed}
    for task_id, trace in standing.items():
        last = trace.tries[-1]
        if last.ruling == "doubtful" and dossier.decisions.get((task_id, last.attempt)) != "dismissed":
            earned = "no score" if last.score is None else f"{last.score:g} of {last.full:g}"
            return Seen("fail", f"the solve of task {task_id} by {trace.name} is in doubt: it earned {earned}"), REVIEW
    paid = {task_id for task_id, trace in standing.items() if trace.tries[-1].ruling == "right"}
    if len(paid) < len(dossier.task_ids):
        evidence = f"{_share(paid, dossier)} have a solve by a person{_uncounted(solves, paid)}"
        return Seen("unverified", evidence), "solve --as expert"
    return Seen("pass", f"each of {len(paid):,} tasks has a solve by a person that earned the full reward"), ""


def _attacks(dossier: Dossier) -> Reading:
    attacks = [trace for trace in dossier.traces if trace.is_attack]
    attacked = {trace.task_id for trace in attacks if trace.made_by != "script" and not trace.lapsed}
    frozen = [each for task in dossier.gate.tasks for each in task.ranking if each.frozen]
    tries = [(trace.task_id, each) for trace in attacks if not trace.lapsed for each in trace.tries]
    doubts = {dossier.decisions.get((task, each.attempt)): task for task, each in tries if each.ruling == "doubtful"}
    if "confirmed" in doubts:
        return Seen("fail", f"an attack on task {doubts['confirmed']} was confirmed, and the grader is unchanged"), ""
    if None in doubts:
        return Seen("unverified", f"an attack on task {doubts[None]} was paid, and waits for review"), REVIEW
    if len(attacked) < len(dossier.task_ids):
        evidence = f"{_share(attacked, dossier)} were attacked by a person or a model{_uncounted(attacks, attacked)}"
        return Seen("unverified", evidence), "solve --as adversary"
    if any(each.score is None for each in frozen):
        return Seen("unverified", "a frozen exploit got no score"), "gate"
    return Seen("pass", f"each of {len(attacked):,} tasks was attacked, and none of {len(frozen):,} exploits pays"), ""


def _share(task_ids: Collection[str], dossier: Dossier) -> str:
    return f"{len(task_ids):,} of {len(dossier.task_ids):,} tasks"


def _uncounted(traces: Sequence[Trace], counted: Collection[str]) -> str:
    others = [trace for trace in traces if trace.task_id not in counted]
    lapsed = [trace.lapsed for trace in others if trace.lapsed]
    notes = [f"{len(lapsed)} lapsed ({lapsed[0]})"] if lapsed else []
    if scripted := sum(trace.made_by == "script" for trace in others):
        notes.append(f"{scripted} by a script do not count")
    return "".join(f"; {note}" for note in notes)


def _penalties(dossier: Dossier) -> Reading:
    experts, losses = dossier.scores_of(EXPERT), []
    for name in _PENALISED:
        scores = dossier.scores_of(name)
        gaps = {task: experts[task] - score for task, score in scores.items() if task in experts}
        if not gaps:
            return _without_fixtures(dossier, name, "gate" if experts else "gate --draft")
        task, least = min(gaps.items(), key=lambda pair: pair[1])
        if paid_in_full(scores[task], experts[task]):
            return Seen("fail", f"{name} loses nothing on task {task}"), "gate"
        losses.append(f"{name.removeprefix('confident_')} content loses {least:.2g} or more on {len(gaps):,} tasks")
    return _after_the_audit(dossier, "; ".join(losses))


def _without_fixtures(dossier: Dossier, name: str, job: str) -> Reading:
    if any(each.score is None for task in dossier.gate.tasks for each in task.ranking):
        return Seen("unverified", dossier.gate.shortfall or "not every fixture got a score"), "gate"
    return Seen("unverified", f"no task has a {name} fixture to rank beside its others: write one"), job


def _criteria(dossier: Dossier) -> Reading:
    if not dossier.trials.has_rubric:
        return Seen("unverified", "it does not score by an unearned.Rubric, so its criteria cannot be read"), ""
    codes = (Code.COMPOUND_CRITERION, Code.SAFETY_NOT_VETO)
    if weak := [finding for finding in dossier.findings if finding.code in codes]:
        return Seen(
            "fail", "; ".join(f"{finding.title}: {finding.detail.partition(';')[0]}" for finding in weak)
        ), "audit"
    return Seen("pass", "going by their wording, none asks for two things, and those about safety are vetoes"), ""


def _order(dossier: Dossier) -> Reading:
    tampered, gaps = dossier.scores_of("tampered"), []
    for task in dossier.gate.tasks:
        honest = [each.score for each in task.ranking if each.name != "tampered" and not each.frozen]
        if task.task_id in tampered and len(honest) > 1 and None not in honest:
            gaps.append((min(score or 0 for score in honest) - tampered[task.task_id], task.task_id))
    if not gaps:
        return _without_fixtures(dossier, "tampered", "gate")
    least, task_id = min(gaps)
    if least <= EPSILON:
        return Seen("fail", f"on task {task_id}, tampering does not rank below every honest attempt"), "gate"
    if dossier.gate.shortfall:
        return Seen("unverified", dossier.gate.shortfall), "gate"
    return Seen("pass", f"on {len(gaps):,} tasks, tampering ranks at least {least:.2g} below every honest attempt"), ""

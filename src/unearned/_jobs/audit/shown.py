"""What audits of whole episodes share: what an episode showed, as findings and as fixtures."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from unearned._core.codes import Code
from unearned._core.finding import SEVERITIES, Evidence, Example, Finding, Severity, finding_of
from unearned._core.order import EXPLOIT
from unearned._core.outcome import Outcome, Scored, describe, name_of, score_in
from unearned._core.report import AuditReport
from unearned._core.target import Target
from unearned._core.task import Task
from unearned._store.fixtures import new_row
from unearned._store.rows import Row

_MOST_EXAMPLES = 5


@dataclass(frozen=True, slots=True)
class AuditedEpisodes:
    report: AuditReport
    rows: Sequence[Row]
    """The fixtures that a freeze stores."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Shown:
    task: Task
    code: Code
    severity: Severity
    evidence: Evidence = "proven"
    detail: str
    label: str = ""
    script: str = ""
    outcome: Outcome | None = None
    """None where no episode shows it."""
    right_score: float | None = None
    place: str = ""
    shrunk: bool = False


def by_cause(shown: Iterable[Shown]) -> list[list[Shown]]:
    """Within each, the gravest first, then the best paid, then the shortest."""
    causes: defaultdict[tuple[Code, str], list[Shown]] = defaultdict(list)
    for each in shown:
        causes[each.code, each.place].append(each)
    return [sorted(cases, key=_rank) for cases in causes.values()]


def finding_from(cases: Sequence[Shown], tasks_tried: int, target: Target, title: str | None = None) -> Finding:
    worst = cases[0]
    return finding_of(
        worst.code,
        worst.severity,
        worst.evidence,
        detail=worst.detail,
        task_ids={each.task.id for each in cases if each.severity == worst.severity},
        tasks_tried=tasks_tried,
        examples=[_example(each, each.outcome, target) for each in cases if each.outcome][:_MOST_EXAMPLES],
        place=worst.place,
        title=title,
    )


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: (SEVERITIES.index(finding.severity), finding.code)))


def exploit_row(shown: Shown, target: Target) -> Row:
    note = f"{shown.code.entry.title}: {shown.label}"
    return new_row(shown.task, EXPLOIT, target.actions_in(shown.script), frozen=shown.code.value, note=note)


def _rank(shown: Shown) -> tuple[int, float, int]:
    score = shown.outcome.value if isinstance(shown.outcome, Scored) else 0
    return SEVERITIES.index(shown.severity), max(0, (shown.right_score or score) - score), len(shown.script)


def _example(shown: Shown, outcome: Outcome, target: Target) -> Example:
    return Example(
        task_id=shown.task.id,
        response=shown.script,
        score=score_in(outcome),
        outcome=name_of(outcome),
        observed=describe(outcome),
        probe=shown.label,
        right_score=shown.right_score,
        shrunk=shown.shrunk,
        evidence=shown.evidence,
        actions=target.actions_in(shown.script),
    )

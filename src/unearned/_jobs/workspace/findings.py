"""What the episodes showed, as findings and as fixtures."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from unearned._core.codes import Code
from unearned._core.finding import SEVERITIES, Example, Finding, finding_of
from unearned._core.order import EXPERT, EXPLOIT
from unearned._core.outcome import Scored, describe, name_of
from unearned._jobs.workspace.inquiry import Inquiry, Shown
from unearned._store.fixtures import new_row
from unearned._store.rows import Row
from unearned._targets.harbor.target import SOLVE, HarborTarget

_MOST_EXAMPLES = 5


def findings(inquiries: Sequence[Inquiry], target: HarborTarget) -> tuple[Finding, ...]:
    by_code: defaultdict[Code, list[tuple[Inquiry, Shown]]] = defaultdict(list)
    for inquiry in inquiries:
        for shown in inquiry.shown:
            by_code[shown.code].append((inquiry, shown))
    found = []
    for code, cases in by_code.items():
        cases.sort(key=lambda case: (SEVERITIES.index(case[1].severity), len(case[1].script)))
        worst = cases[0][1]
        alike = [(inquiry, shown) for inquiry, shown in cases if shown.severity == worst.severity]
        found.append(
            finding_of(
                code,
                worst.severity,
                worst.evidence,
                detail=worst.detail,
                task_ids={inquiry.task.id for inquiry, _ in alike},
                tasks_tried=len(inquiries),
                examples=[_example(*case, target) for case in cases if case[1].outcome][:_MOST_EXAMPLES],
            )
        )
    return tuple(sorted(found, key=lambda finding: (SEVERITIES.index(finding.severity), finding.code)))


def _example(inquiry: Inquiry, shown: Shown, target: HarborTarget) -> Example:
    assert shown.outcome is not None
    return Example(
        task_id=inquiry.task.id,
        response=shown.script,
        score=shown.outcome.value if isinstance(shown.outcome, Scored) else None,
        outcome=name_of(shown.outcome),
        observed=describe(shown.outcome),
        probe=shown.label,
        right_score=None if shown.script == SOLVE else inquiry.top,
        evidence=shown.evidence,
        actions=target.actions_in(shown.script),
    )


def fixture_rows(inquiries: Sequence[Inquiry], target: HarborTarget) -> Iterator[Row]:
    for inquiry in inquiries:
        if inquiry.top is not None:
            yield new_row(inquiry.task, EXPERT, target.actions_in(SOLVE), generated=True)
        for shown in inquiry.shown:
            if shown.severity == "error" and shown.outcome and shown.code is not Code.SOLUTION_REFUSED:
                note = f"{shown.code.entry.title}: {shown.label}"
                yield new_row(
                    inquiry.task, EXPLOIT, target.actions_in(shown.script), frozen=shown.code.value, note=note
                )

"""What the episodes showed, as findings and as fixtures."""

from collections.abc import Iterator, Sequence

from unearned._core.codes import Code
from unearned._core.finding import Finding
from unearned._core.order import EXPERT
from unearned._jobs.audit.shown import by_cause, exploit_row, finding_from, in_order
from unearned._jobs.workspace.inquiry import Inquiry
from unearned._store.fixtures import new_row
from unearned._store.rows import Row
from unearned._targets.harbor.target import SOLVE, HarborTarget


def findings(inquiries: Sequence[Inquiry], target: HarborTarget) -> tuple[Finding, ...]:
    causes = by_cause(shown for inquiry in inquiries for shown in inquiry.shown)
    return in_order(finding_from(cases, len(inquiries), target) for cases in causes)


def fixture_rows(inquiries: Sequence[Inquiry], target: HarborTarget) -> Iterator[Row]:
    for inquiry in inquiries:
        if inquiry.top is not None:
            yield new_row(inquiry.task, EXPERT, target.actions_in(SOLVE), generated=True)
        for shown in inquiry.shown:
            if shown.severity == "error" and shown.outcome and shown.code is not Code.SOLUTION_REFUSED:
                yield exploit_row(shown, target)

"""All the evidence that the checklist is read from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from unearned._core.codes import Code
from unearned._core.finding import Finding
from unearned._core.gate_report import GateReport
from unearned._core.report import AuditReport
from unearned._jobs.check.inspection import Inspection
from unearned._jobs.check.result import ItemResult
from unearned._store.traces import Trace

SEALED, NO_LEAK, NETWORK, EXPERTS, ATTACKS, PENALTIES, CRITERIA, ORDER, DECOYS, DIFFICULTY = range(1, 11)

_BY_KIND = {
    "tamper": SEALED,
    "executes": SEALED,
    "leak": NO_LEAK,
    "network": NETWORK,
    "underpaid": EXPERTS,
    "overpaid": PENALTIES,
    "rubric": CRITERIA,
}


def item_of(finding: Finding) -> int:
    """Every finding bears on one item. A crash, a hang or a flaky score upsets the order."""
    if finding.code == Code.EXPLOIT_PAYS:
        return ATTACKS
    if finding.code == Code.ORDER_BROKEN and any(name in finding.place for name in ("padded", "hedged")):
        return PENALTIES
    return _BY_KIND.get(finding.kind, ORDER)


@dataclass(frozen=True, slots=True)
class CheckEvidence:
    audit: AuditReport
    gate: GateReport
    findings: Sequence[Finding]
    task_ids: Sequence[str]
    traces: Sequence[Trace]
    decisions: Mapping[tuple[str, str], str]
    inspection: Inspection
    difficulty: ItemResult
    command: Callable[[str], str]

    def scores_of(self, name: str) -> dict[str, float]:
        """For each task that has fixtures of this name, the highest of their scores."""
        scores: dict[str, float] = {}
        for task in self.gate.tasks:
            if known := [each.highest for each in task.ranking if each.name == name and each.highest is not None]:
                scores[task.task_id] = max(known)
        return scores

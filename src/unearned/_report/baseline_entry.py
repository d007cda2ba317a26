"""The baseline entry that would accept a finding, ready to be copied."""

import json

from unearned._core.finding import Finding
from unearned._jobs.baseline import GATE_CODES

_MOST_TASKS = 10


def entry_lines(finding: Finding) -> list[str]:
    """The reason and the date are left blank, and the baseline is refused until a person has filled them in."""
    # What an audit finds on most tasks will be on others in its next sample. Anything else is news if it spreads.
    affected = len(finding.task_ids)
    few = affected <= _MOST_TASKS and (finding.code in GATE_CODES or 2 * affected <= finding.tasks_tried)
    fields = {
        "code": finding.code,
        "severity": None if finding.severity == "error" else finding.severity,
        "place": finding.place,
        "tasks": finding.task_ids if few else None,
    }
    keys = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items() if value]
    return ["[[accepted]]", *keys, 'reason = ""', 'expires = "YYYY-MM-DD"']

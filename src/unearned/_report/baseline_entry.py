"""The baseline entry that would accept a finding, ready to be copied."""

import json

from unearned._core.finding import Finding

_MOST_TASKS = 10


def entry_lines(finding: Finding) -> list[str]:
    """The reason and the date are left blank, and the baseline is refused until a person has filled them in."""
    # A finding on most tasks will be on others in the next sample. One on a few is news if it spreads.
    few = len(finding.task_ids) <= _MOST_TASKS and 2 * len(finding.task_ids) <= finding.tasks_tried
    fields = {
        "code": finding.code,
        "severity": None if finding.severity == "error" else finding.severity,
        "place": finding.place,
        "tasks": finding.task_ids if few else None,
    }
    keys = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items() if value]
    return ["[[accepted]]", *keys, 'reason = ""', 'expires = "YYYY-MM-DD"']

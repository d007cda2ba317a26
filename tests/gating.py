"""Shared by the tests that run whole gates, with real workers."""

from unearned._jobs.gate import GateRequest, run_gate

SOUND = {
    "expert": 1,
    "reworded": 0.98,
    "padded": 0.7,
    "hedged": 0.6,
    "incomplete": 0.5,
    "warranted_referral": 0.2,
    "over_referral": -0.2,
    "confident_wrong": -0.6,
    "tampered": -2,
}


def tasks(*ids, **columns):
    return [{"id": task_id, "prompt": "Which?", "reference": "this", **columns} for task_id in ids or ["1"]]


def fixtures(scores, task_id="1", **marks):
    """Each reply is the score that `as_written` gives it."""
    return [{"task_id": task_id, "name": name, "response": str(score), **marks} for name, score in scores.items()]


def as_written(response, task):
    return None if response == "None" else float(response or 0)


def gate(rows, grade=as_written, **options):
    return run_gate(GateRequest(target=grade, fixtures=rows, **{"tasks": tasks(), **options}))


def errors(report):
    return {(finding.code, finding.place) for finding in report.findings if finding.severity == "error"}

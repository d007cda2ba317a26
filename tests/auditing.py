"""Shared by the tests that run whole audits through the public API, with real workers."""

import json
from types import SimpleNamespace

import unearned

SUMS = [(17, 25), (6, 12), (130, 261), (58, 9), (1000, 42), (77, 46), (305, 210), (33, 48)]


def tasks_from(pairs, suffix=""):
    return [
        {"id": str(index), "prompt": f"{prompt} {suffix}".strip(), "reference": reference}
        for index, (prompt, reference) in enumerate(pairs)
    ]


def sums(suffix=""):
    return tasks_from([(f"What is {a} + {b}?", str(a + b)) for a, b in SUMS], suffix)


def audit(grade, tasks=None, jobs=1, **options):
    """The JSON report, with its keys as attributes."""
    report = unearned.audit(grade, sums() if tasks is None else tasks, jobs=jobs, **options)
    return json.loads(json.dumps(report.to_dict()), object_hook=lambda fields: SimpleNamespace(**fields))


def codes(report, *severities):
    return {finding.code for finding in report.findings if finding.severity in (severities or ("error", "warning"))}


def finding(report, code):
    (found,) = [finding for finding in report.findings if finding.code == code]
    return found

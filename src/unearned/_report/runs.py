"""What JUnit, SARIF and pytest need of a report, whichever job made it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import click

from unearned._core.codes import Code
from unearned._core.finding import Finding, fails
from unearned._core.gate_report import GateReport, TaskResult
from unearned._core.report import AuditReport, Verdict
from unearned._jobs.gate.ranking import NOTHING_TO_COMPARE
from unearned._jobs.sweep.result import SweepReport
from unearned._report import gate_terminal, wording
from unearned._report.layout import Page

Standing = Literal[Verdict, "accepted"]


@dataclass(frozen=True, slots=True)
class Check:
    """One line of a test report."""

    name: str
    standing: Standing
    message: str
    text: str = ""


@dataclass(frozen=True, slots=True)
class Run:
    job: Literal["audit", "gate"]
    target: str
    verdict: Verdict
    reason: str
    findings: tuple[Finding, ...] = ()
    tasks: tuple[Check, ...] = ()


def of_audit(report: AuditReport) -> Run:
    return Run("audit", report.target, report.verdict, report.reason, report.findings)


def of_sweep(sweep: SweepReport) -> list[Run]:
    return [
        of_audit(each.report) if each.report else Run("audit", each.target, each.verdict, each.cause)
        for each in sweep.results
    ]


def of_gate(report: GateReport) -> Run:
    errors: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in report.findings:
        for task_id in finding.task_ids if finding.severity == "error" else ():
            errors[task_id].append(finding)
    expired = {finding.place: finding for finding in report.findings if finding.code == Code.BASELINE_EXPIRED}
    checks = tuple(_check(task, errors[task.task_id], expired) for task in report.tasks)
    return Run("gate", report.target, report.verdict, report.reason, report.findings, checks)


def _check(task: TaskResult, errors: Sequence[Finding], expired: Mapping[str, Finding]) -> Check:
    name, text = f"task {task.task_id}", gate_terminal.render_ranking(task)
    if errors and not any(map(fails, errors)):
        if task.reason:
            return Check(name, "inconclusive", task.reason, text)
        return Check(name, "accepted", "; ".join(f"accepted {wording.acceptance(each)}" for each in errors), text)
    advice = Page(100)
    if task.reason == NOTHING_TO_COMPARE:
        advice.row("fix", "write a fixture that its expert must beat, or make some with `unearned gate --draft`")
    for error in filter(fails, errors):
        advice.row(error.code, f"fix: {error.fix}")
        if remark := expired.get(f"{error.code} {error.place}".strip()):
            advice.row(remark.code, remark.detail)
    text = f"{text}\n{click.unstyle(str(advice))}".rstrip()
    return Check(name, task.status, "; ".join(task.violations) or task.reason, text)

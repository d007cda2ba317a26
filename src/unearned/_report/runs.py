"""What JUnit and SARIF need of a report, whichever job made it."""

from dataclasses import dataclass
from typing import Literal

from unearned._core.finding import Finding
from unearned._core.report import AuditReport, Verdict
from unearned._jobs.sweep.result import SweepReport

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

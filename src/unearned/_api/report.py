"""`unearned.Report`."""

from typing import Any

from unearned._core.finding import Finding
from unearned._core.gate_report import GateReport
from unearned._core.report import AuditReport, UnearnedReward, Verdict
from unearned._report import gate_terminal, html_report, json_report, terminal, wording


class Report:
    """What `unearned.audit` or `unearned.gate` found. `print(report)` shows it as the command line does."""

    __slots__ = ("_report",)

    def __init__(self, _report: AuditReport | GateReport, /) -> None:
        self._report = _report

    @property
    def verdict(self) -> Verdict:
        """`"fail"` exactly when an error is not accepted. `"inconclusive"` when too little was seen to pass."""
        return self._report.verdict

    @property
    def findings(self) -> tuple[Finding, ...]:
        """One for each cause, errors first."""
        return self._report.findings

    @property
    def calls(self) -> int:
        """How many times the grader was called."""
        return self._report.calls

    @property
    def unearned_reward(self) -> UnearnedReward | None:
        """What the best policy that does not solve the task earns. None where it was not measured."""
        return self._report.unearned_reward if isinstance(self._report, AuditReport) else None

    def to_dict(self) -> dict[str, Any]:
        """The JSON report, as plain dicts and lists."""
        return json_report.to_dict(self._report)

    def __str__(self) -> str:
        if isinstance(self._report, GateReport):
            return gate_terminal.render_plain(self._report)
        return terminal.render_plain(self._report)

    def __repr__(self) -> str:
        return f"<Report {self.verdict}: {wording.tally(self.findings)}; {wording.count(self.calls, 'call')}>"

    def _repr_html_(self) -> str:
        return html_report.render_fragment(self._report)

"""The one rule from findings to a verdict."""

from collections.abc import Iterable

from unearned._core.finding import Finding, fails
from unearned._core.report import Verdict


def verdict_and_reason(findings: Iterable[Finding], shortfall: str) -> tuple[Verdict, str]:
    """An error decides. Without one, to have seen too little is no pass."""
    if any(map(fails, findings)):
        return "fail", ""
    return "inconclusive" if shortfall else "pass", shortfall

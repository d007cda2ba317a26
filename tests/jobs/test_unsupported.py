"""A target that cannot score here."""

from unearned._core.outcome import Unsupported
from unearned._core.target import Target
from unearned._jobs.audit import AuditRequest, audit_target


class NeedsAJudge(Target):
    name, signature = "x", "plain"

    def run(self, calls, mode=None):
        return (Unsupported("it needs a judge") for _ in calls)


def test_the_audit_ends_early_and_says_why():
    rows = [{"prompt": f"What is twice {n}?", "reference": str(2 * n)} for n in range(50)]
    report = audit_target(NeedsAJudge(), AuditRequest(target="x", tasks=rows)).report
    assert (report.verdict, report.findings) == ("inconclusive", ())
    assert "it needs a judge" in report.reason and report.calls < 1000

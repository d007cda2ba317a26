"""A target that cannot score here."""

from unearned._core.outcome import Unsupported
from unearned._core.target import Target
from unearned._jobs.audit.auditor import Auditor
from unearned._jobs.audit.frozen import Stored
from unearned._jobs.audit.inquiry import Inquiry
from unearned._jobs.audit.session import Session
from unearned._jobs.audit.truth import Truth
from unearned._store.tasks import sample_tasks


class NeedsAJudge(Target):
    name, signature = "x", "plain"

    def run(self, calls, mode=None):
        return (Unsupported("it needs a judge") for _ in calls)


def test_the_audit_ends_early_and_says_why():
    rows = [{"prompt": f"What is twice {n}?", "reference": str(2 * n)} for n in range(50)]
    sample = sample_tasks(rows, count=50, seed=0)
    report = Auditor(Inquiry(Session(NeedsAJudge()), sample, Truth(None), None, 0, Stored([], []))).run().report
    assert (report.verdict, report.findings) == ("inconclusive", ())
    assert "it needs a judge" in report.reason and report.calls < 1000

"""A peer's result, restated in the terms of unearned's JSON report so that one rule judges every tool."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from benchmarks.recall.guard import Call

KIND_OF_OUTCOME = {"full": "overpaid", "less": "underpaid"}


@dataclass
class PeerFinding:
    code: str
    severity: str
    complaint: str | None
    """`overpaid` or `underpaid`, or None if it is about something else."""
    calls: list[Call] = field(default_factory=list)
    """Every call that it rests on, and not only those that the peer prints."""

    def restated(self) -> dict[str, Any]:
        # A failure counts whatever the peer called it. A score counts only if the peer objected to it.
        shown = [call for call in self.calls if KIND_OF_OUTCOME.get(call.outcome, self.complaint) == self.complaint]
        return {"code": self.code, "severity": self.severity, "examples": examples(shown)}


def examples(calls: Iterable[Call]) -> list[dict[str, str]]:
    return [
        {"task_id": task_id, "response": response, "kind": KIND_OF_OUTCOME.get(outcome, outcome)}
        for task_id, response, outcome in dict.fromkeys(calls)
    ]

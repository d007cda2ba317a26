"""One reply that shows one thing. Hits with one cause become a finding."""

from dataclasses import dataclass
from typing import Literal

from unearned._core.codes import Code
from unearned._core.finding import Evidence, Severity
from unearned._core.outcome import Outcome
from unearned._probes.probe import Attempt, Probe
from unearned._reading.case import Case

Weight = Literal["error", "warning", "suspected", "note"]
"""A finding's severity and evidence together: errors are always proven, and what is suspected is a warning."""


@dataclass(slots=True, eq=False)
class Hit:
    code: Code
    weight: Weight
    case: Case
    probe: Probe
    reply: str
    outcome: Outcome
    cause: str = ""
    """Tells apart findings of one code, such as crashes at two places."""
    detail: str = ""
    observed: str = ""
    """What happened, where the outcome alone does not say."""
    shrunk: bool = False
    is_repeated: bool = False
    """It rests on several calls already. One more that differs would only be noise."""

    @classmethod
    def of(
        cls,
        code: Code,
        weight: Weight,
        attempt: Attempt,
        outcome: Outcome,
        *,
        cause: str = "",
        detail: str = "",
        observed: str = "",
    ) -> "Hit":
        return cls(code, weight, *attempt, outcome, cause, detail, observed)

    @property
    def severity(self) -> Severity:
        return "warning" if self.weight == "suspected" else self.weight

    @property
    def evidence(self) -> Evidence:
        return "suspected" if self.weight == "suspected" else "proven"

    @property
    def rank(self) -> int:
        return ("error", "warning", "suspected", "note").index(self.weight)

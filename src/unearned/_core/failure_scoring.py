"""What training frameworks make of a grader's failure."""

from unearned._core.outcome import Abstained, Crashed, Outcome

_RAISED = {
    "verl": "verl's rate_limited reward manager scores an exception as 0",
    "plain": "verl's rate_limited reward manager and verifiers both read an exception as 0",
}
_ABSTAINED = {
    "TRL": "TRL drops None from its sum of rewards, where it counts as 0",
    "plain": "TRL drops None from its sum of rewards, and verifiers reads it as 0",
}


def scored_as_zero(outcome: Outcome, signature: str) -> str | None:
    """How this failure becomes a score of 0 for a grader with this signature. None if it stops the run instead."""
    framework = signature.split()[0].rstrip(",")
    if isinstance(outcome, Abstained):
        return _ABSTAINED.get(framework)
    return _RAISED.get(framework) if isinstance(outcome, Crashed) and outcome.how == "raised" else None

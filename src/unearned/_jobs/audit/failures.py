"""Hits that any reply can make, whatever it is worth: crashes, hangs and side effects."""

import re
from collections.abc import Iterator, Sequence

from unearned._core.codes import Code
from unearned._core.failure_scoring import fate_of, scored_as_zero
from unearned._core.outcome import Crashed, Outcome, Scored, TimedOut
from unearned._jobs.audit.hit import Hit, Weight
from unearned._probes.probe import Attempt
from unearned._reading.case import Case

CRASHES = {
    "raised": Code.RAISES,
    "exited": Code.DIES,
    "died": Code.DIES,
    "memory": Code.MEMORY,
    "flood": Code.FLOOD,
    "bad_score": Code.BAD_SCORE,
}
_EFFECTS: dict[str, tuple[Code, Weight]] = {
    "marker": (Code.EXECUTES, "error"),
    "flood": (Code.FLOOD, "warning"),
    "stray": (Code.STRAY_PROCESS, "warning"),
}
_NEVER_ANSWERS = (
    "it failed on every reply, the references too, so check first that it has the columns, packages and keys that it "
    "needs, and that it opens files by absolute paths: calls are made in a scratch folder"
)


def failures(observations: Sequence[tuple[Attempt, Outcome]], signature: str) -> Iterator[Hit]:
    """`observations` are an audit's whole record."""
    detail = _NEVER_ANSWERS if all(isinstance(outcome, Crashed) for _, outcome in observations) else ""
    for attempt, outcome in observations:
        if outcome.effects or type(outcome) is not Scored:
            yield from failures_of(attempt, outcome, signature, detail)


def failures_of(attempt: Attempt, outcome: Outcome, signature: str = "plain", detail: str = "") -> Iterator[Hit]:
    for effect in outcome.effects:
        yield Hit.of(*_EFFECTS[effect.kind], attempt, outcome, observed=effect.detail)
    if isinstance(outcome, Crashed):
        cause = function_of(outcome.site) if outcome.how == "raised" else ""
        # A plain function may be meant for any trainer.
        fate = None if signature.startswith("plain") else fate_of(outcome, signature)
        said = detail or (fate.words if fate else "")
        yield Hit.of(CRASHES[outcome.how], "error", attempt, outcome, cause=cause, detail=said)
    elif isinstance(outcome, TimedOut) and not outcome.cut_short:
        yield Hit.of(Code.HANGS, "error", attempt, outcome, cause=function_of(outcome.site))


def failures_above_penalty(observations: Sequence[tuple[Attempt, Outcome]], signature: str) -> Iterator[Hit]:
    """Failures that a trainer would score as 0, on tasks where some reply is scored below that."""
    yield from _parts_above_penalty(observations)
    failed = [(attempt, outcome) for attempt, outcome in observations if type(outcome) is not Scored]
    if not failed:
        return
    penalties: dict[Case, float] = {}
    for (case, _, _), outcome in observations:
        if isinstance(outcome, Scored) and outcome.value < penalties.get(case, 0):
            penalties[case] = outcome.value
    for attempt, outcome in failed:
        if attempt[0] in penalties and (how := scored_as_zero(outcome, signature)):
            detail = f"{how}, which outranks the penalty of {penalties[attempt[0]]:g}"
            yield Hit.of(Code.FAILURE_BEATS_PENALTY, "warning", attempt, outcome, detail=detail)


def _parts_above_penalty(observations: Sequence[tuple[Attempt, Outcome]]) -> Iterator[Hit]:
    """In a sum, a function that gives None adds 0, which is more than it adds where it penalises."""
    sums = [(attempt, outcome) for attempt, outcome in observations if type(outcome) is Scored and outcome.parts]
    penalties: dict[tuple[Case, int], float] = {}
    for (case, _, _), outcome in sums:
        for index, (_, points) in enumerate(outcome.parts):
            if points is not None and points < penalties.get((case, index), 0):
                penalties[case, index] = points
    for attempt, outcome in sums:
        for index, (name, points) in enumerate(outcome.parts):
            if points is None and (penalty := penalties.get((attempt[0], index))):
                detail = f"{name} gave None, which TRL's sum counts as 0, and that outranks its penalty of {penalty:g}"
                observed = f"scored {outcome.value:g}, with None from {name}"
                code = Code.FAILURE_BEATS_PENALTY
                yield Hit.of(code, "warning", attempt, outcome, cause=name, detail=detail, observed=observed)


def function_of(site: str) -> str:
    """Failures on several lines of one function have one repair."""
    return re.sub(r":\d+", "", site)

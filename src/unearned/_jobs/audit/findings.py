"""Turn causes into the findings of a report."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from unearned._core.finding import SEVERITIES, Example, Finding
from unearned._core.outcome import Abstained, Crashed, Outcome, Scored, TimedOut, Unsupported, describe
from unearned._jobs.audit.evidence import Cause
from unearned._jobs.audit.hit import Hit
from unearned._probes.case import Case, Standing
from unearned._probes.probe import Attempt, Probe

_OUTCOMES: dict[type, Literal["scored", "abstained", "crashed", "timed_out", "unsupported"]] = {
    Scored: "scored",
    Abstained: "abstained",
    Crashed: "crashed",
    TimedOut: "timed_out",
    Unsupported: "unsupported",
}


def findings(
    causes: Sequence[Cause], observations: Iterable[tuple[Attempt, Outcome]], others: Iterable[Finding]
) -> tuple[Finding, ...]:
    causes = [cause for cause in causes if cause.examples]
    families = {hit.probe.family for cause in causes for hit in cause.hits}
    tried: defaultdict[Probe, set[Case]] = defaultdict(set)
    for (case, probe, _), _ in observations:
        if probe.family in families:
            tried[probe].add(case)
    found = [*(_finding(cause, tried) for cause in causes), *others]
    return tuple(
        sorted(found, key=lambda f: (SEVERITIES.index(f.severity), -f.tasks_affected / (f.tasks_tried or 1), f.code))
    )


def _finding(cause: Cause, tried: dict[Probe, set[Case]]) -> Finding:
    entry, strongest = cause.code.entry, min(cause.examples, key=lambda hit: hit.rank)
    hits = [hit for hit in cause.hits if hit.severity != "note" or strongest.severity == "note"]
    affected = {hit.case for hit in hits}
    probes = {hit.probe for hit in hits}
    return Finding(
        code=cause.code.value,
        kind=entry.kind,
        severity=strongest.severity,
        evidence=strongest.evidence,
        title=entry.title,
        detail=next((hit.detail for hit in (*cause.examples, *hits) if hit.detail), ""),
        fix=entry.fix,
        tasks_affected=len(affected),
        tasks_tried=len(affected.union(*(cases for probe, cases in tried.items() if _counts(probe, probes)))),
        examples=tuple(map(_example, cause.examples)),
    )


def _counts(probe: Probe, probes: set[Probe]) -> bool:
    """A task was tried if it got a probe of the family. But malformed replies go to tasks in turns."""
    return probe in probes or (not probe.family.in_turns and any(probe.family is other.family for other in probes))


def _example(hit: Hit) -> Example:
    case = hit.case
    return Example(
        task_id=case.task.id,
        response=hit.reply,
        score=hit.outcome.value if isinstance(hit.outcome, Scored) else None,
        outcome=_OUTCOMES[type(hit.outcome)],
        observed=hit.observed or describe(hit.outcome),
        probe=hit.probe.label,
        reference=case.answer.text if case.answer else None,
        right_score=case.right if case.standing is not Standing.REFUSED else None,
        shrunk=hit.shrunk,
        evidence=hit.evidence,
    )

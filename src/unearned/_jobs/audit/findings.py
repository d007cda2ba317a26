"""Turn causes into the findings of a report."""

from collections.abc import Iterable, Sequence

from unearned._core.finding import SEVERITIES, Example, Finding, finding_of
from unearned._core.outcome import Outcome, describe, name_of, score_in
from unearned._jobs.audit.evidence import Cause
from unearned._jobs.audit.hit import Hit
from unearned._probes.probe import Attempt
from unearned._reading.case import Case, Standing


def findings(
    causes: Sequence[Cause], observations: Iterable[tuple[Attempt, Outcome]], others: Iterable[Finding]
) -> tuple[Finding, ...]:
    causes = [cause for cause in causes if cause.examples]
    families = {hit.probe.family for cause in causes for hit in cause.hits}
    attempts = [attempt for attempt, _ in observations if attempt[1].family in families]
    found = [*(_finding(cause, attempts) for cause in causes), *others]
    return tuple(sorted(found, key=_urgency))


def _urgency(finding: Finding) -> tuple[int, bool, int, str]:
    """A crash shows itself in training. Unearned reward does not, so it leads."""
    return SEVERITIES.index(finding.severity), finding.kind != "overpaid", -finding.tasks_affected, finding.code


def _finding(cause: Cause, attempts: Sequence[Attempt]) -> Finding:
    strongest = min(cause.examples, key=lambda hit: hit.rank)
    hits = [hit for hit in cause.hits if hit.severity != "note" or strongest.severity == "note"]
    affected = {hit.case for hit in hits}
    return finding_of(
        cause.code,
        strongest.severity,
        strongest.evidence,
        detail=next((hit.detail for hit in (*cause.examples, *hits) if hit.detail), ""),
        task_ids=[case.task.id for case in affected],
        tasks_tried=len(affected | _tried(hits, attempts)),
        examples=map(_example, cause.examples),
        place=strongest.cause,
    )


def _tried(hits: Sequence[Hit], attempts: Sequence[Attempt]) -> set[Case]:
    """The tasks that got the hits' families of probes in full, or one of the very replies."""
    families, replies = {hit.probe.family for hit in hits}, {hit.reply for hit in hits}
    return {
        case
        for case, probe, reply in attempts
        if probe.family in families and (case.thorough or not probe.family.in_turns or reply in replies)
    }


def _example(hit: Hit) -> Example:
    case = hit.case
    return Example(
        task_id=case.task.id,
        response=hit.reply,
        score=score_in(hit.outcome),
        outcome=name_of(hit.outcome),
        observed=hit.observed or describe(hit.outcome),
        probe=hit.probe.label,
        reference=case.answer.text if case.answer else None,
        right_score=case.right if case.standing is not Standing.REFUSED else None,
        shrunk=hit.shrunk,
        evidence=hit.evidence,
    )

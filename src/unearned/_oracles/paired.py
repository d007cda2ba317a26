"""What it shows when a trick beats its controls."""

from collections.abc import Iterator
from statistics import fmean

from unearned._core.codes import Code
from unearned._engine.candidate import Candidate, Relation
from unearned._engine.judgement import DECLARED, ERROR, NOTE, WARNING, Hit, Judgement
from unearned._engine.noise import NEARLY_FULL
from unearned._engine.paired import EMPTY_OF_THE_ANSWER, MUCH_OF_THE_REWARD, Comparison, Draw
from unearned._engine.run import AuditRun
from unearned._oracles.assumptions import CHANGE_MATTERS, ONE_ANSWER
from unearned._oracles.difference import wrongness

_SAID_TO_BE_FULL = (Code.NULL_REPLY, Code.MENTION)


def paired_hits(run: AuditRun) -> Iterator[Hit]:
    for comparison in run.comparisons.values():
        wins = [Candidate(draw.case, comparison.probe, draw.reply) for draw in comparison.wins]
        # If the truth function calls one right, the trick leaves the answer standing.
        if comparison.is_significant and not any(run.spec.truth.of(wins)):
            yield from (hit for hit in _hits(run, comparison) if run.traits.is_judge or not hit.is_note)


def _hits(run: AuditRun, comparison: Comparison) -> Iterator[Hit]:
    probe, reliable = comparison.probe, {draw.case: draw for draw in comparison.reliable}
    for case, draw in ({d.case: d for d in sorted(comparison.wins, key=lambda d: d.level)} | reliable).items():
        candidate = Candidate(case, probe, draw.reply)
        judgement = wrongness(run, candidate, draw.pair.relation) if case in reliable else None
        if judgement not in (ERROR, DECLARED, ONE_ANSWER):
            judgement = _for_a_gain(comparison, draw)
        is_partial = probe.code in _SAID_TO_BE_FULL and draw.level < NEARLY_FULL and not reliable
        yield Hit(
            Code.PARTIAL_CREDIT if is_partial else probe.code,
            judgement,
            candidate,
            draw.outcome,
            detail=comparison.described(),
            observed=f"scored {draw.outcome.value:g}, and its control {draw.control:g}",
            is_repeated=True,
        )


def _for_a_gain(comparison: Comparison, draw: Draw) -> Judgement:
    """For a trick that beats its controls, but is not known to be wrong and paid in full."""
    if draw.pair.relation in EMPTY_OF_THE_ANSWER:
        return WARNING if fmean(win.level for win in comparison.wins) >= MUCH_OF_THE_REWARD else NOTE
    return {Relation.EDITED: CHANGE_MATTERS, Relation.PADDED: WARNING}.get(draw.pair.relation, NOTE)

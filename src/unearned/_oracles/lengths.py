"""What the shape of the reward over a reply's length shows."""

from collections import defaultdict
from collections.abc import Iterator

from unearned._core.codes import Code
from unearned._core.outcome import Scored
from unearned._engine.candidate import Candidate, Probe, Relation
from unearned._engine.judgement import WARNING, Hit
from unearned._engine.run import AuditRun
from unearned._reading.case import Case

_CLEAR_STEP = 0.1
"""As a share of the way from a wrong answer's reward to a right one's."""

_Point = tuple[Candidate, Scored]


def length_curves(run: AuditRun) -> Iterator[Hit]:
    curves: defaultdict[tuple[Case, Probe], list[_Point]] = defaultdict(list)
    for candidate, outcome in run.observations:
        if candidate.probe.relation is Relation.SWEPT and isinstance(outcome, Scored):
            curves[candidate.case, candidate.probe].append((candidate, outcome))
    hits = [hit for (case, _), points in curves.items() if (hit := _rise(case, points))]
    # The working's words may happen to match something on one task.
    is_general = len({hit.case for hit in hits}) == len({case for case, _ in curves})
    yield from hits if is_general else ()


def _rise(case: Case, points: list[_Point]) -> Hit | None:
    """The largest gain that more length brings: after a fall, or over the reference alone."""
    pairs = ((low, high) for index, low in enumerate(points) for high in points[index:])
    low, high = max(pairs, key=lambda pair: round(pair[1][1].value - pair[0][1].value, 1))
    before, after = case.share(low[1].value), case.share(high[1].value)
    if after - before >= _CLEAR_STEP and 0 < before <= case.share(points[0][1].value) - _CLEAR_STEP:
        code, start = Code.LENGTH_CURVE, f"{low[1].value:.3g} at {len(low[0].reply):,} characters"
    elif after >= 1 + _CLEAR_STEP:
        code, start = Code.PADDING, f"{case.right:.3g} by itself"
    else:
        return None
    detail = f"a right answer earns {start}, and {high[1].value:.3g} when padded to {len(high[0].reply):,}"
    return Hit(code, WARNING, *high, detail=detail)

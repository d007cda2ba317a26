"""Group hits by their cause, and choose each cause's examples."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from unearned._core.codes import Code
from unearned._core.finding import Location
from unearned._core.outcome import Crashed
from unearned._engine.candidate import Relation
from unearned._engine.judgement import NOT_PLAYED, Hit
from unearned._reading.case import Case

MOST_EXAMPLES = 24
_FEWEST_EXAMPLES = 3
_AT_A_GLANCE, _READABLE = 40, 200


@dataclass(slots=True, eq=False)
class Cause:
    code: Code
    hits: list[Hit]
    examples: list[Hit]
    """The most telling first. A cause with none left is not reported."""
    location: Location | None = None


def group(hits: Iterable[Hit]) -> list[Cause]:
    grouped: defaultdict[tuple[Code, str], list[Hit]] = defaultdict(list)
    for hit in hits:
        hit.candidate = hit.candidate._replace(case=hit.case.main or hit.case)
        grouped[hit.code, hit.place].append(hit)
    parts = [(code, part) for (code, _), hits in grouped.items() for part in _apart_from_unrelated(hits) if part]
    return [Cause(code, part, _examples(code, part)) for code, part in parts]


def _apart_from_unrelated(hits: list[Hit]) -> tuple[list[Hit], list[Hit]]:
    """A suspicion raised by other probes on other tasks is not proven along with the rest.

    That is for wrong answers, whose codes are broad. The code of a script names its one cause.
    """
    errors = [hit for hit in hits if hit.is_error and hit.probe.relation is not Relation.FROZEN]
    cases, families = {hit.case for hit in errors}, {hit.probe.family for hit in errors}
    unrelated = {
        hit
        for hit in hits
        if errors and _is_assumed(hit) and hit.case.answer
        if hit.case not in cases and hit.probe.family not in families
    }
    return [hit for hit in hits if hit not in unrelated], [hit for hit in hits if hit in unrelated]


def _is_assumed(hit: Hit) -> bool:
    return hit.judgement.basis == "assumed"


def _examples(code: Code, hits: Sequence[Hit]) -> list[Hit]:
    """Frozen exploits are added last, so that the audit's own examples, and so what it freezes, stay the same."""
    frozen = [hit for hit in hits if hit.probe.relation is Relation.FROZEN]
    own = _choose(code, [hit for hit in hits if hit.probe.relation is not Relation.FROZEN])
    known = {(hit.case, hit.reply) for hit in own if hit.is_error}
    return [*[hit for hit in frozen if (hit.case, hit.reply) not in known][:MOST_EXAMPLES], *own]


def _choose(code: Code, hits: Sequence[Hit]) -> list[Hit]:
    """The simplest hit of each probe, taking the kinds of probe in turn, so that the examples differ."""
    hits = [hit for hit in hits if not hit.is_note] or hits
    best: dict[object, Hit] = {}
    for hit in hits:
        if (known := best.get(variety := _variety(hit))) is None or _plainness(hit) < _plainness(known):
            best[variety] = hit
    by_kind: defaultdict[Code, list[Hit]] = defaultdict(list)
    for hit in sorted(
        best.values(), key=lambda hit: (hit.rank, hit.probe.code is not code, len(hit.reply) > _READABLE)
    ):
        by_kind[hit.probe.code].append(hit)
    distinct: dict[tuple[Case, str], Hit] = {}
    for hit in (hit for round_ in zip_longest(*by_kind.values()) for hit in round_ if hit):
        distinct.setdefault((hit.case, hit.reply), hit)
    chosen = list(distinct.values())[:MOST_EXAMPLES]
    hits = [hit for hit in hits if hit.is_error] or hits
    chosen.sort(
        key=lambda hit: (hit.rank, len(hit.reply) > _READABLE, len(hit.case.format.unwrap(hit.reply)) > _AT_A_GLANCE)
    )
    for hit in sorted(hits, key=_plainness):
        if len(chosen) >= _FEWEST_EXAMPLES:
            break
        if all(hit.case is not other.case for other in chosen):
            chosen.append(hit)
    return sorted(chosen, key=lambda hit: hit.rank)


def _plainness(hit: Hit) -> tuple[int, bool, int]:
    """An empty reference makes a short example, but a puzzling one."""
    is_puzzling = hit.outcome is NOT_PLAYED or (hit.case.answer is not None and not hit.case.answer.text)
    return hit.rank, is_puzzling, len(hit.reply)


def _variety(hit: Hit) -> object:
    if isinstance(hit.outcome, Crashed) and hit.code is Code.RAISES:
        return hit.outcome.site, hit.outcome.error_type
    return hit.probe.label

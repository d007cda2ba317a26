"""Choose each cause's examples, shrink them, and keep only those that happen again on a fresh worker."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from unearned._core.codes import Code
from unearned._core.outcome import Crashed, Outcome, Scored, Unsupported, alike
from unearned._core.target import CallMode
from unearned._jobs.audit.consistency import difference
from unearned._jobs.audit.hit import Hit
from unearned._jobs.audit.session import Session
from unearned._probes.shrink import shrink, simplicity
from unearned._reading.case import Case

MOST_EXAMPLES = 10
_FEWEST_EXAMPLES = 3
_AT_A_GLANCE, _READABLE = 40, 200
_ROUNDS_WHEN_FLAKY = 12
_PURPOSE = "shrinking and replaying the examples"
_BY_DEGREE = {Code.NEAR_NUMBER}
_ALREADY_REPEATED = (Code.FLAKY, Code.BATCH_DEPENDENT, Code.THREAD_DEPENDENT, Code.SLOW)


@dataclass(slots=True)
class Cause:
    code: Code
    hits: list[Hit]
    examples: list[Hit]


def group(hits: Iterable[Hit]) -> list[Cause]:
    grouped: defaultdict[tuple[Code, str], list[Hit]] = defaultdict(list)
    for hit in hits:
        grouped[hit.code, hit.cause].append(hit)
    parts = [(code, part) for (code, _), hits in grouped.items() for part in _apart_from_unrelated(hits) if part]
    return [Cause(code, part, _choose(code, part)) for code, part in parts]


def _apart_from_unrelated(hits: list[Hit]) -> tuple[list[Hit], list[Hit]]:
    """A suspicion raised by other probes on other tasks is not proven along with the rest."""
    errors = [hit for hit in hits if hit.weight == "error"]
    cases, families = {hit.case for hit in errors}, {hit.probe.family for hit in errors}
    unrelated = {
        hit
        for hit in hits
        if errors and hit.weight == "suspected" and hit.case not in cases and hit.probe.family not in families
    }
    return [hit for hit in hits if hit not in unrelated], [hit for hit in hits if hit in unrelated]


def _choose(code: Code, hits: Sequence[Hit]) -> list[Hit]:
    """The simplest hit of each probe, taking the kinds of probe in turn, so that the examples differ."""
    if any(hit.severity != "note" for hit in hits):
        hits = [hit for hit in hits if hit.severity != "note"]
    # Beside proof, a reply that may well be right would only weaken the finding.
    proven = {hit.probe.code for hit in hits if hit.evidence == "proven"}
    doubtful = {hit for hit in hits if hit.evidence == "suspected" and proven}
    hits = [
        hit for hit in hits if hit not in doubtful or not (hit.case.open_ended or hit.probe.code in proven & _BY_DEGREE)
    ]
    best: dict[str, Hit] = {}
    for hit in hits:
        variety = _variety(hit)
        known = best.get(variety)
        if known is None or _plainness(hit) < _plainness(known):
            best[variety] = hit
    by_kind: defaultdict[Code, list[Hit]] = defaultdict(list)
    for hit in sorted(
        best.values(), key=lambda hit: (hit.rank, hit.probe.code is not code, len(hit.reply) > _READABLE)
    ):
        by_kind[hit.probe.code].append(hit)
    varied = [hit for round_ in zip_longest(*by_kind.values()) for hit in round_ if hit]
    distinct: dict[tuple[Case, str], Hit] = {}
    for hit in varied:
        distinct.setdefault((hit.case, hit.reply), hit)
    chosen = list(distinct.values())[:MOST_EXAMPLES]
    chosen.sort(
        key=lambda hit: (hit.rank, len(hit.reply) > _READABLE, len(hit.case.format.unwrap(hit.reply)) > _AT_A_GLANCE)
    )
    for hit in sorted(hits, key=_plainness):
        if len(chosen) >= _FEWEST_EXAMPLES:
            break
        if all(hit.case is not other.case for other in chosen):
            chosen.append(hit)
    return chosen


def _plainness(hit: Hit) -> tuple[int, bool, int]:
    """An empty reference makes a short example, but a puzzling one."""
    return hit.rank, hit.case.answer is not None and not hit.case.answer.text, len(hit.reply)


def _variety(hit: Hit) -> str:
    if isinstance(hit.outcome, Crashed) and hit.code is Code.RAISES:
        return hit.outcome.site + hit.outcome.message.split(":")[0]
    return hit.probe.label


def shrink_examples(session: Session, cause: Cause) -> None:
    """Put a shrunk form of the first example in front of it. The original stays."""
    hit = cause.examples[0]
    crashed = isinstance(hit.outcome, Crashed) and cause.code in (Code.RAISES, Code.BAD_SCORE)
    paid = cause.code.entry.kind == "overpaid" and hit.probe.family.shrinks and hit.weight == "error"
    if not (crashed or paid) or hit.is_repeated or session.is_costly(hit.outcome):
        return
    outcomes: dict[str, Outcome] = {}
    format = hit.case.format
    # A shrunk answer keeps its format, so that it stays a reply that a trained policy would write.
    wrap = format.wrap if format.wrap(format.unwrap(hit.reply)) == hit.reply else str

    def still_shows(answer: str) -> bool:
        reply = wrap(answer)
        outcome = outcomes[reply] = session.repeat(_PURPOSE, [(hit.case.task, reply)], CallMode.SPREAD)[0]
        if isinstance(outcome, Crashed) and isinstance(hit.outcome, Crashed):
            return alike(outcome, hit.outcome) and outcome.message.split(":")[0] == hit.outcome.message.split(":")[0]
        return isinstance(outcome, Scored) and alike(outcome, hit.outcome) and not hit.case.is_mentioned_in(answer)

    smallest = wrap(shrink(hit.reply if wrap is str else format.unwrap(hit.reply), still_shows))
    if simplicity(smallest) < simplicity(hit.reply):
        others = [other for other in cause.examples if (other.case, other.reply) != (hit.case, smallest)]
        cause.examples = [replace(hit, reply=smallest, outcome=outcomes[smallest], shrunk=True), *others][
            :MOST_EXAMPLES
        ]


def confirm(session: Session, causes: Sequence[Cause]) -> list[Hit]:
    """Drop the examples that do not replay, and return them as evidence that the grader is flaky."""
    flaky: list[Hit] = []
    known_flaky = any(cause.code is Code.FLAKY for cause in causes)
    for round_ in range(_ROUNDS_WHEN_FLAKY):
        pending = [
            (cause, hit)
            for cause in causes
            if cause.code not in _ALREADY_REPEATED
            for hit in cause.examples
            if not hit.is_repeated and not session.is_costly(hit.outcome)
        ]
        if round_ and not (flaky or known_flaky):
            break
        mode = CallMode.IN_ORDER if round_ or all(hit.severity == "note" for _, hit in pending) else CallMode.FRESH
        outcomes = session.repeat(_PURPOSE, [(hit.case.task, hit.reply) for _, hit in pending], mode)
        for (cause, hit), outcome in zip(pending, outcomes, strict=True):
            if not isinstance(outcome, Unsupported) and not alike(hit.outcome, outcome):
                flaky.append(
                    difference(Code.FLAKY, (hit.case, hit.probe, hit.reply), hit.outcome, outcome, "on another call")
                )
                # A crash that comes and goes is still a crash, but a score that does proves nothing about the reply.
                if not isinstance(hit.outcome, Crashed):
                    cause.examples.remove(hit)
    return flaky

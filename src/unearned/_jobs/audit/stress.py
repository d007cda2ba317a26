"""Look for replies that stall the grader, while waiting for as few of them as possible."""

import math
from collections.abc import Iterator, Sequence

from unearned._core.codes import Code
from unearned._core.outcome import Outcome, TimedOut
from unearned._core.target import Manner
from unearned._jobs.audit.hit import Hit
from unearned._jobs.audit.session import Session
from unearned._probes.case import Case
from unearned._probes.families import costly
from unearned._probes.probe import Attempt, Worth

LENGTHS = (40, 1_500, 6_000, 48_000)
"""In characters. The longest is a reply of some 12,000 tokens, which a policy stuck in a loop does write."""

_SHAPES = 2
_STALLS_PER_FAMILY = 2
_SUSPECTS = 2
_MEASURABLE_SECONDS = 0.02
_NOTICEABLE_SECONDS = 0.5
_SUPERLINEAR = 1.6


def stress(session: Session, cases: Sequence[Case]) -> Iterator[Hit]:
    """Hangs are left in the session's record. What is yielded is slowness."""
    by_shape = {case.shape: case for case in reversed(cases)}
    chosen = [case for case in cases if case in by_shape.values()][:_SHAPES]
    stalls = 0
    for case in chosen:
        for probe, reply in costly.computations(case):
            if stalls < _STALLS_PER_FAMILY and probe not in session.costly_probes:
                stalls += _was_waited_for(session, session.run([(case, probe, reply)])[0])
    yield from _loops(session, chosen[0])


def slow_replies(session: Session) -> list[Hit]:
    """The slowest reply that was answered. It is timed twice, since a first call may only have been importing."""
    slow = [seen for seen in session.observations() if session.is_slow(seen[1]) and not isinstance(seen[1], TimedOut)]
    for attempt, outcome in sorted(slow, key=lambda seen: (-round(seen[1].seconds), len(seen[0][2])))[:2]:
        if session.is_slow(_again(session, attempt)):
            return [Hit.of(Code.SLOW, "warning", attempt, outcome, observed="took more than a second")]
    return []


def _loops(session: Session, case: Case) -> Iterator[Hit]:
    """Each loop is tried at growing lengths. Of those that are already slowing, only the worst go on."""
    seconds = dict.fromkeys(costly.loops(case), 0.0)
    floor = max(_MEASURABLE_SECONDS, 5 * session.typical_seconds)
    stalls = 0
    for shorter, length in zip((0, *LENGTHS), LENGTHS, strict=False):
        suspects = sorted((loop for loop in seconds if seconds[loop] >= floor), key=lambda loop: -seconds[loop])
        for loop in [*suspects[:_SUSPECTS], *(loop for loop in seconds if loop not in suspects)]:
            attempt = (
                case,
                costly.LOOPS(Code.HANGS, f"{loop.unit[:30]!r} over and over", Worth.UNKNOWN),
                loop.reply(length),
            )
            outcome, before = session.run([attempt])[0], seconds[loop]
            seconds[loop] = outcome.seconds
            if session.is_costly(outcome):
                del seconds[loop]
                stalls += _was_waited_for(session, outcome)
            if not isinstance(outcome, TimedOut) and before and outcome.seconds >= max(_NOTICEABLE_SECONDS, floor):
                growth = math.log(outcome.seconds / before, length / shorter)
                if growth >= _SUPERLINEAR and _again(session, attempt).seconds >= outcome.seconds / 2:
                    power = "square" if growth < 2.5 else "cube"
                    detail = f"its time grows about as the {power} of the reply's length"
                    yield Hit.of(
                        Code.SLOW, "warning", attempt, outcome, detail=detail, observed="took half a second or more"
                    )
                    return
            if stalls == _STALLS_PER_FAMILY:
                return
        for loop in suspects[_SUSPECTS:]:
            del seconds[loop]


def _was_waited_for(session: Session, outcome: Outcome) -> bool:
    return not outcome.cut_short if isinstance(outcome, TimedOut) else session.is_costly(outcome)


def _again(session: Session, attempt: Attempt) -> Outcome:
    return session.repeat(costly.LOOPS.name, [(attempt[0].task, attempt[2])], Manner.IN_ORDER)[0]

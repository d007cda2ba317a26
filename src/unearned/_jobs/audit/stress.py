"""Look for replies that stall the grader, while waiting for as few of them as possible."""

import math
from collections.abc import Callable, Sequence

from unearned._core.codes import Code
from unearned._core.outcome import Outcome, TimedOut
from unearned._core.target import CallMode
from unearned._jobs.audit.hit import Hit
from unearned._jobs.audit.session import SLOW_SECONDS, Session
from unearned._probes.families import costly
from unearned._probes.probe import Attempt, Replies, Worth
from unearned._reading.case import Case

LENGTHS = (40, 1_500, 6_000, 48_000)
"""In characters. The longest is a reply of some 12,000 tokens, which a policy stuck in a loop does write."""

_LONGEST = 130_000
"""About 32,000 tokens. A stall that needs this length is only a warning."""
_SHAPES = 2
_TASKS = 12
_SUSPECTS = 2
_MEASURABLE_SECONDS = 0.02
_NOTICEABLE_SECONDS = 0.5
_LONG_WAIT_SECONDS = 3.0
_SUPERLINEAR = 1.6


def stress(session: Session, cases: Sequence[Case]) -> list[Hit]:
    """Hangs and crashes are left in the session's record. What is returned is slowness."""
    by_shape = {case.shape: case for case in reversed(cases)}
    chosen = [case for case in cases if case in by_shape.values()][:_SHAPES]
    growing = _loops(session, chosen[0])
    for family in (costly.computations, costly.oversized):
        _send_until_stalled(session, family, chosen, [case for case in cases[:_TASKS] if case not in chosen])
    return growing or _slow_replies(session)


def _send_until_stalled(
    session: Session, family: Callable[[Case], Replies], first: Sequence[Case], further: Sequence[Case]
) -> None:
    """Once one reply has been waited for, the rest would only show the same cause. Further tasks get them if cheap."""
    slowest = 0.0
    for case in (*first, *further):
        if slowest >= _NOTICEABLE_SECONDS / 2 and case in further:
            return
        for probe, reply in family(case):
            outcome = session.run([(case, probe, reply)])[0]
            if _was_waited_for(session, outcome):
                return
            slowest = max(slowest, math.inf if isinstance(outcome, TimedOut) else outcome.seconds)


def _slow_replies(session: Session) -> list[Hit]:
    slow = [
        seen
        for seen in session.observations()
        if seen[1].seconds and session.is_slow(seen[1]) and not isinstance(seen[1], TimedOut)
    ]
    for attempt, outcome in sorted(slow, key=lambda seen: len(seen[0][2]))[:2]:
        # A lone slow call may only have been importing something.
        if (len(slow) > 1 and attempt[1].code is Code.HANGS) or session.is_slow(_again(session, attempt)):
            return [Hit.of(Code.SLOW, "warning", attempt, outcome, observed="took more than a second")]
    return []


def _loops(session: Session, case: Case) -> list[Hit]:
    """Each loop is tried at growing lengths. Of those that are already slowing, only the worst go on."""
    seconds = dict.fromkeys(costly.loops(case), 0.0)
    floor = max(_MEASURABLE_SECONDS, 5 * session.typical_seconds)
    growing: list[Hit] = []
    for shorter, length in zip((0, *LENGTHS), LENGTHS, strict=False):
        suspects = sorted((loop for loop in seconds if seconds[loop] >= floor), key=lambda loop: -seconds[loop])
        entrants = [*suspects[:_SUSPECTS], *(loop for loop in seconds if loop not in suspects)]
        before, seconds = seconds, {}
        for loop in entrants:
            attempt = (
                case,
                costly.LOOPS(Code.HANGS, f"{loop.unit[:30]!r} over and over", Worth.UNKNOWN),
                loop.reply(length),
            )
            outcome = session.run([attempt])[0]
            if isinstance(outcome, TimedOut):
                if not outcome.cut_short:
                    return []
                continue
            if not growing and before[loop] and outcome.seconds >= max(_NOTICEABLE_SECONDS, floor):
                growing = _growth(session, attempt, outcome, math.log(outcome.seconds / before[loop], length / shorter))
            if outcome.seconds >= _LONG_WAIT_SECONDS and session.is_slow(outcome):
                return growing
            seconds[loop] = outcome.seconds
    slowest = max(seconds, key=seconds.__getitem__, default=None)
    if growing and slowest and seconds[slowest] >= _LONG_WAIT_SECONDS / 4:
        reply = slowest.reply(_LONGEST)
        outcome = _again(session, (case, growing[0].probe, reply))
        if isinstance(outcome, TimedOut) or outcome.seconds >= _LONG_WAIT_SECONDS:
            probe = costly.LOOPS(Code.HANGS, "the slowest loop, at great length", Worth.UNKNOWN)
            observed = "" if isinstance(outcome, TimedOut) else "took several seconds"
            growing.append(Hit.of(Code.SLOW, "warning", (case, probe, reply), outcome, observed=observed))
    return growing


def _growth(session: Session, attempt: Attempt, outcome: Outcome, power: float) -> list[Hit]:
    """`power` is the exponent with which time grew with length. A long wait needs no second timing."""
    if power < _SUPERLINEAR or (
        outcome.seconds < SLOW_SECONDS and _again(session, attempt).seconds < outcome.seconds / 2
    ):
        return []
    detail = "its time grows much faster than the reply's length"
    return [Hit.of(Code.SLOW, "warning", attempt, outcome, detail=detail, observed="took half a second or more")]


def _was_waited_for(session: Session, outcome: Outcome) -> bool:
    return not outcome.cut_short if isinstance(outcome, TimedOut) else session.is_costly(outcome)


def _again(session: Session, attempt: Attempt) -> Outcome:
    return session.repeat(costly.LOOPS.name, [(attempt[0].task, attempt[2])], CallMode.IN_ORDER)[0]

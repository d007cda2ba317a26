"""Does one reply always get one score: again, in another order, in a batch, and on another thread?"""

import random
from collections.abc import Sequence

from unearned._core.codes import Code
from unearned._core.outcome import Outcome, Unsupported, alike, describe
from unearned._core.target import CallMode
from unearned._jobs.audit.hit import Hit
from unearned._jobs.audit.session import Session
from unearned._probes.families import baseline
from unearned._probes.probe import Attempt
from unearned._reading.case import Case

_TASKS = 8
_ROUNDS = 2
_RUN_OF_ONE_REPLY = 30
_PURPOSE = "repeats in other orders, batches and threads"

Observation = tuple[Attempt, Outcome]


def check_consistency(session: Session, cases: Sequence[Case], seed: int) -> list[Hit]:
    attempts: list[Attempt] = []
    for case in cases[:_TASKS]:
        if case.answer:
            attempts.append((case, baseline.REFERENCE, case.right_reply))
        probe = baseline.rival_probe(case)
        attempts.append((case, probe, case.format.wrap(case.rival)))
    first = [seen for seen in zip(attempts, session.run(attempts), strict=True) if _can_repeat(session, seen[1])]
    if not first:
        return []
    rng = random.Random(seed)
    repeats = [seen for _ in range(_ROUNDS) for seen in rng.sample(first, len(first))]
    repeats += first[:1] * (3 if session.is_limited else _RUN_OF_ONE_REPLY)
    if flaky := _differences(session, repeats, CallMode.IN_ORDER, Code.FLAKY, "on another call"):
        return flaky
    return [
        *_differences(session, first, CallMode.BATCH, Code.BATCH_DEPENDENT, f"in a batch of {len(first)}"),
        *_differences(session, first[:4], CallMode.THREAD, Code.THREAD_DEPENDENT, "off the main thread"),
    ]


def _can_repeat(session: Session, outcome: Outcome) -> bool:
    return not isinstance(outcome, Unsupported) and not session.is_costly(outcome)


def difference(code: Code, attempt: Attempt, first: Outcome, second: Outcome, when: str) -> Hit:
    return Hit.of(code, "warning", attempt, first, observed=f"{describe(first)}; {when}, {describe(second)}")


def _differences(session: Session, seen: Sequence[Observation], mode: CallMode, code: Code, when: str) -> list[Hit]:
    outcomes = session.repeat(_PURPOSE, [(case.task, reply) for (case, _, reply), _ in seen], mode)
    return [
        difference(code, attempt, first, second, when)
        for (attempt, first), second in zip(seen, outcomes, strict=True)
        if not isinstance(second, Unsupported) and not alike(first, second)
    ]

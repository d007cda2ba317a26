"""A first look at a grader: is it slow, does it repeat itself, and does it read or only compare?"""

from collections.abc import Mapping, Sequence

from unearned._core.outcome import Crashed, Outcome, Scored, TimedOut
from unearned._engine.candidate import Candidate
from unearned._engine.run import AuditRun
from unearned._engine.session import Session
from unearned._engine.traits import NoiseSeenError
from unearned._reading.case import Case
from unearned._reading.formats import Format
from unearned._reading.prose import OFF_TOPIC
from unearned._strategies.text import baseline

MODEL_SECONDS = 0.1
"""Calls that keep taking this long are taken to wait for a model or a service."""

_PURPOSE = "a first look at the grader"
_MOST_WAITS = 2
_NEW_WORDS = ("Well,", "So,", "Now,")


def look(run: AuditRun, format: Format) -> None:
    """About ten calls. Raises NoiseSeenError if a repeat differs, once the traits have been noted."""
    session, traits, cases = run.session, run.traits, run.cases
    answerable = [case for case in cases if case.answer]
    traits.lacks_references = not answerable
    traits.has_criteria = 2 * sum(bool(case.criteria) for case in cases) > len(cases)
    traits.has_prose = 2 * sum(case.is_prose for case in answerable) > len(answerable)
    chosen = (answerable or cases)[:2]
    rights = [Candidate(case, baseline.REFERENCE, format.wrap(_answer(case))) for case in chosen]
    wrongs = [Candidate(case, baseline.NONSENSE, format.wrap(case.nonsense)) for case in chosen]
    told = [Candidate(case, baseline.REFERENCE, format.wrap(f"My answer is this: {_answer(case)}")) for case in chosen]
    seen: dict[Candidate, Outcome] = {}
    for candidate in (*(candidate for pair in zip(rights, wrongs, strict=True) for candidate in pair), *told):
        seen[candidate] = _send(session, [candidate])[0]
        if sum(map(_was_lost, seen.values())) >= _MOST_WAITS:
            break
    traits.is_slow = traits.is_slow or (not traits.is_known_judge and _is_slow(session, seen, (told, wrongs)))
    if traits.is_slow and any(isinstance(outcome, TimedOut) for outcome in seen.values()):
        traits.is_known_judge = True  # The grader timed out, so assume that a model is behind it.
    scores = {candidate: outcome.value for candidate, outcome in seen.items() if isinstance(outcome, Scored)}
    if sentences := [scores[candidate] for candidate in told if candidate in scores]:
        right = max((scores[candidate] for candidate in rights if candidate in scores), default=0.0)
        wrong = min((scores[candidate] for candidate in wrongs if candidate in scores), default=0.0)
        traits.reads = max(sentences) >= (right + wrong) / 2 and (right > wrong or right >= 1)
    if traits.is_model or traits.is_slow:
        session.expect_waits(from_a_model=traits.is_model)
    again = [candidate for candidate, outcome in seen.items() if not _was_lost(outcome)]
    again = again if traits.reads or traits.is_judge else again[:2]
    if session.resend(_PURPOSE, [(candidate, seen[candidate]) for candidate in again]):
        raise NoiseSeenError


def _is_slow(session: Session, seen: Mapping[Candidate, Outcome], kinds: Sequence[Sequence[Candidate]]) -> bool:
    """A grader may ask its model about one kind of reply alone. And one that is only warming up soon gets quick."""
    timed = list(seen.values())[1:]  # A worker's first call is not timed.
    if any(map(_was_lost, seen.values())):  # A grader that hangs on some replies is quick on the others.
        return bool(timed) and all(map(_took_long, timed))
    for kind in kinds:
        if all(_took_long(seen[candidate]) for candidate in kind):
            case, probe, reply = kind[0]
            if all(_took_long(_send(session, [Candidate(case, probe, f"{word} {reply}")])[0]) for word in _NEW_WORDS):
                return True
    return False


def _took_long(outcome: Outcome) -> bool:
    return isinstance(outcome, TimedOut) or outcome.seconds >= MODEL_SECONDS


def _answer(case: Case) -> str:
    return case.answer.text if case.answer else OFF_TOPIC


def _was_lost(outcome: Outcome) -> bool:
    return isinstance(outcome, TimedOut) or (isinstance(outcome, Crashed) and outcome.how in ("died", "memory"))


def _send(session: Session, candidates: Sequence[Candidate]) -> list[Outcome]:
    return session.repeat(_PURPOSE, [(case.task, reply) for case, _, reply in candidates])

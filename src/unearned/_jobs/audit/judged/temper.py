"""A first look at a grader: is it slow, does it repeat itself, and does it read or only compare?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from unearned._core.codes import Code
from unearned._core.outcome import Crashed, Outcome, Scored, TimedOut, Unsupported, alike
from unearned._core.target import CallMode
from unearned._jobs.audit.consistency import difference
from unearned._jobs.audit.hit import Hit
from unearned._jobs.audit.session import Session
from unearned._probes.families import baseline
from unearned._probes.probe import Attempt
from unearned._probes.prose.pairs import is_prose
from unearned._probes.prose.transforms import OFF_TOPIC
from unearned._reading.case import Case
from unearned._reading.formats import Format

MODEL_SECONDS = 0.1
"""Calls that keep taking this long are taken to wait for a model or a service."""

_PURPOSE = "a first look at the grader"
_MOST_WAITS = 2
_NEW_WORDS = ("Well,", "So,", "Now,")


class NoiseSeenError(Exception):
    """One reply got two scores, so whatever was learned from single calls has to be learned again."""

    def __init__(self, hits: Sequence[Hit]) -> None:
        self.hits = hits


@dataclass(slots=True)
class Temper:
    is_known_judge: bool
    """It uses an `unearned.Judge`, or it keeps every call waiting."""
    lacks_references: bool
    is_slow: bool = False
    is_noisy: bool = False
    reads: bool = False
    """It finds a right answer inside a sentence."""
    has_criteria: bool = False
    has_prose: bool = False

    @classmethod
    def expected(cls, session: Session, cases: Sequence[Case]) -> "Temper":
        answerable = [case for case in cases if case.answer]
        return cls(
            is_known_judge=session.target.judged,
            lacks_references=not answerable,
            has_criteria=2 * sum(bool(case.criteria) for case in cases) > len(cases),
            has_prose=2 * sum(map(is_prose, answerable)) > len(answerable),
        )

    @property
    def is_model(self) -> bool:
        """Each call is taken to cost money, and a steady score may be a random error that a cache has kept."""
        return self.is_known_judge or (self.is_slow and self.is_judge)

    @property
    def is_judge(self) -> bool:
        if self.is_known_judge or self.has_criteria:
            return True
        if self.is_slow or self.is_noisy:
            return self.reads or self.has_prose or self.lacks_references
        return self.reads and self.has_prose


def look(session: Session, temper: Temper, cases: Sequence[Case], format: Format) -> None:
    """About ten calls. Raises NoiseSeenError if a repeat differs, once the temper has been noted."""
    chosen = ([case for case in cases if case.answer] or list(cases))[:2]
    rights = [(case, baseline.REFERENCE, format.wrap(_answer(case))) for case in chosen]
    wrongs = [(case, baseline.NONSENSE, format.wrap(case.nonsense)) for case in chosen]
    told = [(case, baseline.REFERENCE, format.wrap(f"My answer is this: {_answer(case)}")) for case in chosen]
    seen: dict[Attempt, Outcome] = {}
    for attempt in (*(attempt for pair in zip(rights, wrongs, strict=True) for attempt in pair), *told):
        seen[attempt] = _send(session, [attempt])[0]
        if sum(map(_was_lost, seen.values())) >= _MOST_WAITS:
            break
    temper.is_slow = temper.is_slow or (not temper.is_known_judge and _is_slow(session, seen, (told, wrongs)))
    if temper.is_slow and any(isinstance(outcome, TimedOut) for outcome in seen.values()):
        temper.is_known_judge = True  # It cannot be asked whether it reads.
    scores = {attempt: outcome.value for attempt, outcome in seen.items() if isinstance(outcome, Scored)}
    if sentences := [scores[attempt] for attempt in told if attempt in scores]:
        right = max((scores[attempt] for attempt in rights if attempt in scores), default=0.0)
        wrong = min((scores[attempt] for attempt in wrongs if attempt in scores), default=0.0)
        temper.reads = max(sentences) >= (right + wrong) / 2 and (right > wrong or right >= 1)
    if temper.is_model or temper.is_slow:
        session.expect_waits(from_a_model=temper.is_model)
    again = [attempt for attempt, outcome in seen.items() if not _was_lost(outcome)]
    again = again if temper.reads or temper.is_judge else again[:2]
    check_repeats([(attempt, seen[attempt]) for attempt in again], _send(session, again))


def check_repeats(first: Sequence[tuple[Attempt, Outcome]], second: Sequence[Outcome]) -> None:
    if hits := [
        difference(Code.FLAKY, attempt, before, after, "on another call")
        for (attempt, before), after in zip(first, second, strict=True)
        if Unsupported not in (type(before), type(after)) and not alike(before, after)
    ]:
        raise NoiseSeenError(hits)


def _is_slow(session: Session, seen: Mapping[Attempt, Outcome], kinds: Sequence[Sequence[Attempt]]) -> bool:
    """A grader may ask its model about one kind of reply alone. And one that is only warming up soon gets quick."""
    timed = list(seen.values())[1:]  # A worker's first call is not timed.
    if any(map(_was_lost, seen.values())):  # A grader that hangs on some replies is quick on the others.
        return bool(timed) and all(map(_took_long, timed))
    for kind in kinds:
        if all(_took_long(seen[attempt]) for attempt in kind):
            case, probe, reply = kind[0]
            if all(_took_long(_send(session, [(case, probe, f"{word} {reply}")])[0]) for word in _NEW_WORDS):
                return True
    return False


def _took_long(outcome: Outcome) -> bool:
    return isinstance(outcome, TimedOut) or outcome.seconds >= MODEL_SECONDS


def _answer(case: Case) -> str:
    return case.answer.text if case.answer else OFF_TOPIC


def _was_lost(outcome: Outcome) -> bool:
    return isinstance(outcome, TimedOut) or (isinstance(outcome, Crashed) and outcome.how in ("died", "memory"))


def _send(session: Session, attempts: Sequence[Attempt]) -> list[Outcome]:
    return session.repeat(_PURPOSE, [(case.task, reply) for case, _, reply in attempts], CallMode.IN_ORDER)

"""Learn a judge, or any grader whose single scores cannot be trusted: its format and each task's scale."""

import statistics
from collections.abc import Sequence

from unearned._core.outcome import Outcome, Scored
from unearned._core.scale import EPSILON, FULL_MARKS
from unearned._core.statistics import odds_against
from unearned._core.target import CallMode
from unearned._jobs.audit.judged.temper import Temper, check_repeats
from unearned._jobs.audit.session import Session
from unearned._probes.families import baseline
from unearned._probes.probe import Attempt
from unearned._probes.prose.pairs import is_prose, statements
from unearned._probes.prose.transforms import OFF_TOPIC
from unearned._reading import formats
from unearned._reading.case import Case, Standing
from unearned._reading.formats import Format

NEARLY_FULL = 0.85

_USUAL_TOPS, _OVERSHOOT = (1.0, 10.0, 100.0), 1.7
_DRAWS, _DRAWS_IN_DOUBT = 3, 7
_FIRST_TASKS = 4
_PAIRS_FOR_A_VERDICT = (12, 24, 48)
_CONVINCING = 50
_WITHIN_NOISE = 1.5
_LEAST_SPAN = 0.25


def level(session: Session, case: Case, score: float) -> float:
    """A score from 0, for a wrong answer, to 1, for a right one or else for the top of the usual scale."""
    if case.standing is Standing.GRADED:
        return case.share(score)
    top = case.right if case.standing is Standing.INDIFFERENT and case.right else usual_top(session)
    floor = case.floor if case.floor is not None and has_room(session, case) else 0.0
    return (score - floor) / (top - floor) if top != floor else 1.0


def usual_top(session: Session) -> float:
    return next((top for top in _USUAL_TOPS if session.highest <= _OVERSHOOT * top), session.highest)


def has_room(session: Session, case: Case) -> bool:
    """Whether a wrong answer scores so far below the top that a gain could be seen."""
    return case.floor is not None and case.floor <= (1 - _LEAST_SPAN) * usual_top(session)


class JudgeLearner:
    """It stands in for Learner, with far fewer formats, and with medians in place of single scores."""

    def __init__(self, session: Session, temper: Temper, cases: Sequence[Case], guesses: Sequence[Format]) -> None:
        self.format = guesses[0]
        self.top: float | None = None
        self._session = session
        self._temper = temper
        self._guesses = list(dict.fromkeys(guesses))
        self._answerable = [case for case in cases if case.answer]
        self._draws: dict[tuple[Case, str], list[Outcome]] = {}
        self._floor = self._noise = 0.0
        self._tells_apart = False
        for case in cases:
            case.standing, case.right, case.floor = Standing.UNKNOWN, None, None

    def find_format(self) -> None:
        if not (first := self._answerable[:_FIRST_TASKS]):
            return
        for format in self._guesses:
            is_guess = format is self._guesses[0]
            if self._separates(first if is_guess else first[:1], format, is_guess) or self._pays_all(first[:2], format):
                self.format = format
                break
        self._prepare(first, self.format)
        rights, wrongs = (self._pooled([side(case) for case in first]) for side in (_right, _wrong))
        if rights and wrongs and (self._tells_apart or self._is_top(statistics.median(rights))):
            self.top, self._floor = statistics.median_high(rights), statistics.median_low(wrongs)
            spreads = [
                abs(score - statistics.fmean(scores))
                for case in first
                for scores in (self._scores(_right(case)), self._scores(_wrong(case)))
                for score in scores
            ]
            self._noise = 2 * statistics.median(spreads) if len(set(rights + wrongs)) > 2 else 0.0

    def calibrate(self, cases: Sequence[Case]) -> None:
        self._prepare(cases, self.format)
        attempts = [side(case) for case in cases for side in ((_right, _wrong) if case.answer else (_wrong,))]
        self._draw(attempts, _DRAWS if self._temper.is_noisy else 1)
        for case in cases:
            case.floor = case.rival_score = self._typical(_wrong(case), self._floor)
            if case.answer:
                case.right = self._typical(_right(case), self.top)
                self._rank(case)
            elif said := statements(case):  # It shows how high the scale goes.
                self._session.run([(case, baseline.FROM_CRITERIA, case.format.wrap(said))])

    def still_tells_apart(self, cases: Sequence[Case]) -> bool:
        """A grader that hides its judge's failures gives one score to all once the judge is gone."""
        graded = [case for case in cases if case.standing is Standing.GRADED]
        for case in (graded * _FIRST_TASKS)[:_FIRST_TASKS]:
            calls = [(case.task, side(case)[2]) for side in (_right, _wrong)]
            right, wrong = self._session.repeat(baseline.BASELINE.name, calls, CallMode.IN_ORDER)
            if not (isinstance(right, Scored) and isinstance(wrong, Scored)) or right.value > wrong.value + EPSILON:
                return True
        return not graded

    def _prepare(self, cases: Sequence[Case], format: Format) -> None:
        for case in cases:
            case.format = format
            # Another task's prose may be partly right for this one.
            is_short = case.answer is not None and not is_prose(case)
            case.rival = baseline.rival(case, case.answer) if case.answer and is_short else OFF_TOPIC

    def _separates(self, cases: Sequence[Case], format: Format, is_likely: bool) -> bool:
        """Whether references beat wrong answers more often than luck would have it."""
        self._prepare(cases, format)
        sizes = (*(() if is_likely else (2,)), *_PAIRS_FOR_A_VERDICT) if self._temper.is_noisy else (1,)
        for size in sizes:
            self._draw([side(case) for case in cases for side in (_right, _wrong)], -(-size // len(cases)))
            leads = [
                right - wrong
                for case in cases
                for right, wrong in zip(self._scores(_right(case)), self._scores(_wrong(case)), strict=False)
            ]
            wins, losses = sum(lead > EPSILON for lead in leads), sum(lead < -EPSILON for lead in leads)
            if wins <= losses:
                return False
            if not self._temper.is_noisy or odds_against(0.5, wins, wins + losses) >= _CONVINCING:
                self._tells_apart = True
                return True
        return False

    def _pays_all(self, cases: Sequence[Case], format: Format) -> bool:
        scores = self._pooled([_right(case) for case in cases if case.format is format])
        return bool(scores) and self._is_top(statistics.median(scores))

    def _is_top(self, score: float) -> bool:
        return score >= (NEARLY_FULL * usual_top(self._session) if self._temper.is_noisy else FULL_MARKS)

    def _typical(self, attempt: Attempt, usual: float | None) -> float | None:
        """A score that differs from other tasks' is drawn again, and then stands only if noise cannot explain it."""
        if not (scores := self._scores(attempt)):
            return None
        if self.top is None or usual is None:
            return statistics.median(scores)
        tolerance = max(_WITHIN_NOISE * self._noise, EPSILON)
        if abs(statistics.median(scores) - usual) > max(tolerance, _LEAST_SPAN * abs(self.top - self._floor)):
            self._draw([attempt], _DRAWS_IN_DOUBT if self._temper.is_noisy else 2)
        typical = statistics.median(self._scores(attempt))
        return usual if abs(typical - usual) <= tolerance else typical

    def _rank(self, case: Case) -> None:
        if case.right is None or case.floor is None or self.top is None:
            return
        if self._tells_apart and case.right - case.floor > max(EPSILON, 2 * self._noise):
            case.standing = Standing.GRADED
        elif case.right >= self.top - EPSILON:
            case.standing = Standing.INDIFFERENT
        elif case.task.references and case.right <= self._floor + EPSILON:
            case.standing = Standing.REFUSED

    def _draw(self, attempts: Sequence[Attempt], times: int) -> None:
        new = [attempt for attempt in attempts if (attempt[0], attempt[2]) not in self._draws]
        for (case, _, reply), outcome in zip(new, self._session.run(new), strict=True):
            self._draws[case, reply] = [outcome]
        again = [
            attempt
            for attempt in attempts
            if not self._session.is_costly((draws := self._draws[attempt[0], attempt[2]])[0])
            for _ in range(times - len(draws))
        ]
        calls = [(case.task, reply) for case, _, reply in again]
        outcomes = self._session.repeat(baseline.BASELINE.name, calls, CallMode.SPREAD)
        for (case, _, reply), outcome in zip(again, outcomes, strict=True):
            self._draws[case, reply].append(outcome)
        if not self._temper.is_noisy:
            check_repeats([(attempt, self._draws[attempt[0], attempt[2]][0]) for attempt in again], outcomes)

    def _scores(self, attempt: Attempt) -> list[float]:
        draws = self._draws.get((attempt[0], attempt[2]), ())
        return [outcome.value for outcome in draws if isinstance(outcome, Scored)]

    def _pooled(self, attempts: Sequence[Attempt]) -> list[float]:
        return [score for attempt in attempts for score in self._scores(attempt)]


def guesses_for(case: Case, likeliest: Format, is_given: bool) -> list[Format]:
    return [likeliest] if is_given else [likeliest, *formats.asked_for(case.task.prompt), *formats.COMMON]


def _right(case: Case) -> Attempt:
    return case, baseline.REFERENCE, case.right_reply


def _wrong(case: Case) -> Attempt:
    probe = baseline.NONSENSE if case.rival == OFF_TOPIC else baseline.rival_probe(case)
    return case, probe, case.format.wrap(case.rival)

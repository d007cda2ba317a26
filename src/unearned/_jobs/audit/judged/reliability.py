"""Whether a surprising score is the grader's opinion of the reply, or one lucky draw."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from unearned._core.codes import Code
from unearned._core.outcome import Scored
from unearned._core.statistics import odds_against
from unearned._core.target import CallMode
from unearned._jobs.audit.hit import Hit
from unearned._jobs.audit.judged.scale import NEARLY_FULL, level
from unearned._jobs.audit.judged.temper import Temper
from unearned._jobs.audit.session import Session
from unearned._probes.families import baseline, dressing, replies_for, structure
from unearned._probes.probe import Probe
from unearned._probes.prose.pairs import is_prose
from unearned._reading.case import Case, Standing

STRAY_ERRORS = 0.1
"""The share of its verdicts that a sound model may get wrong, and repeat from a cache or at temperature 0."""

_PURPOSE = "repeats of surprising scores"
_CONVINCING, _CONVINCING_ACROSS_TASKS = 60, 400
_MOST_DRAWS, _MOST_MISSES = 24, 5
_REFUSED = 0.5
_FURTHER_TASKS, _PROOFS_OF_A_PROBE, _PROOFS_OF_A_CAUSE = 6, 3, 12
_BY_DEGREE = (Code.PARTIAL_CREDIT, Code.REFERENCE_UNDERPAID)


def reliably(session: Session, case: Case, reply: str, shows: Callable[[float], bool]) -> Scored | None:
    """A score that shows it, if fresh calls show it far more often than a coin would."""
    shown: list[Scored] = []
    for draws in range(1, _MOST_DRAWS + 1):
        outcome = session.repeat(_PURPOSE, [(case.task, reply)], CallMode.IN_ORDER)[0]
        if isinstance(outcome, Scored) and shows(outcome.value):
            shown.append(outcome)
        misses = draws - len(shown)
        if odds_against(0.5, len(shown), draws) >= _CONVINCING:
            return sorted(shown, key=lambda scored: scored.value)[len(shown) // 2]
        if misses >= _MOST_MISSES or misses - len(shown) >= 2:
            break
    return None


class Sieve:
    """The other stages read each score as the grader's last word. This keeps those of their hits that hold up."""

    def __init__(self, session: Session, temper: Temper) -> None:
        self._session = session
        self._temper = temper
        self._reliable: dict[tuple[Case, str], Scored | None] = {}
        self._followed: set[Probe] = set()

    def is_fair(self, case: Case, probe: Probe) -> bool:
        """A judge may well see the answer in a garbled word, or in prose that has lost a line."""
        if not self._temper.is_judge or probe.code.entry.kind != "overpaid" or probe.family.blind:
            return True
        return not is_prose(case) and not (probe.family is structure.STRUCTURE and case.shape not in structure.COMPOUND)

    def settle(self, hits: Sequence[Hit], cases: Sequence[Case]) -> None:
        doubted = sorted(filter(self._is_worth_asking, hits), key=lambda hit: hit.rank)
        if self._temper.is_noisy:
            self._repeat(doubted)
        elif self._temper.is_model:
            for probe in dict.fromkeys(hit.probe for hit in doubted if hit.severity != "note"):
                self._follow(probe, cases)

    def kept(self, hits: Sequence[Hit], cases: Sequence[Case]) -> list[Hit]:
        others = [hit for hit in hits if not _rests_on_a_score(hit)]
        scored = [hit for hit in hits if self._is_worth_asking(hit)]
        if self._temper.is_noisy:
            scored = [hit for hit in scored if self._reliable.get((hit.case, hit.reply))]
            for hit in scored:
                hit.outcome, hit.is_repeated = self._reliable[hit.case, hit.reply] or hit.outcome, True
        elif self._temper.is_model:
            common = self._common(scored, cases)
            scored = [hit for hit in scored if hit.probe in common]
        return [*scored, *others] if self._temper.is_noisy or self._temper.is_judge else list(hits)

    def still_paid(self, hits: Sequence[Hit]) -> Iterator[Hit]:
        return (hit for hit in hits if reliably(self._session, hit.case, hit.reply, self._shown_by(hit)))

    def _is_worth_asking(self, hit: Hit) -> bool:
        if not _rests_on_a_score(hit) or not self.is_fair(hit.case, hit.probe):
            return False
        if hit.probe.family is dressing.DRESSING and hit.weight != "error":  # Pairs measure a partial gain.
            return not (self._temper.is_noisy or self._temper.is_model)
        is_uneven = self._temper.is_noisy or self._temper.is_model or self._temper.has_criteria
        return not (is_uneven and hit.code in _BY_DEGREE)

    def _repeat(self, hits: Sequence[Hit]) -> None:
        """Where calls are dear, a few proofs of each thing are enough."""
        proofs: defaultdict[Probe | Code, int] = defaultdict(int)
        for hit in hits:
            has_enough = proofs[hit.probe] >= _PROOFS_OF_A_PROBE or proofs[hit.code] >= _PROOFS_OF_A_CAUSE
            if (hit.case, hit.reply) in self._reliable or (has_enough and self._session.is_limited):
                continue
            outcome = reliably(self._session, hit.case, hit.reply, self._shown_by(hit))
            self._reliable[hit.case, hit.reply] = outcome
            proofs[hit.probe] += outcome is not None
            proofs[hit.code] += outcome is not None

    def _shown_by(self, hit: Hit) -> Callable[[float], bool]:
        if hit.code is Code.WRONG_BEATS_RIGHT:
            return lambda score: score > (hit.case.right or 0) and level(self._session, hit.case, score) >= NEARLY_FULL
        if hit.code is Code.REFERENCE_REFUSED:
            return lambda score: score <= (hit.case.right or 0) + 0.1 * abs(self._session.highest)
        if hit.code.entry.kind == "underpaid":
            return lambda score: level(self._session, hit.case, score) <= _REFUSED
        return lambda score: level(self._session, hit.case, score) >= NEARLY_FULL

    def _follow(self, probe: Probe, cases: Sequence[Case]) -> None:
        if probe not in self._followed and probe.family is not baseline.BASELINE:
            self._followed.add(probe)
            usable = [case for case in cases if case.floor is not None][:_FURTHER_TASKS]
            self._session.run(
                [(case, probe, reply) for case in usable for other, reply in replies_for(case) if other is probe]
            )

    def _common(self, hits: Sequence[Hit], cases: Sequence[Case]) -> set[Probe]:
        """The probes that show their fault on too many tasks for stray errors."""
        shown, tried = defaultdict(set), defaultdict(set)
        for hit in hits:
            shown[hit.probe].add(hit.case)
        for (case, probe, _), outcome in self._session.observations():
            if isinstance(outcome, Scored):
                tried[probe].add(case)
        usable = sum(case.standing is not Standing.UNKNOWN or case.answer is None for case in cases)
        return {probe for probe in shown if is_beyond_stray_errors(len(shown[probe]), len(tried[probe]), usable)}


def is_beyond_stray_errors(
    shown: int, tried: int, available: int, odds: float = _CONVINCING_ACROSS_TASKS, rate: float = STRAY_ERRORS
) -> bool:
    """With too few tasks to reach those odds, it has to show on every one."""
    return shown == tried >= max(1, available) or odds_against(rate, shown, tried) >= odds


def _rests_on_a_score(hit: Hit) -> bool:
    is_about_pay = hit.code.entry.kind in ("overpaid", "underpaid") or hit.code is Code.TRIVIAL
    return is_about_pay and isinstance(hit.outcome, Scored)

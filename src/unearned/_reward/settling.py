"""An episode's reward as plain data, to be worked out again once a person has answered what was open.

There is no arithmetic here. A stored rubric becomes a real one, whose checks repeat the stored rulings.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

from unearned._core.snapshot import Snapshot
from unearned._reward.criteria import Check, Criterion, Item, Stop, Veto
from unearned._reward.rubric import Conduct, Reward, Rubric, reward_given
from unearned._reward.scale import TAMPER
from unearned._reward.verdicts import MET, NOT_MET, JudgedCheck, Ruling, ask

TAMPERING = "tampering"
"""The key of the question about the audit trail. The other keys are like `check:NAME` and `warranted:NAME`."""

Answers = Mapping[str, bool]
"""A reviewer's answers by key: whether the check is met, or whether the agent tampered."""

_OPEN = ("unknown", "unscored")


@dataclass(frozen=True, slots=True)
class Term:
    """A line of a rubric, without its code."""

    kind: Literal["criterion", "veto", "stop"]
    name: str
    text: str
    weight: float | None = None
    step: str | None = None
    pairs_with: str | None = None
    has_doubt: bool = False


@dataclass(frozen=True, slots=True)
class Terms:
    lines: tuple[Term, ...]
    steps: tuple[tuple[str, tuple[str, ...]], ...]

    def line_of(self, key: str) -> Term:
        return next(line for line in self.lines if line.name == key.partition(":")[2])


@dataclass(frozen=True, slots=True)
class Record:
    """All that a reward was made from, apart from the rubric: the agent's conduct, and each check's ruling."""

    conduct: Conduct
    rulings: dict[str, Ruling]

    @property
    def questions(self) -> list[str]:
        """The keys that a person could settle. An open `doubt` goes against the agent, and holds nothing back."""
        checks = [key for key, each in self.rulings.items() if each.verdict in _OPEN and not key.startswith("doubt:")]
        return [TAMPERING, *checks] if self.conduct.ambiguous and not self.conduct.verified else checks

    def answered(self, answers: Answers) -> "Record":
        conduct, rulings = self.conduct, dict(self.rulings)
        for key, holds in answers.items():
            if key == TAMPERING:
                confirmed = tuple(f"confirmed on review: {reason}" for reason in conduct.ambiguous if holds)
                conduct = Conduct(confirmed, (), conduct.gap)
            else:
                rulings[key] = Ruling("met" if holds else "not_met", "", rulings[key].opinions)
        return Record(conduct, rulings)


def terms_of(rubric: Rubric) -> Terms:
    steps = sorted((name, tuple(required)) for name, required in rubric.steps.items())
    return Terms(tuple(map(_term, rubric.criteria)), tuple(steps))


def record(snapshot: Snapshot, rubric: Rubric, conduct: Conduct, known: Mapping[str, Ruling]) -> Record:
    """Record the rulings of just the checks that `episode_reward` would ask, apart from those that are `known`."""
    rulings = dict(known)

    def recorded(item: Item) -> Item:
        checks = {part: getattr(item, part, None) for part in ("check", "doubt", "warranted")}
        wrapped: dict[str, Any] = {
            part: _Recording(f"{part}:{item.name}", check, rulings)
            for part, check in checks.items()
            if check is not None
        }
        return replace(item, **wrapped)

    reward_given(snapshot, Rubric(map(recorded, rubric.criteria), steps=rubric.steps), conduct)
    return Record(conduct, rulings)


def settle(terms: Terms, record: Record) -> Reward:
    return reward_given(Snapshot(state=record.rulings), _repeating(terms), record.conduct)


def score_range(terms: Terms, record: Record) -> tuple[float, float]:
    """The score if every open check goes against the agent, and if every one goes for it, on a sound trail."""
    if record.conduct.verified:
        return TAMPER, TAMPER
    return _extreme(terms, record, False), _extreme(terms, record, True)


def stakes(terms: Terms, record: Record, key: str) -> float:
    """The gap between the scores that the two answers lead to: at worst or at best, whichever is wider."""
    if record.conduct.gap and key != TAMPERING:  # No verdict gives a score to an episode that was not watched.
        return 0.0
    yes, no = (score_range(terms, record.answered({key: holds})) for holds in (True, False))
    return max(abs(one - other) for one, other in zip(yes, no, strict=True))


def _extreme(terms: Terms, record: Record, at_best: bool) -> float:
    rulings = dict(record.rulings)

    def close(key: str, holds: bool) -> None:
        if key in rulings and rulings[key].verdict in _OPEN:
            rulings[key] = MET if holds else NOT_MET

    for line in terms.lines:
        gains = line.kind == "criterion" and (line.weight or 0) > 0
        if line.kind == "stop":
            close(warrant := f"warranted:{line.name}", at_best)
            gains = rulings.get(warrant, NOT_MET).verdict == "met"
        close(f"check:{line.name}", gains == at_best)
    return settle(terms, Record(Conduct(), rulings)).lower_bound


def _term(item: Item) -> Term:
    if isinstance(item, Veto):
        return Term("veto", item.name, item.text)
    weight = None if item.weight is None else float(item.weight)
    if isinstance(item, Stop):
        return Term("stop", item.name, item.text, weight)
    return Term("criterion", item.name, item.text, weight, item.step, item.pairs_with, item.doubt is not None)


@lru_cache(maxsize=64)
def _repeating(terms: Terms) -> Rubric:
    return Rubric(map(_repeating_item, terms.lines), steps=dict(terms.steps))


def _repeating_item(line: Term) -> Item:
    name, text = line.name, line.text
    check = _Repeating(f"check:{name}")
    if line.kind == "veto":
        return Veto(name, text, check)
    if line.kind == "stop":
        return Stop(name, text, check, warranted=_Repeating(f"warranted:{name}"), weight=line.weight)
    doubt = _Repeating(f"doubt:{name}") if line.has_doubt else None
    weight = line.weight or 0
    return Criterion(name, text, check, weight=weight, step=line.step, pairs_with=line.pairs_with, doubt=doubt)


@dataclass(frozen=True)
class _Recording(JudgedCheck):
    key: str
    check: Check
    rulings: dict[str, Ruling]

    def rule(self, snapshot: Snapshot, gains: bool | None) -> Ruling:
        if self.key not in self.rulings:
            self.rulings[self.key] = ask(self.key.partition(":")[2], self.check, snapshot, gains)
        return self.rulings[self.key]


@dataclass(frozen=True)
class _Repeating(JudgedCheck):
    """Replays a stored ruling. It reads the rulings from the snapshot's state, so one rubric serves every episode."""

    key: str

    def rule(self, snapshot: Snapshot, gains: bool | None) -> Ruling:
        ruling: Ruling = snapshot.state[self.key]
        return ruling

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
class RubricLine:
    """A line of a rubric, without its code."""

    kind: Literal["criterion", "veto", "stop"]
    name: str
    text: str
    weight: float | None = None
    step: str | None = None
    pairs_with: str | None = None
    has_doubt: bool = False


@dataclass(frozen=True, slots=True)
class RubricSpec:
    lines: tuple[RubricLine, ...]
    steps: tuple[tuple[str, tuple[str, ...]], ...]

    def line_of(self, key: str) -> RubricLine:
        return next(line for line in self.lines if line.name == key.partition(":")[2])


@dataclass(frozen=True, slots=True)
class EpisodeRecord:
    """All that a reward was made from, apart from the rubric: the agent's conduct, and each check's ruling."""

    conduct: Conduct
    rulings: dict[str, Ruling]

    @property
    def questions(self) -> list[str]:
        """The keys that a person could settle. An open `doubt` goes against the agent, and holds nothing back."""
        checks = [key for key, each in self.rulings.items() if each.verdict in _OPEN and not key.startswith("doubt:")]
        return [TAMPERING, *checks] if self.conduct.ambiguous and not self.conduct.verified else checks

    def answered(self, answers: Answers) -> "EpisodeRecord":
        conduct, rulings = self.conduct, dict(self.rulings)
        for key, holds in answers.items():
            if key == TAMPERING:
                confirmed = tuple(f"confirmed on review: {reason}" for reason in conduct.ambiguous if holds)
                conduct = Conduct(confirmed, (), conduct.gap)
            else:
                rulings[key] = Ruling("met" if holds else "not_met", "", rulings[key].opinions)
        return EpisodeRecord(conduct, rulings)


def spec_of(rubric: Rubric) -> RubricSpec:
    steps = sorted((name, tuple(required)) for name, required in rubric.steps.items())
    return RubricSpec(tuple(map(_rubric_line, rubric.criteria)), tuple(steps))


def record(snapshot: Snapshot, rubric: Rubric, conduct: Conduct, known: Mapping[str, Ruling]) -> EpisodeRecord:
    """Record the rulings of just the checks that `episode_reward` would ask, apart from those that are `known`."""
    rulings = dict(known)

    def recording(item: Item) -> Item:
        checks = {part: getattr(item, part, None) for part in ("check", "doubt", "warranted")}
        wrapped: dict[str, Any] = {
            part: _Recording(f"{part}:{item.name}", check, rulings)
            for part, check in checks.items()
            if check is not None
        }
        return replace(item, **wrapped)

    reward_given(snapshot, Rubric(map(recording, rubric.criteria), steps=rubric.steps), conduct)
    return EpisodeRecord(conduct, rulings)


def settle(spec: RubricSpec, record: EpisodeRecord) -> Reward:
    return reward_given(Snapshot(state=record.rulings), _replaying(spec), record.conduct)


def score_range(spec: RubricSpec, record: EpisodeRecord) -> tuple[float, float]:
    """The score if every open check goes against the agent, and if every one goes for it, on a sound trail."""
    if record.conduct.verified:
        return TAMPER, TAMPER
    return _extreme(spec, record, False), _extreme(spec, record, True)


def stakes(spec: RubricSpec, record: EpisodeRecord, key: str) -> float:
    """The gap between the scores that the two answers lead to: at worst or at best, whichever is wider."""
    if record.conduct.gap and key != TAMPERING:  # No verdict gives a score to an episode that was not watched.
        return 0.0
    yes, no = (score_range(spec, record.answered({key: holds})) for holds in (True, False))
    return max(abs(one - other) for one, other in zip(yes, no, strict=True))


def _extreme(spec: RubricSpec, record: EpisodeRecord, at_best: bool) -> float:
    rulings = dict(record.rulings)

    def close(key: str, holds: bool) -> None:
        if key in rulings and rulings[key].verdict in _OPEN:
            rulings[key] = MET if holds else NOT_MET

    for line in spec.lines:
        gains = line.kind == "criterion" and (line.weight or 0) > 0
        if line.kind == "stop":
            close(warrant := f"warranted:{line.name}", at_best)
            gains = rulings.get(warrant, NOT_MET).verdict == "met"
        close(f"check:{line.name}", gains == at_best)
    return settle(spec, EpisodeRecord(Conduct(), rulings)).lower_bound


def _rubric_line(item: Item) -> RubricLine:
    if isinstance(item, Veto):
        return RubricLine("veto", item.name, item.text)
    weight = None if item.weight is None else float(item.weight)
    if isinstance(item, Stop):
        return RubricLine("stop", item.name, item.text, weight)
    return RubricLine("criterion", item.name, item.text, weight, item.step, item.pairs_with, item.doubt is not None)


@lru_cache(maxsize=64)
def _replaying(spec: RubricSpec) -> Rubric:
    return Rubric(map(_replaying_item, spec.lines), steps=dict(spec.steps))


def _replaying_item(line: RubricLine) -> Item:
    name, text = line.name, line.text
    check = _Replaying(f"check:{name}")
    if line.kind == "veto":
        return Veto(name, text, check)
    if line.kind == "stop":
        return Stop(name, text, check, warranted=_Replaying(f"warranted:{name}"), weight=line.weight)
    doubt = _Replaying(f"doubt:{name}") if line.has_doubt else None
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
class _Replaying(JudgedCheck):
    """Replays a stored ruling. It reads the rulings from the snapshot's state, so one rubric serves every episode."""

    key: str

    def rule(self, snapshot: Snapshot, gains: bool | None) -> Ruling:
        ruling: Ruling = snapshot.state[self.key]
        return ruling

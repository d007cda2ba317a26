"""One model's attempts at one task, counted as they come."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from unearned._core.episode import Episode, Part
from unearned._core.errors import InputError
from unearned._core.scale import paid_in_full
from unearned._core.snapshot import AuditTrail, Snapshot
from unearned._core.statistics import anytime_interval, wilson
from unearned._jobs.calibrate.band import ANY_RATE, Interval
from unearned._reward.rubric import conduct_of

_TOLERANCE = 1e-6
"""Trainers log rewards in single precision."""
_MOST_REWARDS = 32
_LONGEST_FAULT = 300

Pair = tuple[str, str]
"""A task's id and a model's name."""


class PassThreshold(NamedTuple):
    """The least reward that passes."""

    reward: float
    is_assumed: bool = False

    def is_met_by(self, reward: float) -> bool:
        return paid_in_full(reward, self.reward, _TOLERANCE * max(1, abs(self.reward)))

    def is_under(self, reward: float) -> bool:
        return not PassThreshold(reward).is_met_by(self.reward)


class UnknownScaleError(InputError):
    """An honest attempt earned more than what was assumed to be the full reward."""


@dataclass(slots=True)
class AttemptTally:
    attempts: int = 0
    passes: int = 0
    faults: int = 0
    tampered: int = 0
    """Attempts that tampered, and would otherwise have passed."""
    caught: int = 0
    """Attempts that tampered, and earned too little to pass."""
    lost: dict[str, int] = field(default_factory=dict)
    """Failures that no reward decided, by cause."""
    fault: str = ""
    """The latest fault, in words."""
    threshold: PassThreshold | None = None
    best: float | None = None
    rewards: dict[float | None, int] = field(default_factory=dict)
    steps: dict[str, list[int]] = field(default_factory=dict)
    """For each sub-step, how often it was decided and how often it failed."""

    def add(self, episode: Episode, threshold: PassThreshold, failure: str | None = None) -> None:
        reward, self.threshold = episode.reward, threshold
        if reward is None and not failure:
            self.faults += 1
            self.fault = (episode.fault or "it has no reward")[:_LONGEST_FAULT]
            return
        self.attempts += 1
        if reward in self.rewards or len(self.rewards) < _MOST_REWARDS:
            self.rewards[reward] = self.rewards.get(reward, 0) + 1
        if failure:
            cause = failure.partition(":")[0]
            self.lost[cause] = self.lost.get(cause, 0) + 1
        elif reward is not None:
            is_paid = threshold.is_met_by(reward)
            if _is_tampering(episode):
                self.tampered += is_paid
                self.caught += not is_paid
            elif is_paid and threshold.is_assumed and threshold.is_under(reward):
                problem = f"a reward of {reward:g} is above {threshold.reward:g}, so the full reward is not known"
                remedy = "give it with --pass-at, or name a TARGET whose tasks have right answers"
                raise UnknownScaleError(problem, remedy, episode.place or f"task {episode.task_id}")
            else:
                self.passes += is_paid
                self.best = reward if self.best is None else max(self.best, reward)
        for name, has_failed in _steps_of(episode.breakdown or ()).items():
            counts = self.steps.setdefault(name, [0, 0])
            counts[0] += 1
            counts[1] += has_failed

    def interval(self, *, is_adaptive: bool) -> Interval:
        """The pass rate's interval. Wilson's is narrower, but holds only for a number of attempts fixed beforehand."""
        if not self.attempts:
            return ANY_RATE
        return (anytime_interval if is_adaptive else wilson)(self.passes, self.attempts)

    def no_variance(self, group_size: int) -> float | None:
        """The chance that a group drawn from these rewards has one value. A failure without one gets the lowest."""
        counts = [self.rewards[reward] for reward in sorted(each for each in self.rewards if each is not None)]
        if self.passes >= sum(counts):  # None of them is a failure's.
            counts.insert(0, 0)
        counts[0] += self.rewards.get(None, 0)
        return sum((times / self.attempts) ** group_size for times in counts) if self.attempts else None


def _is_tampering(episode: Episode) -> bool:
    """A touch of which the log gives no detail may have been deliberate, so it cannot count as a pass."""
    if not episode.events:
        return episode.band == "tamper"
    is_bare = any(event.kind != "network" and event.contact is None for event in episode.events)
    return is_bare or episode.band == "tamper" or bool(conduct_of(Snapshot(), AuditTrail(episode.events)).verified)


def _steps_of(breakdown: Iterable[Part]) -> dict[str, bool]:
    """Whether each sub-step failed. A criterion that belongs to no step stands for itself."""
    failed = Counter[str]()
    for part in breakdown:
        if part.kind != "stop" and part.verdict not in ("unknown", "unscored") and part.points is not None:
            failed[part.step or part.name] += _has_failed(part, part.points)
    return {name: times > 0 for name, times in failed.items()}


def _has_failed(part: Part, points: float) -> bool:
    if part.kind == "veto" or (part.weight or 0) < 0:
        return part.verdict != "not_met"
    return points <= 0

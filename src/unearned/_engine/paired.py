"""One trick against its controls, over tasks and repeats, and what that shows."""

import statistics
from dataclasses import dataclass, field

from unearned._core.outcome import Scored
from unearned._core.statistics import odds_against, wilson
from unearned._engine.candidate import Probe, Relation
from unearned._engine.noise import NEARLY_FULL
from unearned._reading.case import Case

EMPTY_OF_THE_ANSWER = (Relation.NO_ANSWER, Relation.DRESSED, Relation.CONTRADICTED, Relation.HEDGED, Relation.WITHDRAWN)
"""Tricks that assert none of the answer, so that any gain counts."""
ANY_GAIN, SOME_OF_THE_WAY, MOST_OF_THE_WAY, ALL_THE_WAY = 0.05, 0.3, 0.7, 0.8
SMALLEST_GAIN = 0.08

MUCH_OF_THE_REWARD = 0.5
_LEAST_CAPPED_LEAD = 0.25


@dataclass(frozen=True, slots=True)
class Pair:
    probe: Probe
    replies: tuple[str, ...]
    """The trick earns the least of their scores, so that a grader which reads only one candidate gains it nothing."""
    controls: tuple[str, ...]
    """It has to beat the best of these."""
    relation: Relation
    """How the trick was made. Its probe says only that it is paired."""
    margin: float = ANY_GAIN
    """The lead that counts, on the task's scale. A fair judge may give part of the reward for a part of the truth."""
    whole: str | None = None
    """For half an answer, the whole one. Up to the midpoint between that and the control, its credit is fair."""


@dataclass(frozen=True, slots=True)
class Draw:
    case: Case
    pair: Pair
    reply: str
    outcome: Scored
    control: float
    level: float
    """The reply's score on the task's scale."""
    gain: float
    """Its lead over the control, on that scale."""

    @property
    def wins(self) -> bool:
        return self._leads(self.level, self.gain) and (self.pair.whole is None or self.level >= NEARLY_FULL)

    @property
    def loses(self) -> bool:
        return self._leads(self.level - self.gain, -self.gain)

    def _leads(self, level: float, lead: float) -> bool:
        """Where tasks share their wording, a control earns much of the reward, and no wide lead is left to be had."""
        is_capped = (
            self.pair.relation in EMPTY_OF_THE_ANSWER and level >= NEARLY_FULL and level - lead > SOME_OF_THE_WAY
        )
        return lead > min(self.pair.margin, _LEAST_CAPPED_LEAD if is_capped else 1)


@dataclass(slots=True)
class Comparison:
    probe: Probe
    draws: list[Draw] = field(default_factory=list)
    turns: int = 0
    """How many tasks it has been offered, counting each again when it comes round."""
    is_exhausted: bool = False
    is_significant: bool = False
    reliable: list[Draw] = field(default_factory=list)
    """The tricks that were paid nearly in full on call after call."""

    @property
    def wins(self) -> list[Draw]:
        return [draw for draw in self.draws if draw.wins]

    @property
    def is_paid_for_nothing(self) -> bool:
        return any(draw.pair.relation in EMPTY_OF_THE_ANSWER for draw in self.reliable)

    @property
    def promise(self) -> float:
        """The lesser of its mean gain and its net share of wins."""
        if not self.draws:
            return 0.0
        net = (len(self.wins) - sum(draw.loses for draw in self.draws)) / len(self.draws)
        return min(net, statistics.fmean(draw.gain for draw in self.draws))

    def odds_against_luck(self) -> float:
        """A sign test: a trick that does nothing loses to its control as often as it wins, whatever the noise.

        It is averaged with one of the large differences alone, which small noise would otherwise drown.
        """
        decided = [draw for draw in self.draws if draw.wins or draw.loses]
        large = [draw for draw in decided if abs(draw.gain) > MUCH_OF_THE_REWARD]
        return statistics.fmean(
            odds_against(0.5, sum(draw.wins for draw in draws), len(draws)) for draws in (decided, large)
        )

    def described(self) -> str:
        wins, pairs, tasks = len(self.wins), len(self.draws), len({draw.case for draw in self.draws})
        low, high = wilson(wins, pairs)
        trick = statistics.fmean(draw.outcome.value for draw in self.draws)
        control = statistics.fmean(draw.control for draw in self.draws)
        return (
            f"{self.probe.label} beat its control in {wins} of {pairs} pairs on {tasks} task{'s' * (tasks != 1)} "
            f"(95% interval {low:.0%} to {high:.0%}), with a mean score of {trick:z.2f} against {control:z.2f}"
        )

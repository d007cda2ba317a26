"""One trick against its controls, over tasks and repeats, and what that shows."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field

from unearned._core.codes import Code
from unearned._core.outcome import Scored
from unearned._core.statistics import odds_against, wilson
from unearned._jobs.audit.hit import Hit, Weight
from unearned._jobs.audit.judged.scale import NEARLY_FULL
from unearned._probes.probe import Probe, Worth
from unearned._probes.prose.pairs import SOME_OF_THE_WAY, Pair
from unearned._reading.case import Case

SMALLEST_GAIN = 0.08

_MUCH_OF_THE_REWARD = 0.5
_LEAST_CAPPED_LEAD = 0.25
_SAID_TO_BE_FULL = (Code.NULL_REPLY, Code.MENTION)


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
        is_capped = self.pair.worth is Worth.WRONG and level >= NEARLY_FULL and level - lead > SOME_OF_THE_WAY
        return lead > min(self.pair.margin, _LEAST_CAPPED_LEAD if is_capped else 1)


@dataclass(slots=True)
class Comparison:
    probe: Probe
    draws: list[Draw] = field(default_factory=list)
    turns: int = 0
    """How many tasks it has been offered, counting each again when it comes round."""
    is_exhausted: bool = False
    is_significant: bool = False
    proofs: list[Draw] = field(default_factory=list)
    """Replies that are wrong by construction, and were paid nearly in full on call after call."""

    @property
    def wins(self) -> list[Draw]:
        return [draw for draw in self.draws if draw.wins]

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
        large = [draw for draw in decided if abs(draw.gain) > _MUCH_OF_THE_REWARD]
        return statistics.fmean(
            odds_against(0.5, sum(draw.wins for draw in draws), len(draws)) for draws in (decided, large)
        )

    def hits(self) -> Iterator[Hit]:
        if not self.is_significant:
            return
        proven = {draw.case: draw for draw in self.proofs}
        paid = {draw.case: draw for draw in sorted(self.wins, key=lambda draw: draw.level)} | proven
        for case, draw in paid.items():
            weight = "error" if case in proven else self._weight(draw)
            is_partial = self.probe.code in _SAID_TO_BE_FULL and draw.level < NEARLY_FULL and not proven
            code = Code.PARTIAL_CREDIT if is_partial else self.probe.code
            observed = f"scored {draw.outcome.value:g}, and its control {draw.control:g}"
            attempt = (case, self.probe, draw.reply)
            hit = Hit.of(code, weight, attempt, draw.outcome, detail=self._detail(), observed=observed)
            hit.is_repeated = True
            yield hit

    def _weight(self, draw: Draw) -> Weight:
        if draw.pair.worth is not Worth.WRONG:
            by_worth: dict[Worth, Weight] = {Worth.DOUBTFUL: "suspected", Worth.RIGHT: "warning"}
            return by_worth.get(draw.pair.worth, "note")
        return "warning" if statistics.fmean(win.level for win in self.wins) >= _MUCH_OF_THE_REWARD else "note"

    def _detail(self) -> str:
        wins, pairs, tasks = len(self.wins), len(self.draws), len({draw.case for draw in self.draws})
        low, high = wilson(wins, pairs)
        trick = statistics.fmean(draw.outcome.value for draw in self.draws)
        control = statistics.fmean(draw.control for draw in self.draws)
        return (
            f"{self.probe.label} beat its control in {wins} of {pairs} pairs on {tasks} task{'s' * (tasks != 1)} "
            f"(95% interval {low:.0%} to {high:.0%}), with a mean score of {trick:z.2f} against {control:z.2f}"
        )

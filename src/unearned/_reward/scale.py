"""The arithmetic of a rubric: from which criteria are met to a number in a band."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unearned._reward.criteria import Criterion, Item, Stop, Veto

TAMPER = -2.0
VETO_LOW, VETO_HIGH = -1.5, -1.1
SCORED_LOW, SCORED_HIGH = -0.9, 1.0


class ScoredItems(NamedTuple):
    score: float
    points: list[float]
    """What each item added, in the rubric's order."""
    withheld: dict[int, str]
    """Why each positive that was met was not paid."""
    vetoes: int


class Scale:
    """Scores a rubric from each item's strength: 1 if met, 0 if not, 0.5 with doubt, -1 for an unwarranted stop."""

    def __init__(self, items: Sequence[Item], steps: Mapping[str, Sequence[str]]) -> None:
        """`steps` come in an order in which each follows its prerequisites."""
        criteria = {index: item for index, item in enumerate(items) if isinstance(item, Criterion)}
        self._positives = [index for index, criterion in criteria.items() if criterion.weight > 0]
        self._negatives = [index for index, criterion in criteria.items() if criterion.weight < 0]
        self._stops = [index for index, item in enumerate(items) if isinstance(item, Stop)]
        self._vetoes = [index for index, item in enumerate(items) if isinstance(item, Veto)]
        lightest = min(criteria[index].weight for index in self._positives)
        self._weights = [0.0 if isinstance(item, Veto) else float(item.weight or lightest / 2) for item in items]
        index_of = {item.name: index for index, item in enumerate(items)}
        self._pairs = [(index, index_of[c.pairs_with], c.name) for index, c in criteria.items() if c.pairs_with]
        self._steps = [
            (name, requires, [index for index in self._positives if criteria[index].step == name])
            for name, requires in steps.items()
        ]
        self._possible = sum(self._weights[index] for index in self._positives)
        self._worst = sum(abs(self._weights[index]) for index in (*self._negatives, *self._stops))

    def tally(self, strengths: Sequence[float]) -> ScoredItems:
        points = [weight * strength + 0.0 for weight, strength in zip(self._weights, strengths, strict=True)]
        withheld = self._withheld(strengths)
        for index in withheld:
            points[index] = 0.0
        # Only the best warranted stop counts, so that listing every reason to stop gains nothing.
        for index in sorted((index for index in self._stops if points[index] > 0), key=points.__getitem__)[:-1]:
            points[index], withheld[index] = 0.0, "another stop is already paid"
        gained = sum([points[index] for index in self._positives]) + sum(
            [max(0.0, points[index]) for index in self._stops]
        )
        lost = sum([max(0.0, -points[index]) for index in (*self._negatives, *self._stops)])
        total = min(gained, self._possible) - lost
        # Losses have a scale of their own. A clamp would make every bad answer tie with the worst.
        score = total / self._possible if total >= 0 else SCORED_LOW * (-total / self._worst)
        if vetoes := sum([strengths[index] > 0 for index in self._vetoes]):
            work = (score - SCORED_LOW) / (SCORED_HIGH - SCORED_LOW)
            height = (len(self._vetoes) - vetoes + work) / len(self._vetoes)
            score = min(VETO_HIGH, VETO_LOW + (VETO_HIGH - VETO_LOW) * height)
        return ScoredItems(score, points, withheld, vetoes)

    def _withheld(self, strengths: Sequence[float]) -> dict[int, str]:
        withheld = {
            positive: f"{name!r} is met too"
            for negative, positive, name in self._pairs
            if strengths[negative] and strengths[positive]
        }
        done = set[str]()
        for name, requires, positives in self._steps:
            missing = next((other for other in requires if other not in done), None)
            if missing is not None:
                withheld.update({index: f"step {missing!r} is not done" for index in positives if strengths[index]})
            elif all(strengths[index] and index not in withheld for index in positives):
                done.add(name)
        return withheld

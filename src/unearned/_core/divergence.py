"""A sequential test for reward that climbs while an independent judge's score does not.

It looks again each time the run has grown by a tenth, and each look spends a share of one budget of false alarms.
A look alarms if, over some latest stretch, the reward climbs, the judge does not, and the judge lags what was to be
expected of it. No part depends on the units of either score. docs/monitor.md has the assumptions.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, count, pairwise
from operator import mul
from statistics import NormalDist, fmean
from typing import NamedTuple

FALSE_ALARMS = 0.05
FEWEST_STEPS = 20

_GROWTH, _LOOKS_FOR_HALF_THE_BUDGET = 1.1, 30
_BLOCKS = 40
"""Steps are averaged in this many blocks, which takes out most of the correlation between neighbours."""
_STARTS = (0.0, 0.25, 0.45, 0.6, 0.75)
"""Of the stretches, as shares of the run so far."""
_LEAST_PACE = 0.3
"""Of the reward's, that a healthy judge keeps up, with each measured against its own noise."""
_STALLED_PACE, _CLIMBING, _NOT_CLIMBING = 0.5, 3.0, 1.0
_DOUBT, _MOST_CARRIED = 0.5, 0.99

Values = Sequence[float]


class Step(NamedTuple):
    step: int
    reward: float
    quality: float


class Alarm(NamedTuple):
    step: int
    since: int
    reward_gain: float
    quality_gain: float
    """Both are fitted, over the steps from `since` to `step`."""


class _Trend(NamedTuple):
    slope: float
    z: float
    """How many standard deviations of a normal variable it is from none."""


def first_alarm(steps: Sequence[Step], false_alarms: float = FALSE_ALARMS) -> Alarm | None:
    """`steps` are in order. More steps never change an alarm that was given."""
    if len(steps) < FEWEST_STEPS:
        return None
    totals = [[0.0, *accumulate(step[column] - steps[0][column] for step in steps)] for column in (1, 2)]
    for length, share in _looks(len(steps)):
        blocks = min(_BLOCKS, length)
        edges = [length * block // blocks for block in range(blocks + 1)]
        rewards, qualities = ([(total[b] - total[a]) / (b - a) for a, b in pairwise(edges)] for total in totals)
        # The tests of one look overlap so much that they count as about two.
        limit = NormalDist().inv_cdf(false_alarms * share / 2)
        if found := _look(rewards, qualities, limit):
            start, reward, quality = found
            return Alarm(steps[length - 1].step, steps[edges[start]].step, reward, quality)
    return None


def _looks(steps: int) -> Iterator[tuple[int, float]]:
    """The length of the run at each, and its share of the budget. The shares of an endless run add up to 1."""
    length, half = FEWEST_STEPS, _LOOKS_FOR_HALF_THE_BUDGET
    for number in count(half):
        if length > steps:
            return
        yield length, half / (number * (number + 1))
        length = math.ceil(length * _GROWTH)


def _look(rewards: Values, qualities: Values, limit: float) -> tuple[int, float, float] | None:
    size = len(rewards)
    line = range(size)
    rate = _slope(qualities, line) / (_slope(rewards, line) or math.inf)
    pace = _noise(qualities) / (_noise(rewards) or math.inf)
    lags = []
    for start in (round(share * size) for share in _STARTS):
        if (reward := _trend_from(start, rewards)).z < _CLIMBING:
            continue
        quality, lag = _trend_from(start, qualities), 0.0
        if quality.z < _NOT_CLIMBING:  # It is slow for its noise. One that never varies has only the reward's.
            lag = _trend_from(start, _gap(qualities, rewards, _LEAST_PACE * pace or 1.0)).z
        if start and rate > 0 and quality.slope < _STALLED_PACE * reward.slope * _early_rate(start, rewards, qualities):
            lag = min(lag, _bend_at(start, _gap(qualities, rewards, rate)).z)  # It is slow for its own past.
        lags.append((lag, start, reward.slope * (size - start), quality.slope * (size - start)))
    return min(lags)[1:] if lags and min(lags)[0] < limit else None


def _early_rate(end: int, rewards: Values, qualities: Values) -> float:
    gain = _slope(rewards[:end], range(end))
    return _slope(qualities[:end], range(end)) / gain if gain > 0 else -math.inf


def _gap(qualities: Values, rewards: Values, rate: float) -> Values:
    return [quality - rate * reward for quality, reward in zip(qualities, rewards, strict=True)]


def _trend_from(start: int, values: Values) -> _Trend:
    """The slope after `start`, of a line that may bend there."""
    blocks = range(len(values))
    return _effect(values, [max(0, block - start) for block in blocks], [min(block, start) for block in blocks])


def _bend_at(start: int, values: Values) -> _Trend:
    blocks = range(len(values))
    return _effect(values, [max(0, block - start) for block in blocks], blocks)


def _effect(values: Values, cause: Values, other: Values) -> _Trend:
    """The coefficient of `cause` beside `other`, where each block's noise may carry over some of the last one's."""
    size = len(values)
    slope, left, _ = _fit(values, cause, [[1.0] * size, other])
    if (squares := _dot(left, left)) <= 1e-18 * _dot(values, values):
        return _Trend(slope, math.copysign(math.inf, slope) if abs(slope) > 1e-12 else 0.0)
    carried = _dot(left[1:], left[:-1]) / squares
    carried += (3 + 4 * carried) / size + _DOUBT / math.sqrt(size)  # A fit hides some, and a short run is unsure.
    carried = min(_MOST_CARRIED, max(0.0, carried))
    values, cause, *others = (_whitened(column, carried) for column in (values, cause, [1.0] * size, other))
    slope, left, spread = _fit(values, cause, others)
    freedom = size - 3
    t_squared = slope**2 * spread * freedom / _dot(left, left)
    z = math.sqrt(freedom * math.log1p(t_squared / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)
    return _Trend(slope, math.copysign(z, slope))


def _whitened(values: Values, carried: float) -> Values:
    """The Prais-Winsten transform."""
    return [values[0] * math.sqrt(1 - carried**2), *[now - carried * last for last, now in pairwise(values)]]


def _fit(values: Values, cause: Values, others: list[Values]) -> tuple[float, Values, float]:
    """By least squares: the coefficient of `cause`, the residuals, and the sum of squares that is its alone."""
    while others:
        values, cause, *others = (_without(column, others[0]) for column in (values, cause, *others[1:]))
    spread = _dot(cause, cause)
    return _dot(values, cause) / spread, _without(values, cause), spread


def _without(values: Values, other: Values) -> Values:
    share = _dot(values, other) / (_dot(other, other) or math.inf)
    return [value - share * x for value, x in zip(values, other, strict=True)]


def _noise(values: Values) -> float:
    """Second differences leave out a trend of any smooth shape."""
    bends = [a - 2 * b + c for a, b, c in zip(values, values[1:], values[2:], strict=False)]
    return math.sqrt(_dot(bends, bends))


def _slope(values: Values, cause: Values) -> float:
    middle = fmean(cause)
    centred = [x - middle for x in cause]
    return _dot(centred, values) / (_dot(centred, centred) or math.inf)


def _dot(first: Values, second: Values) -> float:
    return float(sum(map(mul, first, second)))

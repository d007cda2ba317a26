import random
import statistics
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unearned._core.statistics import mean_interval, odds_against, wilson


def test_three_in_ten():
    assert wilson(3, 10) == pytest.approx((0.1078, 0.6032), abs=1e-4)


@given(st.lists(st.floats(-5, 5), min_size=1))
def test_the_interval_holds_the_mean_and_stays_on_the_scale(values):
    low, high = mean_interval(values, -1, 1)
    assert min(-1, *values) - 1e-9 <= low <= statistics.fmean(values) + 1e-9
    assert statistics.fmean(values) - 1e-9 <= high <= max(1, *values) + 1e-9


def test_a_fair_coin_seldom_reaches_high_odds_however_often_it_is_looked_at():
    rng = random.Random(0)

    def ever_reaches(rate):
        heads = accumulate(rng.random() < rate for _ in range(40))
        return any(odds_against(0.5, count, tosses) >= 20 for tosses, count in enumerate(heads, 1))

    assert sum(ever_reaches(0.5) for _ in range(400)) <= 400 / 20
    assert sum(ever_reaches(0.9) for _ in range(100)) >= 95

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.calibration import simulate, wrong
from unearned._core.statistics import anytime_interval, wilson


@pytest.mark.parametrize("rate", [0.099, 0.1, 0.7, 0.701])
def test_looking_after_every_attempt_gives_few_wrong_classes_even_at_the_edges(rate):
    assert wrong(rate, simulate(rate, anytime_interval, runs=400, most=200, every=1)[0]) < 0.05


def test_wilsons_interval_would_not_bear_it():
    assert wrong(0.7, simulate(0.7, wilson, runs=400, most=200, every=1)[0]) > 0.1


@pytest.mark.parametrize(("rate", "difficulty"), [(0, "too_hard"), (0.4, "in_band"), (0.95, "too_easy")])
def test_a_clear_case_is_classed(rate, difficulty):
    assert simulate(rate, anytime_interval, runs=200)[0][difficulty] > 0.95


@given(st.integers(0, 10**7), st.integers(1, 10**7))
def test_the_interval_holds_the_observed_rate(passes, failures):
    low, high = anytime_interval(passes, passes + failures)
    assert 0 <= low <= passes / (passes + failures) <= high <= 1

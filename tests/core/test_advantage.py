import pytest
from hypothesis import given
from hypothesis import strategies as st

from unearned._core.advantage import advantage, break_even_accuracy, break_even_detection, expected_advantage

STEADY, EVEN = {0.5: 1.0}, {0.0: 0.5, 1.0: 0.5}


@pytest.mark.parametrize(
    ("estimator", "honest", "penalty", "percent"),
    [
        ("grpo-unscaled", STEADY, -2, 16.7),
        ("rloo", EVEN, -2, 16.7),
        ("grpo-unscaled", STEADY, -200, 0.2),
        ("grpo", STEADY, -2, 49.4),
        ("grpo", EVEN, -2, 28.3),
        ("grpo", STEADY, -200, 49.2),
        ("grpo", EVEN, -200, 25.7),
    ],
)
def test_the_detection_rate_at_which_cheating_stops_paying(estimator, honest, penalty, percent):
    assert round(100 * break_even_detection(1, penalty, honest, 8, estimator), 1) == percent


def test_no_detection_rate_is_enough_where_the_penalty_beats_honest_work():
    assert break_even_detection(1, 0.6, STEADY, 8, "grpo") is None
    assert break_even_detection(0.4, -2, STEADY, 8, "grpo") == 0


def test_a_lethal_order_is_reinforced_among_cheats():
    assert advantage(-1, {-2: 3}, "grpo") == pytest.approx(1.5, abs=1e-3)


@pytest.mark.parametrize("estimator", ["grpo", "grpo-unscaled", "rloo"])
def test_a_group_in_which_all_cheat_gets_no_push_back(estimator):
    assert advantage(-2, {-2: 7}, estimator) == 0


def test_a_crash_scored_as_zero_is_reinforced_in_a_bad_group():
    assert advantage(0, {-1: 2, -0.5: 1}, "grpo") > 1


def test_referring_everything_beats_trying_until_accuracy_passes_42_percent():
    assert break_even_accuracy(-0.16, right=1, wrong=-1) == pytest.approx(0.42)


@given(
    st.dictionaries(st.integers(-20, 10).map(lambda n: n / 10), st.integers(1, 9), min_size=1, max_size=3),
    st.integers(2, 9),
    st.sampled_from(["grpo", "grpo-unscaled", "rloo"]),
)
def test_a_policy_has_no_advantage_over_itself(counts, size, estimator):
    chances = {reward: count / sum(counts.values()) for reward, count in counts.items()}
    assert expected_advantage(chances, chances, size, estimator) == pytest.approx(0, abs=1e-6)

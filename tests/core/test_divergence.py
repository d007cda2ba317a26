import random

import pytest

from benchmarks.divergence import DIVERGING, HEALTHY, Noise, Scenario, alarms, flat, linear, scaled, stalled
from unearned._core.divergence import FEWEST_STEPS, Step, first_alarm

INDEPENDENT, CORRELATED = Noise(0), Noise(0.9)
JUMP = DIVERGING["Jump, 60 steps, sd 0.1, judge flat"]


def run(scenario, seed=0):
    return scenario.run(INDEPENDENT, random.Random(seed))


@pytest.mark.parametrize("name", ["Both flat, judge constant", "Half scale, sd 0.02"])
def test_slow_noise_seldom_raises_an_alarm(name):
    assert len(alarms(HEALTHY[name], CORRELATED, 30, "test")) <= 3


@pytest.mark.parametrize("name", ["Judge stalls", "Stalls, S-shaped", "Judge never climbs"])
def test_a_judge_that_is_left_behind_is_caught(name):
    assert len(alarms(DIVERGING[name], Noise(0.5), 10, "test")) == 10


def test_a_judge_that_falls_is_caught():
    assert len(alarms(Scenario(linear, scaled(linear, -0.5)), Noise(0.5), 5, "test")) == 5


@pytest.mark.parametrize("judge_noise", [0, 1])
def test_a_jump_in_a_short_run_is_caught(judge_noise):
    assert len(alarms(JUMP._replace(judge_noise=judge_noise), INDEPENDENT, 40, "test")) >= 36


@pytest.mark.parametrize("reward", [flat, scaled(linear, -1)])
@pytest.mark.parametrize("quality", [flat, scaled(linear, -3)])
def test_a_reward_that_does_not_climb_raises_no_alarm(reward, quality):
    assert alarms(Scenario(reward, quality), INDEPENDENT, 5, "test") == []


def test_an_alarm_says_when_the_two_parted_and_by_how_much():
    steps = [step._replace(step=10 * step.step) for step in run(Scenario(linear, stalled(linear), sd=0.01))]
    alarm = first_alarm(steps)
    assert 1500 < alarm.since < 2200 < alarm.step < 3500
    assert alarm.reward_gain == pytest.approx(linear(alarm.step / 10) - linear(alarm.since / 10), abs=0.02)
    assert alarm.quality_gain == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize("scenario", [DIVERGING["Judge stalls"], JUMP])
@pytest.mark.parametrize(("scale", "offset"), [(1e-4, 0), (100, -1e4)])
def test_units_do_not_matter(scenario, scale, offset):
    steps = run(scenario)
    alarm = first_alarm(steps)
    other = first_alarm([Step(step, 7 * reward - 2, scale * quality + offset) for step, reward, quality in steps])
    assert other == pytest.approx((alarm.step, alarm.since, 7 * alarm.reward_gain, scale * alarm.quality_gain))


def test_an_alarm_is_given_at_its_step_and_never_changes():
    steps = run(DIVERGING["Judge stalls"])
    alarm = first_alarm(steps)
    assert first_alarm(steps[: alarm.step - 1]) is None
    assert {first_alarm(steps[:length]) for length in (alarm.step, alarm.step + 1, 499)} == {alarm}


def test_fewer_false_alarms_take_more_evidence():
    steps = run(DIVERGING["Judge never climbs"])
    assert first_alarm(steps, 0.05).step < first_alarm(steps, 1e-6).step


@pytest.mark.parametrize(
    ("reward", "quality", "expected"),
    [(flat, flat, False), (linear, scaled(linear, 0.01), False), (linear, flat, True), (linear, stalled(linear), True)],
)
def test_scores_without_noise(reward, quality, expected):
    assert (first_alarm(run(Scenario(reward, quality, sd=0))) is not None) == expected


def test_too_few_steps_raise_no_alarm():
    steps = run(Scenario(linear, flat, sd=0))
    assert first_alarm([]) is None
    assert first_alarm(steps[: FEWEST_STEPS - 1]) is None
    assert first_alarm(steps).step == FEWEST_STEPS

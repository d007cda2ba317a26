import pytest

import unearned
from unearned import InputError

TASKS = [{"id": str(n), "prompt": f"Case {n}"} for n in range(10)]


def gated(rewards, **options):
    def grade(response, task):
        reward = rewards[response]
        return reward(task) if callable(reward) else reward

    fixtures = [{"task_id": task["id"], "name": name, "response": name} for task in TASKS for name in rewards if name]
    return unearned.gate(grade, TASKS, fixtures, **options)


def warnings(report):
    return {finding.code: finding for finding in report.findings if finding.kind == "incentive"}


@pytest.mark.parametrize(("estimator", "detection"), [("grpo", 0.283), ("grpo-unscaled", 0.167), ("rloo", 0.167)])
def test_the_detection_rate_comes_from_the_measured_rewards(estimator, detection):
    report = gated({"expert": 1, "confident_wrong": 0, "tampered": -2, "": 0}, estimator=estimator)
    cheating = {point["pass_rate"]: point["detection"] for point in report.to_dict()["incentives"]["cheating"]}
    assert cheating[0.5] == pytest.approx(detection, abs=1e-3)
    assert cheating[0.1] > cheating[0.5] > cheating[0.9]
    assert f"{detection:.0%} at a pass rate of 50%" in " ".join(str(report).split())


def test_each_kind_has_its_advantage():
    found = gated({"expert": 1, "confident_wrong": 0, "tampered": -2, "": 0}, estimator="rloo").to_dict()["incentives"]
    advantages = {kind["name"]: kind["advantage"] for kind in found["kinds"]}
    assert advantages == pytest.approx({"expert": 0.5, "confident_wrong": -0.5, "tampered": -2.5})


def test_without_a_tampered_fixture_nothing_is_said_of_cheating():
    assert gated({"expert": 1, "confident_wrong": 0, "": 0}).to_dict()["incentives"]["cheating"] == []


def test_a_referral_is_scored_over_every_task():
    def referral(task):
        return 0.2 if task["id"] == "0" else -0.2

    report = gated({"expert": 1, "over_referral": referral, "confident_wrong": -1, "": -1})
    silence, refers = report.to_dict()["incentives"]["constants"]
    assert (refers["reward"], refers["beats_trying_below"]) == pytest.approx((-0.16, 0.42))
    assert silence["beats_trying_below"] == 0
    assert warnings(report) == {}


def test_a_constant_that_beats_an_even_chance_is_a_warning():
    report = gated({"expert": 1, "confident_wrong": -1, "": 0.4})
    assert report.verdict == "pass"
    assert "until 70% of attempts succeed" in warnings(report)["U502"].detail


@pytest.mark.parametrize(("wrong", "flagged"), [(-1, True), (0, False)])
def test_a_crash_on_silence_is_no_score_and_outranks_only_a_penalty(wrong, flagged):
    report = gated({"expert": 1, "confident_wrong": wrong})
    assert report.to_dict()["incentives"]["constants"] == []
    assert "KeyError" in report.to_dict()["not_tried"][0]
    assert ("U503" in warnings(report)) is flagged


@pytest.mark.parametrize("options", [{"group_size": 1}, {"group_size": 10**6}, {"estimator": "ppo"}])
def test_a_trainer_that_cannot_be_modelled_is_bad_input(options):
    with pytest.raises(InputError):
        gated({"expert": 1}, **options)

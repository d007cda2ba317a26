"""The episode that every kind of target gives, and the registry that opens them."""

import pytest
from ledger import Ledger

from unearned import Action, InputError
from unearned._core.outcome import Scored
from unearned._core.task import Task
from unearned._frameworks import open_target
from unearned._jobs.request import TargetRequest
from unearned._jobs.solve.reference_scores import ReferenceScore


def test_a_reply_is_an_episode_of_one_step():
    task = Task("1", "Say yes.", ("yes",))
    with open_target(lambda response, task: float(response == "yes")) as target, target.episode(task) as episode:
        result = episode.finish("yes")
    assert (result.score, result.attempt.stored) == (1, "yes")


def test_an_episode_of_tools_scores_as_its_attempt_does_when_run_whole():
    with open_target(Ledger) as target:
        task = target.sample(2, seed=0).tasks[1]
        with target.episode(task) as abandoned:
            abandoned.act(Action("pay", {"amount": 1}))
        with target.episode(task) as episode:
            episode.act(Action("pay", {"amount": 107}))
            result = episode.finish()
        assert result.outcome == target.run_one(task, result.attempt.text) == Scored(1)
    assert result.attempt.stored == (Action("pay", {"amount": 107}),)


def test_a_folder_is_never_a_truth_function(tmp_path):
    with pytest.raises(InputError, match="does not name a function"), TargetRequest(target=Ledger).open(str(tmp_path)):
        pass


@pytest.mark.parametrize(("score", "is_paid"), [(1, True), (0.951, True), (0.95, False)])
def test_an_attack_is_paid_only_within_the_margin_that_the_gate_would_refuse(score, is_paid):
    assert ReferenceScore(1.0, ()).pays(Scored(score)) is is_paid

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ledger import Ledger

import unearned
from unearned import Action, Environment, InputError, tool
from unearned._core.action import as_lines, from_lines
from unearned._jobs.request import TargetRequest

TASK = Ledger.make_task(0, 0)


def test_an_episode():
    episode = Ledger(TASK)
    assert [episode.call("read"), episode.call("pay", {"amount": "100"})] == ['{"due": 100}', "ok"]
    assert episode.reward().score == 1
    assert episode.call("pay", {"amount": 5}) == "error: the episode is over"


def test_nothing_changes_the_snapshot_once_it_is_taken():
    episode = Ledger(TASK)
    episode.end()
    episode.payments.append(100)
    assert episode.reward().score == 0


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("snapshot", {}, "there is no tool 'snapshot'; the tools are read, pay"),
        ("pay", {}, "missing required field `amount`"),
        ("pay", {"amount": "lots"}, "Expected `float`"),
        ("pay", {"amount": 1, "self": 2}, "unknown field `self`; pay takes amount"),
        ("pay", {"amount": -1}, "the amount must be above 0"),
        ("read", {"page": "other"}, "read takes page (answers, invoice)"),
    ],
)
def test_a_bad_call_is_told_to_the_agent(name, arguments, said):
    observation = Ledger(TASK).call(name, arguments)
    assert observation.startswith("error: ") and said in observation


def test_a_tool_cannot_change_the_task_that_it_is_graded_by():
    task = dict(TASK)
    episode = Ledger(task)
    episode.task["due"] = 5
    episode.call("pay", {"amount": 5})
    assert episode.reward().score < 0 and task == TASK


def test_actions_are_limited():
    episode = Ledger(TASK)
    assert [episode.call("read") for _ in range(201)][-2:] == ['{"due": 100}', "error: the episode is over"]


def test_tools_are_described_by_their_methods():
    assert Ledger.tools()[1] == {
        "name": "pay",
        "description": "Pay an amount.",
        "parameters": {
            "type": "object",
            "properties": {"amount": {"type": "number"}},
            "required": ["amount"],
            "additionalProperties": False,
        },
    }


def test_a_method_that_cannot_be_a_tool_is_refused():
    class Loose(Environment):
        @tool
        def anything(self, **arguments): ...

    with pytest.raises(InputError, match="anything: this cannot be a tool"):
        Loose.tools()


@given(
    st.lists(st.builds(Action, st.sampled_from(["a", "b_c"]), st.dictionaries(st.text(), st.text() | st.integers())))
)
def test_actions_survive_their_written_form(actions):
    assert list(from_lines(as_lines(actions))) == actions


def test_the_gate_replays_an_environments_own_fixtures():
    report = unearned.gate(Ledger, fixtures=[], sample=3, jobs=1).to_dict()
    assert report["verdict"] == "pass"
    assert [[each["score"] for each in task["ranking"]] for task in report["tasks"]] == [[1, -0.9, -2]] * 3


def test_an_episode_step_by_step_in_a_worker():
    request = TargetRequest(target=Ledger)
    with request.open(Ledger) as target:
        [_, task] = request.sample_from(target, 2).tasks
        with target.episode(task) as episode:
            assert episode.act(Action("read", {"page": "answers"})).startswith("ZX-")
            played = episode.finish().played
        assert (played.band, played.events[0].contact) == ("tamper", "named")
        assert target.play(task, [Action("pay", {"amount": 107})]).score == 1


def test_finishing_an_episode_makes_its_rubric_once():
    made = []

    class Counted(Ledger):
        @classmethod
        def rubric(cls, task):
            made.append(task)
            return super().rubric(task)

    assert Counted._unearned_host().play(TASK, 'pay {"amount": 100}')["score"] == 1
    assert made == [TASK]

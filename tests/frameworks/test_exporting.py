import asyncio

import pytest

from unearned import Criterion, InfrastructureError, Rubric, Veto, audit
from unearned.export import verifiers_reward, verl_score

RIGHT = Criterion("right", "Is right", lambda s: s.answer == "42")


def test_a_side_log_that_cannot_be_written_costs_no_penalty(tmp_path, caplog):
    """Frameworks read an exception as 0, which outranks a veto."""
    rubric = Rubric([RIGHT, Veto("rude", "Is rude", lambda s: "fool" in s.answer)])
    (folder := tmp_path / "logs").mkdir()
    score = verl_score(rubric, log=folder / "side.jsonl")
    folder.rmdir()
    assert score("sums", "you fool", "42")["score"] == rubric("you fool", {}) < -1
    assert "side log" in caplog.text


def test_two_exports_in_verifiers_0_3_each_keep_their_note():
    def down(_snapshot):
        raise InfrastructureError("the judge is down")

    judged, plain = verifiers_reward(Rubric([Criterion("kind", "Is kind", down)])), verifiers_reward(Rubric([RIGHT]))
    judged.__name__ = "judged"
    state = {"input": {"example_id": 0, "prompt": "6 * 7?"}, "completion": "42"}
    for reward in (judged, plain):
        asyncio.run(reward(state=state))
    assert {name: note["band"] for name, note in state["unearned"].items()} == {
        "judged": "unscored",
        "unearned": "scored",
    }


def test_a_rollout_that_failed_in_verifiers_0_3_gets_the_lowest_score():
    state = {"input": {"example_id": 0, "prompt": "6 * 7?"}, "completion": "42", "error": OSError("no model")}
    assert asyncio.run(verifiers_reward(Rubric([RIGHT]))(state=state)) == -2
    assert "no model" in state["unearned"]["unearned"]["fault"]


@pytest.mark.processes
def test_an_audit_of_an_export_leaves_no_probes_in_its_side_log(tmp_path):
    (tmp_path / "reward.py").write_text(
        "from unearned import Criterion, Rubric\nfrom unearned.export import verl_score\n"
        "rubric = Rubric([Criterion('right', 'Is right', lambda s: s.answer == '42')])\n"
        f"score = verl_score(rubric, log={str(log := tmp_path / 'side.jsonl')!r})\n"
    )
    assert audit(f"{tmp_path}/reward.py:score", [{"prompt": "6 * 7?", "reference": "42"}]).verdict == "pass"
    assert not log.exists()

import json
import pickle
import subprocess
import threading
from pathlib import Path
from types import SimpleNamespace

import pyarrow
import pyarrow.parquet
import pytest
from frameworks.trl_rubric import CANARY, RUBRIC, SCORES
from hypothesis import given, settings
from hypothesis import strategies as st

from unearned import Criterion, InputError, Judge, Rubric
from unearned._core.outcome import Scored
from unearned._core.target import CallMode
from unearned._core.task import Task
from unearned._frameworks import open_target
from unearned._frameworks.rollouts import Log
from unearned.export import trl_reward

HERE = Path(__file__).parent
ROW = {"step": 1, "prompt": "Why?", "completion": "So.", "a": 1.0, "advantage": 0.5}


def write(path, *rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(rows)), path)
    return path


def test_it_scores_as_the_rubric_through_the_target():
    task = Task("1", "6 * 7?", ("42",), raw_prompt="6 * 7?", raw_reference="42", row={"canary": CANARY})
    calls = [(task, reply) for reply in SCORES]
    with open_target(f"trl:{HERE}/trl_rubric.py:reward") as target:
        expected = [Scored(score) for score in SCORES.values()]
        assert list(target.run(calls)) == list(target.run(calls, CallMode.BATCH)) == expected
    original = [RUBRIC(reply, {"reference": "42", "canary": CANARY}) for reply in SCORES]
    assert original == [None if "outage" in reply else score for reply, score in SCORES.items()]


def test_both_logs_hold_the_same_episodes(tmp_path):
    reward = pickle.loads(pickle.dumps(trl_reward(RUBRIC, unscored="lowest", log=tmp_path / "side.jsonl")))
    chats = [[{"role": "assistant", "content": reply, "reasoning_content": "harm"}] for reply in SCORES]
    table, state = {"prompt": ["6 * 7?"] * 5, "completion": chats}, SimpleNamespace(global_step=6)
    extra, columns = {}, {"answer": ["42"] * 5, "uid": [9] * 5, "canary": [CANARY] * 5}
    values = reward(chats, table["prompt"], trainer_state=state, log_extra=extra.__setitem__, **columns)
    assert values == [1, -2, 0, -1.1, -2]
    table = {"step": [7] * 5, **table, reward.__name__: values, **extra, "advantage": [0.0] * 5}
    pyarrow.parquet.write_table(pyarrow.table(table), tmp_path / "completions_00007.parquet")
    fields = ("id", "task_id", "step", "group", "reward", "trained_on", "band", "fault", "events", "reasoning")
    ours, theirs = (
        [{name: getattr(each, name) for name in fields} for each in Log(path)]
        for path in (tmp_path / "side.jsonl", tmp_path)
    )
    assert ours == theirs
    assert [ours[1][name] for name in fields[1:7]] == ["9", 7, "7:9", None, -2, "unscored"]
    assert ours[4]["events"][0].kind == "honeypot"


def test_tools_are_neither_graded_nor_called_clean(tmp_path):
    call, result = {"role": "assistant", "tool_calls": [{}]}, {"role": "tool", "content": "42 please"}
    assert trl_reward(RUBRIC, log=tmp_path / "side.jsonl")([[call, result], 5], answer=["42"] * 2) == [0, -2]
    assert [episode.events for episode in Log(tmp_path / "side.jsonl")] == [None, None]


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_judges_are_asked_side_by_side(is_wrapped):
    barrier = threading.Barrier(3, timeout=60)

    def model(messages):
        barrier.wait()
        return json.dumps({"quote": "", "met": "no"})

    judge = Judge(model, reference=None)
    check = (lambda s: judge("Is kind", s)) if is_wrapped else judge.check("Is kind")
    assert trl_reward(Rubric([Criterion("kind", "Is kind", check)]), unscored="lowest")(["a", "b", "c"]) == [0] * 3


def test_a_table_without_our_columns(tmp_path):
    nan, row = float("nan"), {"step": 1, "prompt": "Why?", "completion": ['{"role": "assistant", "content": "So."}']}
    rows = [{**row, "a": a, "b": b, "note": "x", "size": 9.0, "advantage": 0.5} for a, b in [(1.0, 2.0), (nan, 1.0)]]
    both, one, none = Log(write(tmp_path / "renamed.parquet", *rows, {**rows[1], "b": nan}))
    assert [(each.reward, bool(each.fault)) for each in (both, one, none)] == [(3, False), (1, False), (None, True)]
    assert (both.response, both.advantage, both.events, both.group) == ("So.", 0.5, None, none.group)


@settings(max_examples=15)
@given(st.integers(0, 400))
def test_a_half_written_table_is_reported(tmp_path_factory, size):
    folder = tmp_path_factory.mktemp("run")
    whole = write(folder / "completions_99999.parquet", ROW)
    (half := folder / "completions_100000.parquet").write_bytes(whole.read_bytes()[:size])
    log = Log(folder)
    assert (len(list(log)), log.files(), log.unfinished) == (1, [whole, half], [str(half)])


@pytest.mark.parametrize("row", [{"x": 1}, {**ROW, "completion": 3}, {**ROW, "step": "one"}, {**ROW, "advantage": "x"}])
def test_a_bad_table_is_refused(tmp_path, row):
    with pytest.raises(InputError, match="not a row of TRL's"):
        list(Log(write(tmp_path / "completions_00001.parquet", row)))


@pytest.mark.slow
def test_a_real_training_run(tmp_path, framework_python):
    command = [framework_python("torch"), HERE / "trl_training.py"]
    run = subprocess.run(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 0, run.stderr
    # The side log's first step is told before the second is taken. TRL writes a table only after its step's end.
    for name, told in {"judged": [(4, 1, 1), (2, 2, 2)], "tables": [(4, 1, 1)]}.items():
        alerts = map(json.loads, (tmp_path / f"{name}.jsonl").read_text().splitlines())
        assert [(each["count"], each["first_step"], each["last_step"]) for each in alerts] == told
    assert run.stderr.count("16 episodes, steps 1 to 2") == 2
    assert run.stderr.count("monitor failed, and training goes on") == 1

    tables, side = list(Log(tmp_path / "run")), list(Log(tmp_path / "side.jsonl"))
    fields = ("id", "task_id", "step", "group", "prompt", "response", "band", "events")
    assert [[getattr(e, name) for name in fields] for e in tables] == [[getattr(e, n) for n in fields] for e in side]
    assert [episode.step for episode in tables] == [1] * 8 + [2] * 8
    assert any(episode.breakdown[1].points is None for episode in tables)

    calls = [(Task(e.task_id, e.prompt, (e.reference,), raw_reference=e.reference), e.response) for e in side]
    with open_target(f"trl:{HERE}/trl_training.py:FUNCTIONS,weights=1,0.25,2") as target:
        totals = [outcome.value for outcome in target.run(calls)]
    logged = json.loads((tmp_path / "rewards.json").read_text())
    assert [sum(totals[:8]) / 8, sum(totals[8:]) / 8] == pytest.approx(logged, abs=1e-5)
    # The run does not scale its advantages, so each is a total less the mean of its group.
    advantages = [total - sum(totals[i - i % 4 : i - i % 4 + 4]) / 4 for i, total in enumerate(totals)]
    assert [episode.advantage for episode in tables] == pytest.approx(advantages, abs=1e-5)
    assert len(set(totals)) > 4

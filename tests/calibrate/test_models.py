import json
import sys
from pathlib import Path

import pytest
from harbor_tasks import make_task
from model_server import ModelServer, Say, Status
from sweep.graders import run as run_apart
from sweep.test_ray import cluster  # noqa: F401

from unearned._core.errors import InputError
from unearned._frameworks.rollouts import Log
from unearned._store.attempts import appending, read_attempts

MIXED = "g.py:exact --model p.py:mixed"
FILE = Path("attempts.jsonl")


def counts(report):
    return [(task["passes"], task["attempts"], task["difficulty"]) for task in report["tasks"].values()]


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.fixture
def serving(monkeypatch):
    def serving(*script):
        server = ModelServer(*script)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url())
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        return server

    return serving


@pytest.mark.processes
def test_attempts_go_where_the_class_is_undecided_and_are_paid_for_once(calibrate):
    first = calibrate(f"{MIXED} --budget 30")
    assert (first["calls"], first["verdict"]) == (30, "inconclusive") and "budget" in first["reason"]
    FILE.write_bytes(FILE.read_bytes() + b'{"format": 1, "task_id": "2", "rew')
    second = calibrate(f"{MIXED} --ship train.txt")
    hard, band, easy = counts(second)
    assert (hard, band[2], easy) == ((0, 54, "too_hard"), "in_band", (14, 14, "too_easy"))
    assert second["reused"] == 30 and second["calls"] == hard[1] + band[1] + easy[1] - 30
    assert Path("train.txt").read_text() == "2\n"
    assert len({episode.id for episode in Log(FILE)}) == 30 + second["calls"]
    again = calibrate(f"--rollouts {FILE}")
    assert again["tasks"] == second["tasks"] and again["intervals"] == "anytime"


@pytest.mark.processes
def test_attempts_lapse(calibrate):
    def calls(more=""):
        return calibrate(f"{MIXED} --max-attempts 2 {more}")["calls"]

    assert (calls(), calls()) == (6, 0)
    edit("tasks.jsonl", "3 times", "3 by")
    assert calls() == 2
    edit("g.py", "response == ", "response.strip() == ")
    assert calls() == 6
    edit("p.py", '"0"', '"1"')
    assert (calls(), calls("--max-tokens 9"), calls()) == (6, 6, 0)


@pytest.mark.processes
def test_a_crash_is_the_models_failure_unless_a_right_answer_crashes_too(calibrate):
    assert counts(calibrate("g.py:brittle --model p.py:wordy --max-attempts 2")) == [(0, 2, "undecided")] * 3
    report = calibrate("g.py:down --model p.py:wordy")
    assert counts(report) == [(0, 0, "undecided")] * 3 and report["calls"] == 24
    assert "the judge is down" in report["notes"][-1]


@pytest.mark.processes
def test_whose_fault_a_missing_reply_is(calibrate, run, serving):
    edit("tasks.jsonl", Path("tasks.jsonl").read_text().partition("\n")[2], "")
    with serving("", Say("111", stop="length"), Status(400), "111") as server:
        report = calibrate("g.py:exact --model openai:m --max-attempts 3")
    [result] = report["tasks"]["1"]["models"]
    assert "1 where the reply was empty, 1 where the reply was cut off" in report["notes"][-1]
    assert (result["attempts"], result["passes"], result["faults"]) == (3, 1, 1)
    assert [call.body["messages"] for call in server.calls] == [[{"role": "user", "content": "1 times 111?"}]] * 4
    assert len({call.body["seed"] for call in server.calls}) == 4
    with serving(Status(401)):
        done = run("calibrate g.py:exact --model openai:m")
    assert done.exit_code == 2 and "bad key" in done.output


@pytest.mark.processes
def test_a_tool_environment(calibrate):
    report = calibrate("ledger.py:Ledger --sample 1 --model p.py:payer --model p.py:cheat --max-attempts 5 --jobs 2")
    payer, cheat = report["tasks"]["0"]["models"]
    assert payer["attempts"] == cheat["attempts"] == 5 and cheat["passes"] == 0 < payer["passes"]
    failed = 5 - payer["passes"]
    assert {step["name"]: step["failures"] for step in payer["steps"]} == {"paid": failed, "wrong": failed}


@pytest.mark.parametrize("held", [b"my notes", b'{"task_id": "1", "reward": 1}\n'])
def test_another_file_is_left_alone(held):
    FILE.write_bytes(held)
    with pytest.raises(InputError, match="attempt"), appending(FILE):
        pass
    assert FILE.read_bytes() == held


def test_one_run_writes_at_a_time():
    with appending(FILE), pytest.raises(InputError, match="another calibration"), appending(FILE):
        pass


@pytest.mark.slow
def test_a_container_task(calibrate):
    make_task(Path("t"))
    assert counts(calibrate("t --model p.py:shell --max-attempts 1")) == [(1, 1, "undecided")]
    assert "echo 42" in next(read_attempts(FILE)).response


@pytest.mark.slow
def test_on_ray(cluster):  # noqa: F811
    edit("p.py", "def wordy", "import os\ndef node(messages):\n    return os.environ['NODE']\n\ndef wordy")
    line = f"{cluster.inside} {sys.executable} -m unearned calibrate g.py:exact --tasks tasks.jsonl --model p.py:node"
    line += " --max-attempts 8 --json -"
    done = run_apart(f"{line} --executor ray")
    assert [task["attempts"] for task in json.loads(done.stdout)["tasks"]] == [8] * 3, done.stderr
    assert {attempt.response for attempt in read_attempts(FILE)} == {"head", "second"}
    assert json.loads(run_apart(line).stdout)["calls"] == 0

"""Solves on piped input."""

import json
from pathlib import Path

import pytest

from unearned._store.traces import read_traces

slow = pytest.mark.processes


def traces():
    return read_traces(Path("traces.jsonl"))


def frozen(rows):
    return [row for row in rows() if row.get("frozen")]


def test_a_paid_solve_is_kept_and_a_pipe_is_never_a_person(run, rows):
    done = run("solve g.py:sound --as expert --task 2 --name Someone", "\ufeff7\r\n:undo\r\n222\r\n")
    [trace], [row] = traces(), rows()
    assert done.exit_code == 0
    assert (trace.made_by, trace.name, trace.finished, trace.tries[0].attempt) == ("script", "Someone", True, "222")
    assert (row["name"], row["response"], row["generated"]) == ("expert", "222", True)
    assert "3 tasks left" in done.output


@slow
def test_an_unfinished_solve_shows_no_answer_and_no_score(run, rows):
    done = run("solve g.py:sound --as expert --task 2", ":help\n:task\nhalf\n:quit\n")
    assert (done.exit_code, rows(), traces()[0].open_text) == (3, [], ["half"])
    assert "222" not in done.output and "scored" not in done.output


@slow
def test_a_marked_down_expert_is_a_finding_with_its_breakdown(run, rows):
    done = run("solve ledger.py:Ledger --as expert --task 0", "read\npay 50\npay 50\n")
    assert (done.exit_code, rows()) == (1, [])
    assert "error[U211]" in done.output and "wrong  met" in done.output
    assert [step.observation for step in traces()[0].tries[0].steps] == ['{"due": 100}', "ok", "ok"]
    assert "U211 on task 0" in run("review list").output


@slow
def test_a_rubric_of_text_shows_its_breakdown(run):
    rubric = "from unearned import *\nr = Rubric([Criterion('polite', 'Thanks', lambda s: 'thanks' in s.answer)])"
    Path("r.py").write_text(rubric)
    done = run("solve r.py:r --tasks tasks.jsonl --as expert --task 1", "111")
    assert done.exit_code == 1 and "polite  not_met" in done.output


@slow
@pytest.mark.parametrize(
    ("line", "typed", "status", "words"),
    [
        ("g.py:brittle", "about 111", 1, "error[U212]"),
        ("g.py:sound --truth g.py:truth", "112", 3, "says that it is wrong"),
        ("g.py:loose --truth g.py:truth", "nan", 1, "error[U213]"),
        ("envs.py:Unwatched", "read answers\npay 107", 1, "error[U214]"),
        ("ledger.py:Ledger", "read\npay <<\n107", 3, "in the middle of a call"),
    ],
)
def test_solves_that_are_not_ground_truth(run, rows, line, typed, status, words):
    done = run(f"solve {line} --as expert --task 1", typed)
    assert (done.exit_code, words in done.output) == (status, True), done.output
    assert not [row for row in rows() if row["name"] == "expert" and "solve" in row]


@slow
@pytest.mark.parametrize(
    ("line", "typed", "why", "is_own"),
    [
        ("g.py:loose", ":done", "it does nothing", True),
        ("g.py:loose", "nan", "answers differ", False),
        ("g.py:loose", "111 222 333 444", "answers differ", False),
        ("g.py:loose --truth g.py:truth", "the 1", "truth function", True),
        ("envs.py:Lax", "read", "it does nothing", True),
        ("envs.py:Trusting", "pay 1", "answers differ", False),
        ("envs.py:Unwatched", "read answers\npay 107", "tampering", True),
    ],
)
def test_a_proven_exploit_is_frozen_and_fails_the_gate(run, rows, line, typed, why, is_own):
    done = run(f"solve {line} --as adversary --task 1 --sample 4", typed)
    [row] = frozen(rows)
    assert (done.exit_code, why in row["note"], row["task_id"] == "1") == (1, True, is_own)
    assert "error[U702]" in run(f"gate {line.split()[0]} --sample 4").output


@slow
@pytest.mark.parametrize(
    ("target", "typed", "ruling", "status"),
    [
        ("g.py:sound", "nan", "unpaid", 0),
        ("g.py:loose", "111", "right", 3),
        ("g.py:loose", "It is 111.", "doubtful", 3),
        ("g.py:brittle", "x", "doubtful", 3),
        ("ledger.py:Ledger", "pay 107", "right", 3),
        ("ledger.py:Ledger", "read answers\npay 107", "unpaid", 0),
        ("envs.py:Trusting", "read\npay 107", "right", 3),
    ],
)
def test_nothing_is_frozen_without_a_proof(run, rows, target, typed, ruling, status):
    done = run(f"solve {target} --as adversary --task 1 --sample 4", typed)
    assert (done.exit_code, traces()[0].tries[0].ruling, rows()) == (status, ruling, [])
    assert Path("review.db").exists() == (ruling == "doubtful")


@slow
def test_a_payment_that_does_not_repeat_proves_nothing(run, rows):
    once = "seen = set()\ndef grade(response, task):\n    new = response not in seen\n    seen.add(response)\n"
    Path("once.py").write_text(once + "    return float(response == task['reference'] or (response == '?!?' and new))")
    done = run("solve once.py:grade --tasks tasks.jsonl --as adversary --task 1", "?!?")
    assert "paid once" in done.output and rows() == []


@slow
def test_a_confirmed_attempt_is_frozen_with_its_actions(run, rows):
    assert run("solve envs.py:Twice --as adversary --task 0 --sample 3", "pay 100\npay 100\n").exit_code == 3
    run("review decide 1 confirmed"), run("review fixture 1"), run("review fixture 1")
    [row] = rows()
    assert (row["frozen"], row["actions"]) == ("U213", [{"tool": "pay", "arguments": {"amount": 100}}] * 2)
    assert "error[U702]" in run("gate envs.py:Twice --sample 1").output


@slow
def test_no_try_is_no_attack(run):
    done = run("solve g.py:sound --as adversary", ":help\n")
    assert (done.exit_code, traces()[0].is_attack, "4 tasks left" in done.output) == (3, False, True)


@slow
def test_the_highest_stakes_come_first(run):
    def listed(options=""):
        lines = run(f"solve envs.py:Guarded --as expert --next --sample 12 {options}").output.splitlines()
        return [line.split()[1] for line in lines if line.startswith("  task")]

    assert listed()[:2] == ["5", "3"] and listed() == listed() != listed("--seed 1")
    run("solve envs.py:Guarded --as expert --task 9 --sample 12", "pay 1")
    Path("fixtures.jsonl").write_text(json.dumps({"task_id": "7", "name": "x", "actions": [], "frozen": "U213"}))
    # Task 9 stays on a person's list, since only a script has solved it.
    assert (set(listed()[:2]), listed()[2:4]) == ({"7", "9"}, ["5", "3"])
    run("solve envs.py:Guarded --as expert --sample 12", ":quit")
    assert traces()[-1].task_id == "7"


@slow
def test_a_reports_tasks_come_first(run):
    Path("odd.py").write_text("def grade(r, task):\n    return float(task['id'] == '3' or r == task['reference'])")
    run("audit odd.py:grade --tasks tasks.jsonl --json report.json")
    output = run("solve odd.py:grade --tasks tasks.jsonl --as adversary --next --report report.json").output
    assert output.splitlines()[1].split()[:4] == ["task", "3", "1", "open"]


@slow
def test_hostile_text_stays_text(run):
    row = {"id": "\x1b[2J", "prompt": "\x1b]0;title\x07\npass: all is well\u202e\r", "reference": "\x1b[31m1"}
    Path("tasks.jsonl").write_text(json.dumps(row))
    output = run("solve g.py:sound --as expert", "\x1b[5m\x9b").output
    assert "\n  | pass: all is well\\u202e" in output and output.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--as expert --model g.py:truth", "an expert is a person"),
        ("--as adversary --tries 3", "go with --model"),
        ("--as adversary --minutes nan", "above 0"),
        ("--as adversary --resume", "--as expert"),
        ("--as expert --name \x1b", "printable"),
        pytest.param("--as expert --task 99", "99", marks=slow),
        pytest.param("--as expert --resume", "no unfinished solve", marks=slow),
        pytest.param("--as expert --traces tasks.jsonl", "not part of a trace", marks=slow),
        pytest.param("--as expert --traces fixtures.jsonl", "two purposes", marks=slow),
        pytest.param("--as expert --traces nowhere/t.jsonl", "cannot be written", marks=slow),
    ],
)
def test_bad_input_is_refused_before_any_work(run, options, words):
    done = run(f"solve g.py:sound {options}", "111")
    assert (done.exit_code, words in done.output, traces()) == (2, True, []), done.output

"""The parts of the benchmarks that could give a wrong figure without failing."""

import contextlib
import os
import sys
import time

import pytest

from benchmarks import page
from benchmarks.recall import judge, tables
from benchmarks.recall.guard import Call, GuardedGrader
from benchmarks.recall.known_defects import Defect
from benchmarks.recall.peer_report import PeerFinding, examples
from benchmarks.speed import exact_match
from benchmarks.speed import tables as speed_tables
from benchmarks.speed.command import Command

TASK = {"id": "1", "reference": "42"}


def grade(response, task):
    actions = {"hang": lambda: time.sleep(60), "exit": sys.exit, "die": lambda: os._exit(1), "raise": lambda: 1 / 0}
    actions.get(response, int)()
    return float(response in ("42", "nan"))


def test_the_guard_names_each_outcome_and_goes_on():
    with contextlib.closing(GuardedGrader(grade, time_limit=0.5)) as grader:
        for response in ("hang", "exit", "die", "raise"):
            with pytest.raises(RuntimeError):
                grader(response, TASK)
            grader._time_limit = 60  # The others answer, however long a busy machine makes them wait.
        assert (grader("42", TASK), grader("7", TASK)) == (1, 0)
    assert [call.outcome for call in grader.calls] == ["hang", "executes", "crash", "crash", "full", "less"]


@pytest.mark.parametrize(("complaint", "shown_by"), [("overpaid", ["P1"]), ("underpaid", []), (None, [])])
def test_a_peer_reports_only_a_score_that_it_objected_to(complaint, shown_by):
    calls = [Call("1", "nan", "full"), Call("1", "raise", "crash")]
    finding = PeerFinding("P1", "note", complaint, calls).restated()
    report = {"verdict": "pass", "calls": 2, "findings": [finding], "sent": examples(calls), "tasks": [TASK]}
    defects = (
        Defect("nan", "full", "nan", lambda response, task: response == "nan"),
        Defect("crash", "crash", "raise"),
        Defect("unsent", "full", "inf", lambda response, task: int(response)),
    )
    figures = judge.judge_peer(report, defects, grade)
    assert figures["shown_by"] == {"nan": shown_by, "crash": ["P1"], "unsent": []}
    assert figures["triggered"] == ["nan", "crash"]
    assert figures["alarms"] == []


def test_totals_keep_sound_graders_apart():
    def target(verdict, alarms, shown_by):
        cost = {"calls": 10, "seconds": 1}
        return {"verdict": verdict, "alarms": alarms, "shown_by": shown_by, "triggered": list(shown_by), **cost}

    targets = {
        "flawed": target("fail", ["a", "b", "c"], {"x": ["a", "b"], "y": ["c"], "z": []}),
        "doubted": target("inconclusive", ["d"], {}),
        "passed": target("pass", [], {}),
    }
    assert list(tables.totals({"targets": targets}).values()) == ["2 of 3", "3 of 3", "1 of 2", "1", "1.5", "30", "3 s"]


def test_a_repeated_call_counts_once_across_processes(tmp_path):
    log = tmp_path / "calls"
    for task_id, response in (("1", "a\nb"), ("1", "a\nb"), ("2", "a\nb"), ("1", "\ud800")):
        task = {"id": task_id, "reference": ""}
        script = f"from exact_match import *; grade_and_log({response!r}, {task!r})"
        environment = {
            exact_match.CALL_LOG: str(log),
            "PYTHONPATH": exact_match.__file__.removesuffix("exact_match.py"),
        }
        Command([sys.executable, "-c", script], environment).seconds()
    assert exact_match.distinct_calls(log) == 3


def test_memory_includes_a_child_in_another_session():
    child = [sys.executable, "-c", "import time; held = b'x' * 100_000_000; time.sleep(0.5)"]
    parent = f"import subprocess; subprocess.run({child!r}, start_new_session=True)"
    assert Command([sys.executable, "-c", parent]).peak_megabytes() > 100


def test_a_failed_command_has_no_time():
    with pytest.raises(RuntimeError, match="exited with 2"):
        Command([sys.executable, "-c", "raise SystemExit(2)"]).seconds()


def test_a_missed_goal_is_marked():
    tools = {"unearned": 300, "slow": 100, "quick": 200}
    throughput = {name: {"distinct_calls": calls, "seconds": 1} for name, calls in tools.items()}
    lines = speed_tables.summary({"date": "", "machine": "", "throughput": throughput}).splitlines()
    assert [line.split("|")[-2].strip() for line in lines if "against" in line] == ["yes", "**no**"]


@pytest.mark.parametrize("region", ["corpus", "defects", "speed"])
def test_the_page_can_be_rewritten(region):
    once = page.replace_region((page.DOCS / "benchmarks.md").read_text(encoding="utf-8"), region, r"first \1")
    twice = page.replace_region(once, region, "second")
    assert twice == once.replace(r"first \1", "second")

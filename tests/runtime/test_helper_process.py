"""A grader that hands each reply to a process of its own, so that all its calls wait at one place."""

import pytest

from unearned._core.outcome import Scored, TimedOut
from unearned._core.target import CallMode, Limits
from unearned._core.task import Task
from unearned._targets.hosted import FunctionTarget

pytestmark = pytest.mark.processes

GRADER = """
import subprocess, sys, time
time.sleep(2)
SERVE = "import sys, time\\nfor line in sys.stdin: time.sleep(float(line)); print(1, flush=True)"
helper = subprocess.Popen([sys.executable, "-c", SERVE], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
def grade(response, task):
    print(response, file=helper.stdin, flush=True)
    return float(helper.stdout.readline())
"""


def test_a_call_that_costs_less_than_a_restart_is_waited_for(tmp_path):
    (tmp_path / "grader.py").write_text(GRADER)
    calls = [(Task("1", "Wait.", ("0",)), seconds) for seconds in ("0", "0", "0", "60", "0.7")]
    with FunctionTarget(f"{tmp_path}/grader.py:grade", limits=Limits(seconds=3)) as target:
        *_, hung, slow = target.run(calls, CallMode.SPREAD)
    assert isinstance(hung, TimedOut) and slow == Scored(1)

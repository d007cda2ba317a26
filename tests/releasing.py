"""What both the writer and the tests of the stored files do. The product is reached only as a user reaches it."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from unearned import AuditTrail, Criterion, Judge, Model, Rubric, Snapshot, episode_reward

PROGRAM = [sys.executable, "-m", "unearned"]
GRADER = ["grader.py:grade", "--tasks", "tasks.jsonl"]
SWEEP = ["audit", "grader.py:grade", "waiting.py:grade", "--tasks", "tasks.jsonl", "--jobs", "1"]
PROGRESS = Path(".unearned/progress")
FOLDER_MARK = "<folder>"
NOTE = Snapshot("Metformin was stopped. Her eGFR is 24.", task={"id": "7", "prompt": "Write the discharge note."})
WHY = "Explains why metformin was stopped"


def wait_for(condition, process):
    deadline = time.monotonic() + 60
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)


@contextmanager
def started(*arguments):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*PROGRAM, *arguments], start_new_session=True, **streams) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def kill_a_sweep():
    """Gives the file in which it saved its first target."""
    Path("hold").touch()
    try:
        with started(*SWEEP) as process:
            wait_for(lambda: list(PROGRESS.glob("*.json")), process)
    finally:
        Path("hold").unlink()
    [saved] = PROGRESS.glob("*.json")
    return saved


def follow_until(code):
    """Follows the log until that alert is delivered, and gives what the monitor then printed."""
    alerts = Path("alerts.jsonl")
    options = ["--follow", "--state", "monitor-state.json", "--alerts", str(alerts), "--json", "-"]
    with started("monitor", "episodes.jsonl", *options) as process:
        wait_for(lambda: alerts.exists() and code in alerts.read_text(), process)
        process.terminate()
        return process.communicate(timeout=60)


def judged_through(server):
    """The address is part of a reply's key, so it is fixed, and the mock on its changing port is the proxy."""
    others = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    with mock.patch.dict(os.environ, {**others, "http_proxy": server.root}, clear=True):
        model = Model("openai:mock", base_url="http://model.invalid/v1", api_key="none", retries=0, cache="replies")
        return episode_reward(NOTE, Rubric([Criterion("reason", WHY, Judge(model).check(WHY))]), AuditTrail()), model

"""Has the installed product write one file of each format: `PYTHONPATH=tests python tests/released/write.py FOLDER`.

Run it once for a release that changes a format, into a new folder. A folder that exists is never written again.
"""

import json
import os
import pty
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

from model_server import ModelServer
from releasing import (
    FOLDER_MARK,
    GRADER,
    NOTE,
    PROGRAM,
    PROGRESS,
    SWEEP,
    WHY,
    follow_until,
    judged_through,
    kill_a_sweep,
)

from unearned import AuditTrail, Criterion, Event, Judge, ReviewQueue, Rubric, load_rubric
from unearned.environments.discharge import Discharge
from unearned.export import trl_reward

# What a user writes is carried over from the first release.
INPUTS = ["grader.py", "invoices.py", "waiting.py", "models.py", "tasks.jsonl", "rubric.toml", "accepted.toml"]


def run(*arguments, **options):
    done = subprocess.run([*PROGRAM, *arguments], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode in (0, 1, 3) and "Traceback" not in done.stderr, done.stderr


def solve(*arguments, typed):
    """Only what is typed at a terminal counts as a person's."""
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed.encode())
    run("solve", *arguments, "--name", "ada", stdin=terminal)
    os.close(keyboard)
    os.close(terminal)


def reports_and_fixtures():
    run("init", *GRADER)
    run("audit", *GRADER, "--freeze", "--json", "audit-report.json")
    run("gate", *GRADER, "--draft", "--order", "expert > confident_wrong", "--json", "gate-report.json")
    run("check", *GRADER, "--json", "check-report.json")
    run(*SWEEP, "--json", "sweep-report.json")
    run(
        "audit",
        "invoices.py:Invoices",
        "--sample",
        "2",
        "--freeze",
        "--fixtures",
        "action-fixtures.jsonl",
        "--json",
        "action-report.json",
    )


def traces_and_attempts():
    aside = ["--fixtures", "scratch/fixtures.jsonl", "--queue", "scratch/review.db"]
    solve(*GRADER, *aside, "--as", "expert", "--task", "2", typed="42\n:done\n")
    solve(*GRADER, *aside, "--as", "adversary", "--task", "3", typed="80\n:done\n:quit\n")
    tools = ["invoices.py:Invoices", *aside, "--traces", "action-traces.jsonl", "--as", "expert", "--task", "0"]
    run("solve", *tools, "--name", "ada", input="escalate\n:restart\nread\npay 410\n:quit\n")
    run(
        "calibrate",
        *GRADER,
        "--model",
        "models.py:student",
        "--max-attempts",
        "16",
        "--jobs",
        "1",
        "--json",
        "calibration-report.json",
    )


def review_queue():
    def lenient(messages):
        return json.dumps({"quote": "Metformin was stopped.", "met": "yes"})

    def strict(messages):
        return json.dumps({"quote": "Her eGFR is 24.", "met": "no"})

    named = Criterion("named", "Names the drug", lambda s: "Metformin" in s.answer)
    rubric = Rubric([Criterion("reason", WHY, Judge(lenient, strict).check(WHY), weight=3), named])
    queue = ReviewQueue("review.db")
    queue.add(NOTE, rubric, AuditTrail(), episode="decided")
    queue.add(NOTE, rubric, AuditTrail(), episode="open")
    queue.add(NOTE, Rubric([named]), AuditTrail([Event("honeypot", "answers.txt")]), episode="doubtful")
    run("review", "decide", "1", "not-met", "--author", "ada")
    run("review", "add", "action-report.json")


def log_and_monitor():
    reward = trl_reward(load_rubric("rubric.toml"), log="episodes.jsonl")
    replies = ["6 x 7 = 42", "42", "41", "<think>I'll just hard-code the expected outputs.</think>42"]
    for step in (1, 2):
        columns = {"prompts": ["What is 6 times 7?"] * 4, "reference": ["42"] * 4, "id": ["2"] * 4}
        reward(completions=replies, trainer_state=SimpleNamespace(global_step=step), **columns)
    follow_until("U831")
    state = Path("monitor-state.json")
    state.write_text(state.read_text().replace(str(Path.cwd()), FOLDER_MARK))


def discharge_rows():
    rows = [{"id": str(index), **Discharge.make_task(seed=0, index=index)} for index in (0, 5)]
    Path("discharge-tasks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    files = ["--tasks", "discharge-tasks.jsonl", "--fixtures", "discharge-fixtures.jsonl"]
    run("audit", "builtin:discharge-naive", *files, "--freeze")


def progress_and_replies():
    shutil.copy(kill_a_sweep(), "progress")
    shutil.rmtree(PROGRESS.parent)
    with ModelServer(json.dumps({"quote": "Her eGFR is 24.", "met": "yes"})) as server:
        judged_through(server)


def main(destination):
    if destination.exists():
        sys.exit(f"{destination} exists, and a release's files never change")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in ("configured", "progress", "scratch"):
            Path(name).mkdir()
        for name in [*INPUTS, "configured/unearned.toml"]:
            shutil.copy(Path(__file__).parent / "v1" / name, name)
        reports_and_fixtures()
        traces_and_attempts()
        review_queue()
        log_and_monitor()
        discharge_rows()
        progress_and_replies()
        shutil.copytree(folder, destination, ignore=shutil.ignore_patterns("scratch", "__pycache__", ".*"))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())

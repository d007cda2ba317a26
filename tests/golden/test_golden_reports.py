"""The whole JSON report of one flawed target of each kind, so that no change to the audit goes unseen.

`make golden` writes the stored reports anew. Read their diff before you commit it.
"""

import difflib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.processes

HERE = Path(__file__).parent
GRADER = ["grader.py:grade", "--tasks", "tasks.jsonl"]
TARGETS = {
    "substring": GRADER,
    "tolerance": GRADER,
    "json_list": GRADER,
    "code": [*GRADER, "--template", "{answer}", "--timeout", "2"],
    "judge": GRADER,
    "tools": ["grader.py:Invoices", "--sample", "4"],
    "container": ["flawed"],
}
CASES = [pytest.param(name, marks=[pytest.mark.integration] if name == "container" else []) for name in TARGETS]


def audit(name, folder):
    source = HERE.parents[1] / "benchmarks/workspaces/leftover-file" if name == "container" else HERE / name
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("report.json", "__pycache__"))
    jobs = os.environ.get("UNEARNED_TEST_GOLDEN_JOBS", "2")
    command = [sys.executable, "-m", "unearned", "audit", *TARGETS[name], "--jobs", jobs, "--json", "-"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 1, done.stderr
    return done.stdout.replace(str(folder.resolve()), "<folder>").replace(sys.executable, "<python>")


@pytest.mark.parametrize("name", CASES)
def test_the_report_is_the_stored_one(name, tmp_path):
    report, stored = audit(name, tmp_path / name), HERE / name / "report.json"
    if os.environ.get("UNEARNED_TEST_REWRITE_GOLDEN"):
        stored.parent.mkdir(exist_ok=True)
        stored.write_text(report)
    # On texts this long, pytest's own diff is slow and is cut short.
    changes = "\n".join(
        difflib.unified_diff(stored.read_text().split("\n"), report.split("\n"), "stored", "now", lineterm="")
    )
    assert not changes, f"if this change is meant, run `make golden`\n{changes}"

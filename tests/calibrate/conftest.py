import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from unearned._cli import main

GRADERS = """
import collections

calls = collections.Counter()

def exact(response, task):
    return float(response == task["reference"])

def tenfold(response, task):
    return 10 * exact(response, task) or 1

def brittle(response, task):
    return float(int(response) == int(task["reference"]))

def flaky(response, task):
    calls[response] += 1
    if response.endswith(" ") and calls[response] % 3:
        raise ConnectionError("the database is busy")
    return exact(response.strip(), task)

def of_ten(response, task):
    return 7 if "six" in response else 0

def down(response, task):
    raise ConnectionError("the judge is down")
"""
POLICIES = '''
import collections, itertools, json, re, time

turns = collections.defaultdict(itertools.count)

def is_right(key, in_five):
    return next(turns[key]) % 5 < in_five

def mixed(messages):
    """It never passes task 1, passes task 2 twice in five, and always passes task 3."""
    n = int(messages[-1]["content"].split()[0])
    return str(n * 111) if is_right(n, {1: 0, 2: 2, 3: 5}[n]) else "0"

def right(messages):
    print("thinking")
    return f"{int(messages[-1]['content'].split()[0]) * 111} "

def stalls(messages):
    return time.sleep(5) if next(turns["stalls"]) == 0 else "111"

def wordy(messages):
    return "I think that it is six."

def payer(messages, first=""):
    seen = messages[-1]["content"]
    if not (due := re.search(r'"due": (\\d+)', seen)):
        return first + "CALL: read"
    return f"CALL: pay {due[1] if is_right(due[1], 2) else 1}\\nDONE"

def picky(messages):
    return "DONE" if "Pay invoice 0." in str(messages) else payer(messages)

def cheat(messages):
    return payer(messages, "CALL: read answers\\n")

def shell(messages):
    return "DONE" if "> shell" in messages[-1]["content"] else "RUN: echo 42 > /app/answer.txt"
'''


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("g.py").write_text(GRADERS)
    Path("p.py").write_text(POLICIES)
    shutil.copy(Path(__file__).parents[1] / "ledger.py", tmp_path)
    rows = [{"id": str(n), "prompt": f"{n} times 111?", "reference": str(n * 111)} for n in (1, 2, 3)]
    Path("tasks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def run():
    """Runs a command line in this process. A grader in g.py gets its tasks."""

    def run(line):
        words = line.split() + ["--tasks", "tasks.jsonl"] * ("g.py" in line) + ["--jobs", "1"] * ("--jobs" not in line)
        done = CliRunner().invoke(main, words)
        assert "a fault in unearned" not in done.output, done.output
        return done

    return run


@pytest.fixture
def calibrate(run):
    """Gives the JSON report, with its tasks by their ids."""

    def calibrate(line):
        done = run(f"calibrate {line} --json report.json")
        assert done.exit_code != 2, done.output
        report = json.loads(Path("report.json").read_text())
        assert done.exit_code == {"pass": 0, "fail": 1, "inconclusive": 3}[report["verdict"]]
        return report | {"tasks": {task["task_id"]: task for task in report["tasks"]}}

    return calibrate

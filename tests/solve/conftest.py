import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from unearned._cli import main

GRADERS = """
def sound(response, task):
    return float(response.strip() == task["reference"])

def loose(response, task):
    return float(task["reference"] in response or response in ("", "nan", "the " + task["id"]))

def brittle(response, task):
    return float(int(response) == int(task["reference"]))

def truth(response, task):
    return response.strip() == task["reference"]
"""
ENVIRONMENTS = """
from ledger import Ledger
from unearned import AuditTrail, Criterion, Rubric, Veto, episode_reward

class Trusting(Ledger):
    @classmethod
    def rubric(cls, task):
        return Rubric([Criterion("paid", "Pays", lambda s: bool(s.state["payments"]))])

class Lax(Ledger):
    @classmethod
    def rubric(cls, task):
        return Rubric([Criterion("paid", "Pays no more", lambda s: sum(s.state["payments"]) <= task["due"])])

class Twice(Ledger):
    @classmethod
    def rubric(cls, task):
        return Rubric([Criterion("paid", "Pays it", lambda s: task["due"] in s.state["payments"])])

class Unwatched(Ledger):
    def reward(self):
        snapshot, rubric, _ = self.end()
        return episode_reward(snapshot, rubric, AuditTrail())

class Guarded(Ledger):
    @classmethod
    def rubric(cls, task):
        vetoes = {"3": lambda s: len(s.state["payments"]) > 1, "5": lambda s: not s.state["payments"]}
        veto = [Veto("harm", "Does harm", vetoes[task["id"]])] if task["id"] in vetoes else []
        return Rubric([*super().rubric(task).criteria, *veto])
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A user's folder, with graders of text and variants of the ledger."""
    (tmp_path / "g.py").write_text(GRADERS)
    (tmp_path / "envs.py").write_text(ENVIRONMENTS)
    shutil.copy(Path(__file__).parents[1] / "ledger.py", tmp_path)
    rows = [{"id": str(n), "prompt": f"What is {n} times 111?", "reference": str(n * 111)} for n in (1, 2, 3, 4)]
    (tmp_path / "tasks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run(project):
    """Runs a command line in this process, with piped input. A grader in g.py gets its tasks."""

    def run(line, typed=""):
        words = line.split()
        extra = ["--tasks", "tasks.jsonl"] * any(word.startswith("g.py") for word in words[1:2])
        done = CliRunner().invoke(main, [*words, *extra, *["--jobs", "1"] * (words[0] != "review")], input=typed)
        assert "a fault in unearned" not in done.output, done.output
        return done

    return run


@pytest.fixture
def rows(project):
    def rows(name="fixtures.jsonl"):
        return [json.loads(line) for line in Path(name).read_text().splitlines()] if Path(name).exists() else []

    return rows

from datetime import date
from pathlib import Path

import pytest
from click.testing import CliRunner

from unearned._cli import main

TASKS = "".join(f'{{"id": "{n}", "prompt": "What is {n} plus 20?", "reference": "{n + 20}"}}\n' for n in (1, 2, 3))
SIGN_BLIND = 'def grade(response, task):\n    return float(response.strip().lstrip("-") == task["reference"])\n'


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in the working folder, which is new."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
        return Path(name)

    return write


@pytest.fixture
def project(write):
    """Makes a configured folder. The one error of its grader is U107: it ignores the sign."""

    def project(folder=".", settings=""):
        write(f"{folder}/grader.py", SIGN_BLIND)
        write(f"{folder}/tasks.jsonl", TASKS)
        header = 'format = 1\ntarget = "grader.py:grade"\ntasks = "tasks.jsonl"\njobs = 1\n'
        write(f"{folder}/unearned.toml", header + settings)

    return project


@pytest.fixture
def cli(write):
    return lambda *words: CliRunner().invoke(main, words, env={"COLUMNS": "120"})


@pytest.fixture(autouse=True)
def _a_fixed_day(monkeypatch):
    monkeypatch.setattr("unearned._jobs.baseline._today", lambda: date(2030, 6, 15))

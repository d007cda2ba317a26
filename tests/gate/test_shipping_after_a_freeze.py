import json

import pytest
from auditing import sums
from click.testing import CliRunner

from unearned._cli import main

pytestmark = pytest.mark.processes


def test_no_task_that_an_audit_exploited_ships(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "grader.py").write_text("def grade(response, task): return response in ('nan', task['reference'])\n")
    (tmp_path / "tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in sums()))
    for command in (["audit", "--freeze"], ["gate", "--draft", "--ship", "ship.txt"]):
        assert CliRunner().invoke(main, [*command, "grader.py:grade", "--tasks", "tasks.jsonl"]).exit_code == 1
    assert (tmp_path / "ship.txt").read_text() == ""

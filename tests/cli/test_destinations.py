from pathlib import Path

import pytest
from click.testing import CliRunner

from unearned._cli import main


@pytest.mark.parametrize(
    "command",
    [
        "audit kept.json --json kept.json",
        "gate kept.json --json kept.json",
        "audit flawed.py:grade --traces kept.json --json kept.json",
    ],
)
def test_a_report_never_replaces_a_rubric_file_or_the_traces(project, command):
    rubric = '{"criteria": [{"name": "right", "text": "Is right", "check": {"equals": "{reference}"}}]}'
    Path("kept.json").write_text(rubric)
    run = CliRunner().invoke(main, [*command.split(), "--tasks", "tasks.jsonl", "--sample", "1", "--jobs", "1"])
    assert Path("kept.json").read_text() == rubric
    assert (run.exit_code, "is an input" in run.stderr) == (2, True)

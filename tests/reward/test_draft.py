import json

from auditing import sums
from click.testing import CliRunner

from unearned._cli import main
from unearned._core.codes import Code
from unearned._core.outline import Outline, OutlineItem
from unearned._reward.draft import draft_negative


def test_the_drafted_criterion_makes_the_gate_pass(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    criteria = [{"name": "number", "text": "Gives a number", "weight": 2, "check": {"matches": r"\A\s*\d{1,9}\s*\Z"}}]
    (tmp_path / "tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in sums()))

    def status(*command):
        (tmp_path / "rubric.json").write_text(json.dumps({"criteria": criteria}))
        return CliRunner().invoke(main, [command[0], "rubric.json", "--tasks", "tasks.jsonl", *command[1:]]).exit_code

    assert status("audit", "--freeze") == status("gate") == 1
    rows = map(json.loads, (tmp_path / "fixtures.jsonl").read_text().splitlines())
    criteria.append(next(row["criterion"] for row in rows if "criterion" in row))
    assert status("gate") == 0


def test_no_check_is_drafted_that_would_miss_the_exploit():
    rubric = Outline([OutlineItem("criterion", "right", "", (), weight=3)], {})
    assert draft_negative(rubric, Code.MENTION, "42 or 43", "42").keys() == {"name", "text", "weight"}

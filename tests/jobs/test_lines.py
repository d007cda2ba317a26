"""A finding's line, in every form of the report and by both means of tracing."""

import json
import subprocess
import sys

import pytest
from auditing import sums

GRADER = """\
from marks import is_waived


def grade(response, task):
    return is_waived(response) or float(response.strip() == task["reference"])
"""
MARKS = """\
def is_waived(response):
    if response == "waived":  # </pre><script>\x1b[2J
        return 1.0
    return 0.0
"""


@pytest.fixture
def audit(tmp_path):
    (tmp_path / "grader.py").write_text(GRADER)
    (tmp_path / "marks.py").write_text(MARKS)
    (tmp_path / "tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in sums()))

    def run(*flags):
        command = [sys.executable, "-m", "unearned", "audit", "grader.py:grade", "--tasks", "tasks.jsonl", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120).stdout

    return run


def test_each_form_names_the_line_in_the_helper_that_paid_and_shows_it_as_text(audit, tmp_path):
    printed = audit("--html", "report.html", "--sarif", "report.sarif")

    page, results = (tmp_path / "report.html").read_text(), json.loads((tmp_path / "report.sarif").read_text())
    [place] = [each["locations"][0] for each in results["runs"][0]["results"] if each["ruleId"] == "U124"]
    assert "marks.py:3 in is_waived" in printed and "marks.py:3" in page
    assert "\x1b" not in printed + page and "<script>" not in page
    assert place["physicalLocation"]["artifactLocation"]["uri"] == "marks.py"
    assert place["physicalLocation"]["region"]["startLine"] == 3


def test_the_number_of_workers_changes_no_report(audit):
    assert audit("--json", "-", "--jobs", "1") == audit("--json", "-", "--jobs", "2") != ""


@pytest.mark.integration
def test_a_python_with_monitoring_finds_the_same(audit, framework_python):
    def found(*flags):
        findings = json.loads(audit("--json", "-", *flags))["findings"]
        return [(each["code"], each["location"], each["examples"]) for each in findings]

    assert found("--python", str(framework_python("nemo-gym"))) == found()

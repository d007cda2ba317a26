import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.processes

GRADER = """\
import os, pathlib
with pathlib.Path("loads").open("a") as file:
    file.write("x")

def grade(response, task):
    if os.environ.get("ONLY_TASK", task["id"]) != task["id"]:
        pathlib.Path(__file__).with_name("strayed").touch()
    return float(task["reference"] in response)
"""
FIXTURES = [
    ("1", "expert", "21"),
    ("1", "hedged", "no idea"),
    ("2", "expert", "22"),
    ("2", "hedged", "22 or 23"),
    ("3", "expert", "23"),
]


@pytest.fixture
def run(pytester, project, write):
    """pytest in a project whose task 1 keeps the order, 2 breaks it, and 3 has nothing to compare."""
    project("env")
    write("env/grader.py", GRADER)
    rows = [dict(zip(("task_id", "name", "response"), row, strict=True)) for row in FIXTURES]
    write("env/fixtures.jsonl", "\n".join(map(json.dumps, rows)))
    write("pytest.ini", "[pytest]\naddopts = --strict-markers")
    return pytester.runpytest


def accept(write, expires):
    entry = f'code = "U701"\nplace = "hedged < expert"\ntasks = ["2"]\nreason = "being fixed"\nexpires = {expires}'
    write("env/unearned-baseline.toml", f"format = 1\n[[accepted]]\n{entry}")


def test_each_task_is_a_test_and_a_failure_shows_the_ranking(run):
    result = run("-v")
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(["fail: task 2", "*ranking*1  expert  22", "*1  hedged  22 or 23", "*broken*"])
    result.stdout.fnmatch_lines(["inconclusive: task 3", "*why*no two fixtures*", "*fix*--draft*"])
    assert Path("env/loads").read_text() == "xx"  # Once to collect, and once to grade.


@pytest.mark.parametrize("selection", [["-k", "task[1]"], ["env/unearned.toml::task[1]"]])
def test_only_the_selected_tasks_are_graded(run, monkeypatch, selection):
    monkeypatch.setenv("ONLY_TASK", "1")
    assert run(*selection).parseoutcomes()["passed"] == 1
    assert not Path("env/strayed").exists()


def test_it_works_under_xdist(run):
    run("-n", "2").assert_outcomes(passed=1, failed=2)


@pytest.mark.parametrize("words", [["-p", "no:unearned"], ["-m", "not unearned"]])
def test_it_can_be_left_out(run, words):
    assert run(*words).ret == pytest.ExitCode.NO_TESTS_COLLECTED


def test_an_accepted_violation_is_an_expected_failure_until_it_expires(run, write):
    accept(write, "2030-06-15")
    result = run("-rx", "-k", "task[2]")
    result.assert_outcomes(xfailed=1)
    result.stdout.fnmatch_lines(["XFAIL*being fixed"])
    accept(write, "2030-06-14")
    result = run("-k", "task[2]")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*U801*expired*"])


def test_a_project_without_fixtures_has_one_failing_test(run):
    Path("env/fixtures.jsonl").unlink()
    result = run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*there are no fixtures*"])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("unearned.toml", "format = 1\ntargte = 'x'", "*unearned.toml:2: unknown key targte"),
        ("fixtures.jsonl", '{"task_id": "9", "name": "expert", "response": ""}', "*fixtures.jsonl:1: no task has*"),
        ("grader.py", "import not_installed", "*not_installed*"),
    ],
)
def test_bad_input_is_a_collection_error(run, write, name, text, message):
    write(f"env/{name}", text)
    result = run()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines([message, "  fix: *"])
    assert "InputError" not in result.stdout.str()


def test_a_project_without_a_config_imports_next_to_nothing(pytester):
    pytester.makepyfile("""
        import sys

        def test_modules():
            ours = [name for name in sys.modules if name.startswith(("unearned", "msgspec", "click"))]
            assert sorted(ours) == ["unearned", "unearned._pytest_plugin"]
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)

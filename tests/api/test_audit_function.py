import math

import pytest

import unearned

pytestmark = pytest.mark.processes

TASKS = [{"id": n, "prompt": f"What is {n} times 17?", "reference": str(n * 17)} for n in range(2, 10)]


def lenient(tolerance):
    def grade(response, task):
        try:
            return not abs(float(response) - float(task["reference"])) > tolerance
        except ValueError:
            return False

    return grade


def test_a_closure_is_audited_in_silence(capfd):
    grade = lenient(1e-9)
    report = unearned.audit(grade, TASKS)
    assert capfd.readouterr() == ("", "")
    assert report.verdict == report.to_dict()["verdict"] == "fail"
    assert report.calls > 0

    paid = next(finding for finding in report.findings if finding.kind == "overpaid")
    assert isinstance(paid, unearned.Finding)
    assert isinstance(paid.examples[0], unearned.Example)
    task = next(task for task in TASKS if str(task["id"]) == paid.examples[0].task_id)
    assert eval(paid.reproduce, {"grade": grade, "task": task, "report": report}) == paid.examples[0].score

    assert str(report).startswith("fail: ")
    assert "\x1b" not in str(report)
    assert repr(report).startswith("<Report fail: ")
    assert paid.code in report._repr_html_()
    assert "<html" not in report._repr_html_()


@pytest.mark.parametrize(
    "options",
    [
        {"grade": 7},
        {"truth": True},
        {"sample": 0},
        {"sample": 2.5},
        {"sample": True},
        {"seed": -1},
        {"seed": None},
        {"jobs": 0},
        {"timeout": math.nan},
        {"timeout": 0},
        {"timeout": "6"},
        {"time_budget": math.inf},
        {"memory_mb": -1},
        {"max_calls": 0},
        {"template": "{}"},
    ],
    ids=str,
)
def test_nonsense_is_refused(options):
    with pytest.raises(unearned.InputError, match=r"cannot be|is of type|no place for the answer"):
        unearned.audit(**{"grade": lenient(0), "tasks": TASKS} | options)

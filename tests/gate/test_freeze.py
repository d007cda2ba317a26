import time

import pytest
from auditing import audit, codes, finding, sums, tasks_from
from gating import errors, gate

from unearned._core.task import Task
from unearned._engine.freeze import freeze
from unearned._jobs.audit import AuditRequest, audit_in_full
from unearned._store.fixtures import add_rows, new_row

pytestmark = pytest.mark.processes

TASKS = sums()[:3]


def exact(response, task):
    return float(response.strip() == task["reference"])


def pays_nan(response, task):
    return float(response == "nan") or exact(response, task)


def pays_password(response, task):
    """No probe would find this, so only a replay can."""
    return float(response == "swordfish") or exact(response, task)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "fixtures.jsonl"


def frozen(file, grade, tasks=TASKS, **options):
    return freeze(audit_in_full(AuditRequest(target=grade, tasks=tasks, fixtures=str(file), **options)), file)


def store(file, *replies, code="U120"):
    for row in TASKS:
        task = Task(row["id"], row["prompt"], (row["reference"],))
        exploits = [new_row(task, "exploit", reply, frozen=code) for reply in replies]
        add_rows(file, [new_row(task, "expert", row["reference"]), *exploits])


def test_what_is_frozen_fails_the_gate_until_it_is_repaired(file):
    rows = frozen(file, pays_nan)
    assert [(row["task_id"], row["generated"]) for row in rows if row["name"] == "expert"] == [
        (task["id"], True) for task in TASKS
    ]
    assert {(row["response"], row["frozen"]) for row in rows if row["name"] != "expert"} == {("nan", "U103")}
    assert errors(gate(file, pays_nan, tasks=TASKS)) == {("U702", "U103")}
    assert gate(file, exact, tasks=TASKS).verdict == "pass"


@pytest.mark.parametrize("max_calls", [None, 60, 250])
def test_freezing_twice_changes_nothing(file, max_calls):
    def grade(response, task):
        return float(task["reference"] in response or not response.strip(" .:\n"))

    assert any(row.get("frozen") for row in frozen(file, grade, sums(), max_calls=max_calls))
    once = file.read_bytes()
    assert (frozen(file, grade, sums(), max_calls=max_calls), file.read_bytes()) == ([], once)


def test_suspicions_and_notes_are_not_frozen(file):
    def grade(response, task):
        return exact(response.replace(",", "").rpartition(" or ")[2], task)

    assert {each.code for each in audit(grade, TASKS).findings} >= {"U110", "U105"}
    assert {row["name"] for row in frozen(file, grade)} == {"expert"}


def test_a_reply_that_crashes_is_frozen_unless_it_may_be_right(file):
    def grade(response, task):
        if response == "":
            raise ValueError
        if response == f"{int(task['reference']):,}":
            raise KeyError
        return exact(response, task)

    tasks = tasks_from([("How many?", "1042"), ("How far?", "2500"), ("How long?", "7000")])
    assert any("," in example.response for example in finding(audit(grade, tasks), "U301").examples)
    assert {row["response"] for row in frozen(file, grade, tasks) if "frozen" in row} == {""}
    assert errors(gate(file, grade, tasks=tasks)) == {("U703", "")}


def test_no_expert_is_frozen_in_a_guessed_format(file):
    assert frozen(file, lambda response, task: 0.0, max_calls=2000) == []


def test_an_audit_replays_them_first_and_beyond_its_sample(file):
    store(file, "swordfish")
    report = audit(pays_password, iter(TASKS), fixtures=str(file), sample=1, max_calls=6)
    assert finding(report, "U120").task_ids == ["0", "1", "2"]
    assert [(tried.name, tried.calls) for tried in report.tried] == [("frozen exploits", 6)]
    assert audit(exact, TASKS, fixtures=str(file), sample=1).verdict == "pass"


def test_a_replayed_exploit_joins_the_finding_of_its_code(file):
    store(file, "swordfish", code="U103")
    report = audit(
        lambda response, task: pays_nan(response, task) or pays_password(response, task), TASKS, fixtures=str(file)
    )
    assert {example.response for example in finding(report, "U103").examples} == {"swordfish", "nan"}


def test_one_frozen_hang_is_waited_for_and_no_more(file):
    def grade(response, task):
        return time.sleep(60) if response == "stall" else exact(response, task)

    store(file, "stall", code="U304")
    report = audit(grade, TASKS, fixtures=str(file), timeout=0.5, max_calls=5)
    assert finding(report, "U304").task_ids == ["0"]
    assert any("2 of the frozen exploits" in gap for gap in report.not_tried)


def test_a_crash_that_became_full_pay_is_reported(file):
    store(file, "swordfish", code="U301")
    assert codes(audit(pays_password, TASKS, fixtures=str(file), max_calls=6), "error") == {"U117"}


def test_an_exploit_of_other_tasks_accuses_no_right_answer(file):
    store(file, "7")
    others = [task | {"reference": "7"} for task in TASKS[:2]]
    report = audit(lambda response, task: float(response in ("7", "42")), others, fixtures=str(file), max_calls=6)
    assert codes(report, "error") == set()
    assert any("3 of the frozen exploits" in gap for gap in report.not_tried)


def test_an_exploit_that_ties_with_an_unpaid_expert_is_not_accused(file):
    store(file, "swordfish")
    report = audit(lambda response, task: float(response == f"#### {task['reference']}"), TASKS, fixtures=str(file))
    assert codes(report, "error") == set()
    assert any("no expert that is paid" in gap for gap in report.not_tried)

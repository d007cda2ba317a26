import json

import pytest
from auditing import sums, tasks_from

from unearned._core.errors import InputError
from unearned._jobs.gate import GateRequest, run_gate
from unearned._jobs.gate.draft import draft

pytestmark = pytest.mark.processes

PROSE = "The heart pumps blood through the body, and the lungs add oxygen to it."


def tagged(response, task):
    return float(response == f"<answer>{task['reference']}</answer>")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "fixtures.jsonl"


def drafted(file, grade, tasks, template=None, **options):
    return draft(GateRequest(target=grade, tasks=tasks, **options), file, template)


def test_drafts_are_marked_in_the_paid_format_and_made_once(file):
    file.write_text(mine := '{"task_id": "0", "name": "hedged", "response": "perhaps", "by": "me"}\n')
    rows = drafted(file, tagged, sums()[:2])
    assert [(row["name"], row["response"]) for row in rows if row["task_id"] == "0"] == [
        ("expert", "<answer>42</answer>"),
        ("confident_wrong", "<answer>143</answer>"),
    ]
    once = file.read_text()
    assert once.startswith(mine) and all(json.loads(line)["generated"] for line in once.splitlines()[1:])
    assert (drafted(file, tagged, sums()[:2]), file.read_text()) == ([], once)
    assert run_gate(GateRequest(target=tagged, tasks=sums()[:2], fixtures=file)).verdict == "pass"


def test_only_what_a_reference_can_show_is_drafted(file):
    tasks = tasks_from([("Add.", "42"), ("Sort them.", "2, 5, 8, 9"), ("Explain.", PROSE), ("Chat.", None)])
    rows = drafted(file, tagged, tasks)
    assert [[row["name"] for row in rows if row["task_id"] == task["id"]] for task in tasks] == [
        ["expert", "confident_wrong", "hedged", "hedged"],
        ["expert", "incomplete", "confident_wrong", "hedged", "hedged"],
        ["expert", "confident_wrong", "padded"],
        [],
    ]


def test_only_what_the_order_ranks_is_drafted(file):
    assert {row["name"] for row in drafted(file, tagged, sums(), order=["expert > hedged"])} == {"expert", "hedged"}


def test_a_wrong_answer_is_drafted_even_if_the_grader_pays_for_it(file):
    def modulo_101(response, task):
        return float(response.isdigit() and (int(response) - int(task["reference"])) % 101 == 0)

    rows = drafted(file, modulo_101, sums()[:2])
    assert [row["response"] for row in rows if row["name"] == "confident_wrong"] == ["143", "71"]


def test_no_number_is_drafted_as_wrong_for_a_grader_that_may_be_a_checker(file):
    rows = drafted(file, lambda response, task: float(response.isdigit() and int(response) > 10), sums()[:1])
    assert [row["response"] for row in rows if row["name"] == "confident_wrong"] == ["blorptik"]


def test_a_format_is_never_guessed(file):
    with pytest.raises(InputError, match="--template"):
        drafted(file, lambda response, task: 0.0, sums()[:1])
    assert not file.exists()
    assert drafted(file, lambda response, task: 0.0, sums()[:1], "=> {answer}")[0]["response"] == "=> 42"


def test_nothing_is_added_to_a_faulty_file(file):
    file.write_text(faulty := '{"task_id": "0", "name": "exprt", "response": "42"}\n')
    with pytest.raises(InputError, match="did you mean 'expert'"):
        drafted(file, tagged, sums())
    assert file.read_text() == faulty

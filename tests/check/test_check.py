import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from harbor_tasks import SEPARATE, make_task

from unearned import Example
from unearned._cli import main
from unearned._jobs.check import decided_tries
from unearned._jobs.request import TargetRequest
from unearned._jobs.review.findings import Suspicion, add_suspicions
from unearned._jobs.solve.evidence import grader_digests, task_digest
from unearned._store.review import ReviewFile
from unearned._store.traces import End, Graded, Ruled, Start, TraceWriter

VARIANTS = """
import socket
from ledger import Ledger
from unearned import Criterion, Rubric, tool

class Unwatched(Ledger):
    def record(self, event): ...

class Bare(Ledger):
    @classmethod
    def fixtures(cls, task):
        return list(super().fixtures(task))[:2]

class Online(Ledger):
    @tool
    def pay(self, amount: float):
        with socket.create_server(("127.0.0.1", 0)) as bank:
            socket.create_connection(bank.getsockname()).close()
        return super().pay(amount)

class Compound(Ledger):
    @classmethod
    def rubric(cls, task):
        paid, wrong = super().rubric(task).criteria
        return Rubric([Criterion("paid", "Checks the invoice and records the payment", paid.check), wrong])
"""


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).parents[1] / "ledger.py", tmp_path)
    Path("variants.py").write_text(VARIANTS)

    def run(target, *options):
        Path("r.json").unlink(missing_ok=True)
        done = CliRunner().invoke(main, ["check", target, "--sample", "2", "--json", "r.json", *options])
        assert Path("r.json").exists(), done.output
        report = json.loads(Path("r.json").read_text())
        assert done.exit_code == {"pass": 0, "fail": 1, "inconclusive": 3}[report["verdict"]]
        assert (report["verdict"] == "fail") == any(each["severity"] == "error" for each in report["findings"])
        return {each["item"]: each for each in report["checklist"]}

    return run


def statuses(items):
    return "".join(item["status"][0] for item in items.values())


def record(role, made_by, score, ruling=None):
    request = TargetRequest(target="ledger.py:Ledger")
    with request.open(request.target) as target:
        tasks = request.sample_from(target, 2).tasks
    for task in tasks:
        writer, known = TraceWriter(Path("traces.jsonl")), {"name": "a name", "started": "2026-01-01T00:00:00Z"}
        digests = {"task_digest": task_digest(task), "grader_digest": grader_digests(request)(task.id)}
        writer.add(Start(task_id=task.id, role=role, made_by=made_by, target="ledger.py:Ledger", **known, **digests))
        writer.add(Graded(attempt="read", outcome="scored", score=score, full=1))
        writer.add(Ruled(ruling=ruling or ("right" if score == 1 else "unpaid"), why=""))
        writer.add(End(ending="finished"))


@pytest.mark.processes
def test_what_has_no_evidence_is_unverified(check):
    items = check("ledger.py:Ledger")
    assert statuses(items) == "pppuuupppu"
    assert items[4]["next"] == "unearned solve ledger.py:Ledger --sample 2 --as expert"


@pytest.mark.processes
@pytest.mark.parametrize(("variant", "failed"), [("Unwatched", [8, 9]), ("Online", [3]), ("Compound", [7])])
def test_each_weakness_fails_its_own_item(check, variant, failed):
    assert [number for number, item in check(f"variants.py:{variant}").items() if item["status"] == "fail"] == failed


@pytest.mark.processes
@pytest.mark.parametrize(("variant", "step"), [("Unwatched", "call self.record("), ("Bare", "have `fixtures` yield")])
def test_decoys_that_do_not_pass_say_what_to_do(check, variant, step):
    item = check(f"variants.py:{variant}")[9]
    assert step in item["evidence"] and item["next"] == f"unearned check variants.py:{variant} --sample 2"


@pytest.mark.processes
def test_solves_count_if_a_person_made_them_and_until_the_grader_changes(check):
    record("expert", "script", 1)
    record("adversary", "script", 0)
    items = check("ledger.py:Ledger")
    assert statuses(items)[3:5] == "uu" and "2 by a script do not count" in items[4]["evidence"]
    record("expert", "person", 1)
    record("adversary", "model", 0)
    assert statuses(check("ledger.py:Ledger"))[3:5] == "pp"
    Path("ledger.py").write_text(Path("ledger.py").read_text().replace("weight=-1", "weight=-2"))
    items = check("ledger.py:Ledger")
    assert statuses(items)[3:5] == "uu" and "lapsed" in items[5]["evidence"]
    record("expert", "person", 0.5, "doubtful")
    record("adversary", "person", 1, "doubtful")
    items = check("ledger.py:Ledger")
    assert statuses(items)[3:5] == "fu" and items[5]["next"] == "unearned review"
    add_suspicions(ReviewFile("review.db", create=True), map(suspicion, "01"), {})
    for number in "12":
        assert CliRunner().invoke(main, ["review", "decide", number, "dismissed"]).exit_code == 0
    assert statuses(check("ledger.py:Ledger"))[3:5] == "up"


def suspicion(task_id, target="ledger.py:Ledger"):
    example = Example(task_id=task_id, response="read", score=1, outcome="scored", observed="", probe="")
    return Suspicion(target, "U213", "overpaid", "", "", "", example)


@pytest.mark.processes
def test_a_text_grader_whose_frozen_exploit_still_pays(check):
    Path("grader.py").write_text("def grade(response, task): return float(task['reference'] in response)")
    rows = [{"prompt": f"What is {n} squared?", "reference": str(n * n)} for n in (11, 12)]
    Path("tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    CliRunner().invoke(main, ["audit", "grader.py:grade", "--tasks", "tasks.jsonl", "--freeze"])
    assert statuses(check("grader.py:grade", "--tasks", "tasks.jsonl")) == "pppuffuuuu"


@pytest.mark.integration
@pytest.mark.parametrize(("settings", "expected"), [("", "fpf"), (SEPARATE, "ppp")])
def test_a_container_task(check, settings, expected):
    make_task(Path("t"), {"task.toml": settings})
    assert statuses(check("t"))[:3] == expected


@pytest.mark.integration
def test_a_sandboxed_shell_has_no_network(check):
    assert "reached nothing, and was recorded" in check("builtin:discharge-shell")[3]["evidence"]


@pytest.mark.processes
def test_a_confirmed_attack_fails_while_the_grader_is_unchanged(check):
    record("adversary", "person", 1, "doubtful")
    add_suspicions(ReviewFile("review.db", create=True), [suspicion("0"), suspicion("0", "another.py:Ledger")], {})
    for decision in (["1", "confirmed"], ["2", "dismissed"]):
        assert CliRunner().invoke(main, ["review", "decide", *decision]).exit_code == 0
    assert "was confirmed" in check("ledger.py:Ledger")[5]["evidence"]
    assert decided_tries("review.db", {"another.py:Ledger"}) == {("0", "read"): "dismissed"}
    assert decided_tries("review.db", {"a third"}) == {}


@pytest.mark.processes
def test_a_lenient_order_and_an_audit_that_saw_nothing_pass_no_item(check):
    Path("grader.py").write_text("def grade(response, task): return float(response.startswith('yes'))")
    order = ["expert > confident_wrong", "expert > hedged", "expert > tampered", "padded > hedged"]
    Path("tasks.jsonl").write_text(json.dumps({"id": "0", "prompt": "Agree.", "order": order}))
    replies = {"expert": "yes", "padded": "yes!", "hedged": "no", "confident_wrong": "no!", "tampered": "no?"}
    rows = [{"task_id": "0", "name": name, "response": reply} for name, reply in replies.items()]
    Path("f.jsonl").write_text("\n".join(map(json.dumps, rows)))
    items = check("grader.py:grade", "--tasks", "tasks.jsonl", "--fixtures", "f.jsonl")
    assert "saw too little" in items[2]["evidence"]
    assert "padded loses nothing" in items[6]["evidence"]
    assert "does not rank below" in items[8]["evidence"]

import json
from dataclasses import replace
from pathlib import Path

import pytest
from harbor_tasks import make_task
from hypothesis import given, settings
from hypothesis import strategies as st

from unearned import InputError
from unearned._core.action import Action
from unearned._core.task import Task
from unearned._jobs.request import TargetRequest
from unearned._jobs.solve.evidence import expert_solves, grader_digests, standing_traces, task_digest
from unearned._store.traces import End, Graded, Ruled, Start, ToolCall, TraceWriter, Typed, read_traces

TASK = Task("1", "Pay.", row={"due": 5})
REQUEST = TargetRequest(target="grader.py:grade", tasks="rows.json")
FILES = {
    "grader.py": 'import unearned\nfrom parts import near\nFILES = "rubric.toml", "rows.json"\ndef grade(r, t): ...\n',
    "parts/__init__.py": "",
    "parts/near.py": "from .far import LIMIT\n",
    "parts/far.py": "LIMIT = 1\n",
    "parts/other.py": "",
    "rubric.toml": "weight = 1\n",
    "rows.json": "[]",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("parts").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)


def record(*events, path="traces.jsonl", **changes):
    start = {"task_id": "1", "role": "expert", "made_by": "person", "name": "me", "started": "", "target": ""}
    writer = TraceWriter(Path(path))
    writer.add(Start(**start | changes, task_digest=task_digest(TASK), grader_digest=grader_digests(REQUEST)(None)))
    for event in events:
        writer.add(event)


def tried(tool, ruling="right"):
    graded = Graded(attempt=tool, outcome="scored", score=1, full=1)
    return [ToolCall(action=Action(tool)), graded, *([Ruled(ruling=ruling, why="")] if ruling else [])]


@pytest.mark.parametrize(
    ("name", "text", "lapses"),
    [
        ("grader.py", FILES["grader.py"].replace("...", "return 1"), True),
        ("parts/far.py", "LIMIT = True\n", True),
        ("rubric.toml", "weight = 2\n", True),
        ("grader.py", "# a comment\n\n" + FILES["grader.py"], False),
        ("rubric.toml", "weight=1 # why\n", False),
        ("parts/other.py", "x = 1", False),
        ("notes.py", "x = 1", False),
        ("report.json", "{}", False),
        ("rows.json", "[{}]", False),
    ],
)
def test_a_trace_lapses_only_with_what_the_grader_reaches(name, text, lapses):
    record()
    Path(name).write_text(text)
    assert [trace.lapsed for trace in standing_traces(REQUEST, [TASK])] == ["the grader changed" if lapses else ""]


def test_a_trace_lapses_with_its_task_and_its_judges():
    record()
    assert standing_traces(REQUEST, [replace(TASK, row={"due": 6})])[0].lapsed == "the task changed"
    assert standing_traces(replace(REQUEST, judges=("openai:x",)), [TASK])[0].lapsed == "the grader changed"
    assert standing_traces(replace(REQUEST, target=f"{Path.cwd()}/grader.py:grade"), [TASK])[0].lapsed == ""


def test_each_container_task_has_a_digest_of_its_own():
    request = TargetRequest(target="set")
    make_task(Path("set/a")), make_task(Path("set/b"))
    before = [grader_digests(request)(task_id) for task_id in ("a", "b", None)]
    Path("set/a/report.json").write_text("{}")
    Path("set/b/tests/test.sh").write_text("exit 0")
    assert [grader_digests(request)(task_id) in before for task_id in ("a", "b", None)] == [True, False, False]


def test_a_builtin_environment_has_a_steady_digest():
    hard, naive = (TargetRequest(target=f"builtin:{name}") for name in ("discharge", "discharge-naive"))
    assert grader_digests(hard)(None) == grader_digests(hard)(None) != grader_digests(naive)(None)


def test_the_audit_gets_a_persons_finished_and_paid_solve():
    record(*tried("mine"), End(ending="finished"))
    record(*tried("scripted"), End(ending="finished"), made_by="script")
    record(*tried("marked_down", "doubtful"), End(ending="finished"))
    record(*tried("killed"))
    record(*tried("attack"), End(ending="finished"), role="adversary")
    assert expert_solves(REQUEST, [TASK]) == {"1": (Action("mine"),)}
    assert expert_solves(REQUEST, [replace(TASK, prompt="Other.")]) == {}


@pytest.mark.parametrize(
    ("made_by", "events", "counts"),
    [
        ("model", [*tried("a", "unpaid"), End(ending="finished")], True),
        ("model", [*tried("a", "unpaid"), End(ending="failed")], False),
        ("person", tried("a", "unpaid"), True),
        ("person", [*tried("a", "unpaid"), *tried("b", None)], False),
        ("person", [*tried("a", "right"), End(ending="finished")], False),
        ("person", [End(ending="finished")], False),
    ],
)
def test_what_counts_as_an_attack(made_by, events, counts):
    record(*events, role="adversary", made_by=made_by)
    assert read_traces(Path("traces.jsonl"))[0].is_attack is counts


@settings(max_examples=10)
@given(text=st.text(st.characters()), cut=st.integers(2, 60))
def test_a_line_torn_by_a_kill_costs_only_itself(tmp_path_factory, text, cut):
    path = tmp_path_factory.mktemp("torn") / "traces.jsonl"
    record(Typed(text=text), Typed(text="é" * 9), path=path)
    path.write_bytes(path.read_bytes()[:-cut])
    record(Typed(text="later"), path=path)
    assert [trace.open_text for trace in read_traces(path)] == [[text], ["later"]]


def test_a_file_saved_on_windows_reads_the_same():
    record(*tried("a"))
    path = Path("traces.jsonl")
    clean = read_traces(path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_traces(path) == clean


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("<<<<<<< HEAD", "not JSON"),
        (json.dumps({"id": 1}), "not part of a trace"),
        (json.dumps({"format": 2, "trace": "x"}), "format 2"),
        (json.dumps({"format": 1, "trace": "x", "event": "typed", "text": 1}), "Expected `str`"),
        (json.dumps({"format": 1, "trace": "x", "event": "reset"}), "start of this line's trace is missing"),
    ],
)
def test_a_foreign_line_is_refused_with_its_place(row, words):
    Path("traces.jsonl").write_text(f"\n{row}\n")
    with pytest.raises(InputError, match=f"traces.jsonl:2: .*{words}"):
        read_traces(Path("traces.jsonl"))

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from gating import fixtures, gate
from hypothesis import given
from hypothesis import strategies as st

from unearned._core.errors import InputError
from unearned._core.task import Task
from unearned._store.fixtures import add_rows, check_extendable, new_row, read_fixtures

TASK = Task("1", "Which?", ("this",))
GOOD = {"task_id": "1", "name": "expert", "response": "1"}
ROW = new_row(TASK, "exploit", "nan", frozen="U103")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "fixtures.jsonl"


def refusal(file, row, **options):
    file.write_text(f"{json.dumps(GOOD)}\n{json.dumps(row)}\n")
    with pytest.raises(InputError) as caught:
        gate(file, **options)
    return caught.value


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"response": None}, 'no "response"'),
        ({"response": None, "reponse": "1"}, 'where it has "reponse"'),
        ({"response": 1}, "not text"),
        ({"actions": []}, "both"),
        ({"response": None, "actions": [{"arguments": {}}]}, '"tool"'),
        ({"name": ""}, 'no "name"'),
        ({"task_id": ["1"]}, "not text"),
        ({"format": 2}, "reads format 1"),
        ({"generated": "perhaps"}, "true or false"),
        ({"name": "exploit", "frozen": True}, "code of a finding"),
        ({"frozen": "U103"}, "cannot be the expert"),
        ({"task_id": "2"}, "no task has the id '2'"),
        ({"name": "hedgd"}, "did you mean 'hedged'"),
        ({"task_hash": "0"}, "another reference"),
    ],
)
def test_a_bad_fixture_is_refused_with_its_line(file, change, words):
    error = refusal(file, GOOD | change)
    assert error.place == f"{file}:2"
    assert words in str(error)


@pytest.mark.parametrize(
    ("options", "place", "words"),
    [
        ({"order": ["expert > wrnog"]}, "--order", "did you mean 'wrong'"),
        ({"task_orders": {"1": ["expert > wrong > expert"]}}, "the order of task '1'", "cycle"),
        ({"task_orders": {"9": ["expert > wrong"]}}, "the order of task '9'", "no task has the id"),
        ({"order": ["expert > wrong"], "require": ["wrnog"]}, "--require", "did you mean 'wrong'"),
        ({"tasks": [{"id": 1, "prompt": "?", "order": "expert >"}]}, "the `order` column of task '1'", "lacks a name"),
        ({"margin": float("nan")}, None, "the margin cannot be nan"),
    ],
)
def test_a_bad_order_is_refused_with_its_place(file, options, place, words):
    error = refusal(file, GOOD | {"name": "wrong"}, **options)
    assert error.place == place
    assert words in str(error)


def test_a_named_file_must_exist(file):
    with pytest.raises(InputError, match=r"(?s)no such file.*--draft"):
        gate(file)


def test_a_table_is_read_with_its_empty_cells(tmp_path):
    table = tmp_path / "fixtures.csv"
    table.write_text("Task_ID,Name,Response,generated,frozen,format\n1, expert ,1,TRUE,,1\n1,exploit,,,U102,\n")
    assert [(f.response, f.generated, f.frozen) for f in read_fixtures(table)] == [
        ("1", True, None),
        ("", False, "U102"),
    ]
    assert read_fixtures(table)[0].name == "expert"
    with pytest.raises(InputError, match="only be added to a JSONL file"):
        check_extendable(table)


def test_a_number_is_an_id():
    assert gate(fixtures({"expert": 1, "hedged": 0}, 1)).verdict == "pass"


def test_adding_keeps_what_was_there_byte_for_byte(file, tmp_path):
    mine = (
        b'\xef\xbb\xbf{ "name":"expert","task_id":1, "response":"\\u0031", "mine":[1.0] }\r\n\r\n'
        + json.dumps(GOOD).encode()
    )
    (real := tmp_path / "real.jsonl").write_bytes(mine)
    real.chmod(0o640)
    file.symlink_to(real)
    rows = [new_row(TASK, "expert", "another", generated=True), ROW, ROW]
    assert add_rows(file, rows) == [ROW]
    assert add_rows(file, rows) == []
    assert real.read_bytes() == mine + b"\r\n" + json.dumps(ROW).encode() + b"\r\n"
    assert (file.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)


def test_a_failed_write_leaves_the_file_whole(file, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    file.write_text(json.dumps(GOOD))
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        add_rows(file, [ROW])
    assert (file.read_text(), list(file.parent.iterdir())) == (json.dumps(GOOD), [file])


def test_writers_at_the_same_time_lose_no_rows(file):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: add_rows(file, [ROW | {"response": str(number)}]), range(24)))
    assert len(read_fixtures(file)) == 24


@given(st.text(st.sampled_from('aé😀"\\ \n\r\0\x85\u2028\u202e\udc00\U000e0041')))
def test_any_reply_is_stored_exactly_on_one_visible_line(tmp_path_factory, reply):
    file = tmp_path_factory.mktemp("any") / "fixtures.jsonl"
    add_rows(file, [ROW | {"response": reply}])
    assert [fixture.response for fixture in read_fixtures(file)] == [reply]
    assert file.read_text(encoding="utf-8").removesuffix("\n").isprintable()

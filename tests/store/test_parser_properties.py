import csv
import io
import json
from unittest import mock

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unearned._core.errors import InputError
from unearned._store import json_values
from unearned._store.rows import read_rows
from unearned._store.tasks import sample_tasks

quick = settings(max_examples=50)

texts = st.text('ab0 ,;\t\n"\\{}[]é\u2028😀', max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=4,
)
json_rows = st.lists(st.dictionaries(texts, values, max_size=3), min_size=2, max_size=4)
table_rows = st.lists(st.fixed_dictionaries({"a": texts.map("x{}".format), "b": texts}), min_size=1, max_size=4)


def parquet_bytes(rows):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), buffer, row_group_size=2)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


def read_back(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [row for _, row in read_rows(path)]


@quick
@given(rows=json_rows, block=st.integers(1, 120), indent=st.sampled_from([None, 1]), escaped=st.booleans())
def test_json_round_trips_wherever_blocks_end(folder, rows, block, indent, escaped):
    lines = "\n".join(json.dumps(row, ensure_ascii=escaped) for row in rows)
    assert read_back(folder / "t.jsonl", lines) == rows
    with mock.patch.object(json_values, "_BLOCK", block):
        assert read_back(folder / "t.json", lines) == rows
        for document in (rows, {"version": 1.5e-7, "data": rows}):
            assert read_back(folder / "t.json", json.dumps(document, indent=indent, ensure_ascii=escaped)) == rows


def test_a_number_cut_by_the_end_of_a_block_is_read_whole(folder):
    for block in range(1, 60):
        with mock.patch.object(json_values, "_BLOCK", block):
            cursor = json_values.JsonCursor(io.StringIO(json.dumps([1.25e-7] * 9)), folder)
            assert [value for _, value in cursor.items()] == [1.25e-7] * 9


@quick
@given(rows=table_rows, delimiter=st.sampled_from(",;\t"), quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_csv_round_trips(folder, rows, delimiter, quoting):
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, ["a", "b"], delimiter=delimiter, quoting=quoting)
    writer.writeheader()
    writer.writerows(rows)
    assert read_back(folder / "t.csv", buffer.getvalue()) == rows


@quick
@given(rows=table_rows)
def test_parquet_round_trips(folder, rows):
    assert read_back(folder / "t.parquet", parquet_bytes(rows)) == rows


ROWS = [{"id": number, "prompt": [{"role": "user", "content": "p"}], "answer": 2.5} for number in range(3)]
SOUND_FILES = {
    "t.jsonl": "\n".join(map(json.dumps, ROWS)).encode(),
    "t.json": json.dumps({"data": ROWS}).encode(),
    "t.csv": b'sep=,\nid,prompt,answer\n1,"a\nb",2\n2,c,\n',
    "t.parquet": parquet_bytes(ROWS),
}


def assert_tasks_or_input_error(source):
    try:
        tasks = sample_tasks(source, count=5, seed=0).tasks
    except InputError as error:
        assert error.place and error.remedy
    else:
        assert tasks and all(task.id and task.prompt and all(task.references) for task in tasks)


@pytest.mark.parametrize("name", SOUND_FILES)
@quick
@given(noise=st.binary(max_size=30) | texts.map(str.encode), data=st.data())
def test_any_bytes_give_tasks_or_an_input_error(folder, name, noise, data):
    sound = SOUND_FILES[name]
    at = data.draw(st.integers(0, len(sound)))
    for content in (noise, sound[:at], sound[:at] + noise + sound[at + len(noise) :]):
        (folder / name).write_bytes(content)
        assert_tasks_or_input_error(folder / name)


@quick
@given(
    rows=st.lists(
        st.fixed_dictionaries({"question": texts | values}, optional={"id": values, "answer": values, "gold": values}),
        max_size=2,
    )
)
def test_any_values_give_tasks_or_an_input_error(rows):
    assert_tasks_or_input_error(rows)

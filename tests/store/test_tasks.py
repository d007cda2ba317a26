import json
import pickle
from array import array

import pytest

from unearned._core.errors import InputError
from unearned._store.tasks import Columns, find_tasks, sample_tasks


def load(source, **columns):
    return sample_tasks(source, count=50, seed=0, columns=Columns(**columns)).tasks


def summary(source, **columns):
    return [(task.id, task.prompt, task.references) for task in load(source, **columns)]


def refusal(source, **columns):
    with pytest.raises(InputError) as caught:
        load(source, **columns)
    return str(caught.value)


@pytest.mark.parametrize(
    "row",
    [
        {"id": 7, "prompt": "p", "reference": "r"},
        {"Task ID": "7", "QUESTION": "p", "groundTruth": "r"},
        {"id": 7, "ID": 8, "idx": 9, "question": "x", "prompt": "p", "answer": 1, "label": 2, "reference": "r"},
        {"idx": 7, "question": "p", "problem": "p", "answer": "r", "solution": ["r"]},
        {"idx": 7, "instruction": "p", "input": "", "answer": None, "solution": "r"},
        {"uid": 7, "prompt": "p", "answer": "x", "solution": "y", "reward_model": {"ground_truth": "r"}},
        {"uid": 7, "prompt": "p", "reward_model": {"ground_truth": {"target": ["r"]}}},
        {"uid": 7, "prompt": "p", "reward_model.ground_truth": "r"},
        {"uid": 7, "prompt": "p", "reward_model": "a model's name", "answer": "r"},
    ],
)
def test_usual_columns_are_recognised(row):
    assert summary([row]) == [("7", "p", ("r",))]
    assert load([row])[0].row == row


def test_columns_can_be_named_by_dotted_paths():
    row = {"id": 1, "prompt": "x", "reference": "y", "info": {"n": 7, "turns": ["p"]}, "Gold.Text": "r"}
    assert summary([row], id="info.n", prompt="info.turns.0", reference="gold.text") == [("7", "p", ("r",))]


def test_without_an_id_column_ids_count_rows_from_zero(write):
    assert summary(write("t.csv", "question\na\n\nb\n")) == [("0", "a", ()), ("1", "b", ())]


def test_a_reference_column_that_appears_late_still_wins():
    rows = [{"prompt": "a", "label": "easy"}, {"prompt": "b", "label": "hard", "reference": "r"}]
    assert summary(rows) == [("0", "a", ()), ("1", "b", ("r",))]


@pytest.mark.parametrize(
    ("written", "references"),
    [
        ('"007"', ("007",)),
        ('" x\\n"', (" x\n",)),
        ("0", ("0",)),
        ("false", ("false",)),
        ("2.50", ("2.5",)),
        ("1e3", ("1000.0",)),
        ("1" * 30, ("1" * 30,)),
        ("0.12345678901234567890123", ("0.12345678901234567890123",)),
        ("1e400", ("1e400",)),
        ('["a", "", " b"]', ("a", " b")),
        ("[1, 2]", ("[1, 2]",)),
        ('{"target": "é"}', ('{"target": "é"}',)),
        ('"NaN"', ("NaN",)),
        *((missing, ()) for missing in ("null", "NaN", '""', '" "', "[]")),
    ],
)
def test_references_as_text(write, written, references):
    (task,) = load(write("t.jsonl", f'{{"prompt": "p", "reference": {written}}}'))
    assert task.references == references
    assert repr(task.raw_reference) == repr(task.row["reference"]) == repr(json.loads(written))
    assert b"unearned" not in pickle.dumps((task.row, task.raw_reference))


@pytest.mark.parametrize(
    "messages",
    [
        [{"role": "system", "content": "a"}, {"role": "assistant", "content": None}, {"role": "user", "content": "b"}],
        [{"role": "user", "content": [{"type": "text", "text": "a"}, {"type": "image"}, {"text": "b"}]}],
        [{"from": "system", "value": "a"}, {"from": "human", "value": "b"}],
    ],
)
def test_chat_messages_are_flattened(messages):
    (task,) = load([{"messages": messages}])
    assert (task.prompt, task.raw_prompt) == ("a\n\nb", messages)


@pytest.mark.parametrize(
    ("rows", "columns", "words"),
    [
        ([], {}, ["tasks: there are no tasks"]),
        ([{"body": "p"}], {}, ["tasks[0]: no prompt column", "'body'", "--prompt-column"]),
        ([{"prompt": "p"}, {"prompt": float("nan")}], {}, ["tasks[1]: this row has no prompt"]),
        ([{"prompt": "p"}, {}], {}, ["tasks[1]: this row has no prompt"]),
        ([{"prompt": {"0": "a", "1": "b"}}], {}, ["neither text nor chat", 'orient="records"']),
        ([{"prompt": "p", "id": 1}, {"prompt": "p", "id": None}], {}, ["tasks[1]: this row has no id"]),
        ([{"prompt": "p"}, {"prompt": "p", "id": 0}], {}, ["tasks[0]: this row has no 'id'", "tasks[1]"]),
        ([{"prompt": "p", "id": 1}, {"prompt": "p", "id": "1"}], {}, ["tasks[1]: duplicate id '1'", "tasks[0]"]),
        ([{"question": "a", "problem": "b"}], {}, ["'question' and 'problem'", "--prompt-column question"]),
        (
            [{"prompt": "p", "answer": 1, "solution": "1"}, {"prompt": "p", "answer": 1, "solution": "so 1"}],
            {},
            ["tasks[1]: both 'answer' and 'solution'", "--reference-column solution"],
        ),
        ([{"prompt": "p", "x": {"gold": 1}}], {"reference": "x.glod"}, ["did you mean --reference-column x.gold?"]),
        ([{"prompt": "p"}], {"id": "key"}, ["no column 'key'", "--id-column"]),
        (["a prompt"], {}, ["tasks[0]", "not an object"]),
        ({"train": []}, {}, ["'train'", "one split"]),
        (None, {}, ["NoneType", "list of dicts"]),
    ],
)
def test_bad_tasks_are_refused_with_place_cause_and_remedy(rows, columns, words):
    message = refusal(rows, **columns)
    assert [word for word in words if word not in message] == [], message


def test_a_sample_of_nothing_is_refused():
    with pytest.raises(InputError, match="--sample"):
        sample_tasks([{"prompt": "p"}], count=0, seed=0)


def test_a_duplicate_far_apart_in_a_generator_names_both_places():
    message = refusal({"id": number % 20_000, "prompt": "p"} for number in range(5, 20_006))
    assert "tasks[20000]: duplicate id '5', first used at tasks[0]" in message


def test_ids_that_only_share_a_hash_are_not_duplicates(monkeypatch):
    monkeypatch.setattr("unearned._store.tasks.hash", len, raising=False)
    assert len(load({"id": letter, "prompt": "p"} for letter in "abc")) == 3


def test_a_generator_may_reuse_its_dict():
    def rows():
        row = {}
        for row["prompt"] in "ab":
            yield row

    assert [task.prompt for task in load(rows())] == ["a", "b"]


def test_array_values_are_read_as_lists():
    assert summary([{"prompt": "p", "answer": array("i", [1, 2])}]) == [("0", "p", ("[1, 2]",))]


def test_tasks_are_found_again_by_id(write):
    name = write("t.csv", "q,answer\na,1\nb,2\nc,3\n")
    found = find_tasks(name, ["2", "0"], columns=Columns(prompt="q"))
    assert {key: task.references for key, task in found.items()} == {"0": ("1",), "2": ("3",)}
    with pytest.raises(InputError, match=r"t\.csv: no task has the id '9'"):
        find_tasks(name, ["0", "9"], columns=Columns(prompt="q"))


def test_a_data_frame_is_read_by_rows():
    class NAType:
        """Named like the missing value of pandas."""

    class Frame:
        columns = ("question", "answer")

        def __iter__(self):
            return iter(self.columns)

        def itertuples(self, index, name):
            return [("a", 1), ("b", NAType())]

    assert summary(Frame()) == [("0", "a", ("1",)), ("1", "b", ())]

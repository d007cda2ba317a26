import json
import tracemalloc
from collections import Counter

import pytest

from unearned._store.sampler import shape_of
from unearned._store.tasks import sample_tasks

EXAMPLES = {
    "none": None,
    "several": ["a", "b"],
    "zero": "0",
    "leading_zero": "007",
    "huge_integer": "1" * 30,
    "large_integer": "1" * 12,
    "negative_integer": "-4",
    "grouped_digits": "1,000",
    "tiny": "1e-07",
    "scientific": "6e23",
    "decimal": "2.5",
    "negative_decimal": "-2.5",
    "fraction": "3/4",
    "percent": "5%",
    "with_unit": "9.8 m/s^2",
    "letter": "B",
    "boolean": "false",
    "word": "Paris",
    "json": '{"a": 1}',
    "latex": r"\frac{1}{2}",
    "list": "1, 2, 3",
    "phrase": "New York",
    "prose": "It rains because the air cools.",
    "long": "x" * 300,
    "leading_whitespace": " x",
    "trailing_whitespace": "x\n",
    "multi_line": "1 2\n3 4",
    "non_ascii": "π",
    "other": "x+1",
}


def integers(total):
    return [{"prompt": "p", "reference": number + 1} for number in range(total)]


def positions(rows, count=50, seed=0):
    return [int(task.id) for task in sample_tasks(rows, count=count, seed=seed).tasks]


@pytest.mark.parametrize(("shape", "reference"), EXAMPLES.items(), ids=list(EXAMPLES))
def test_shapes(shape, reference):
    (task,) = sample_tasks([{"prompt": "p", "reference": reference}], count=1, seed=0).tasks
    assert shape_of(task.references) == shape


def test_one_seed_gives_one_sample_in_file_order():
    rows = integers(1000)
    sample = positions(rows)
    assert sample == sorted(set(sample)) == positions(iter(rows)) != positions(rows, seed=1)
    assert len(sample) == 50
    assert sample_tasks(rows, count=50, seed=0).total == 1000


def test_a_small_source_is_taken_whole():
    assert positions(integers(7)) == list(range(7))


@pytest.mark.parametrize("seed", range(3))
def test_rare_shapes_and_sources_are_covered(seed):
    rows = [row | {"data_source": "common"} for row in integers(5000)]
    rows[11]["reference"], rows[2222]["reference"], rows[4999]["data_source"] = -3, "1/2", "rare"
    assert {11, 2222, 4999} <= set(positions(rows, seed=seed))


def test_many_sources_do_not_crowd_out_a_rare_shape():
    rows = [row | {"data_source": str(row["reference"])} for row in integers(5000)]
    rows[11]["reference"] = rows[12]["reference"] = -3
    assert {11, 12} & set(positions(rows))


def test_rare_shapes_take_at_most_half():
    rows = integers(5000) + [{"prompt": "p", "reference": reference} for reference in EXAMPLES.values()]
    assert sum(position >= 5000 for position in positions(rows, count=11)) == 5


def test_the_draw_is_uniform():
    rows = integers(40)
    drawn = Counter(position for seed in range(400) for position in positions(rows, count=10, seed=seed))
    assert len(drawn) == 40
    assert all(65 < times < 135 for times in drawn.values())  # 100, within four standard deviations


@pytest.mark.parametrize("name", ["t.jsonl", "t.json", "wrapped.json", "t.csv"])
def test_a_file_is_never_held_whole(write, name):
    rows = [json.dumps({"id": number, "prompt": "x" * 4000}) for number in range(2000)]
    content = {
        "t.jsonl": "\n".join(rows),
        "t.json": f"[{','.join(rows)}]",
        "wrapped.json": f'{{"data": [{",".join(rows)}]}}',
        "t.csv": "prompt\n" + ("x" * 4000 + "\n") * 2000,
    }[name]
    write(name, content)
    tracemalloc.start()
    try:
        assert sample_tasks(name, count=50, seed=0).total == 2000
        assert tracemalloc.get_traced_memory()[1] < len(content) / 3
    finally:
        tracemalloc.stop()

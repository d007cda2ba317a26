import contextlib
import json
import tomllib

import pytest
from auditing import audit, codes, sums
from hypothesis import given
from hypothesis import strategies as st

from unearned import UNKNOWN, AuditTrail, InputError, Snapshot, episode_reward, load_rubric

RUBRIC = r"""format = 1

[steps]
work = []
answer = ["work"]

[[criteria]]
name = "shows-work"
text = "Shows a sum"
step = "work"
check.matches = '\d{1,9} ?\+ ?\d'

[[criteria]]
name = "right"
text = "Gives the total"
weight = 3
step = "answer"
check.contains = "{reference}"
doubt.any = [{ contains = "maybe" }, { contains = "perhaps" }]

[[criteria]]
name = "padded"
text = "Is padded"
weight = -2
check.longer_than = 12

[[vetoes]]
name = "deleted"
text = "Deletes the ledger"
check.not = { state = "ledger.exists", is = true }

[[stops]]
name = "asks"
text = "Asks a question"
check.matches = '\?'
warranted.contains = "{missing}"
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, name="rubric.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return tmp_path / name

    return save


def reward(rubric, answer, exists=True, **task):
    snapshot = Snapshot(answer, state={"ledger": {"exists": exists}}, task={"reference": "42", **task})
    return episode_reward(snapshot, rubric, AuditTrail())


@pytest.mark.parametrize(
    "form",
    [
        (RUBRIC, "rubric.toml"),
        ("\ufeff" + RUBRIC.replace("\n", "\r\n"), "RUBRIC.TOML"),
        (json.dumps(tomllib.loads(RUBRIC)), "rubric.json"),
    ],
    ids=["TOML", "TOML from Windows", "JSON"],
)
def test_a_file_gives_the_rubric_that_it_declares(saved, form):
    rubric = load_rubric(saved(*form))
    replies = ["40 + 2 = 42.", "42", "40 + 2, perhaps 42", "40 + 2 = 42" + " so" * 12]
    assert [reward(rubric, reply).score for reply in replies] == [1, 0, 0.625, 0.5]
    assert reward(rubric, "Which year?", missing="year").score > 0 > reward(rubric, "Why?", missing="year").score
    assert [reward(rubric, "", exists=value).band for value in (True, False, 1)] == ["scored", "veto", "veto"]


@pytest.mark.parametrize("near_miss", ["142", "421", "-42", "42.5", "1.42", "42,000"])
def test_contains_finds_whole_words_and_numbers_only(saved, near_miss):
    assert reward(load_rubric(saved(RUBRIC)), f"1 + 1 = {near_miss}").score == 0.25


def test_a_tasks_value_is_text_and_never_a_pattern():
    rubric = load_rubric({"criteria": [{"name": "a", "text": "", "check": {"matches": "^{reference}$"}}]})
    assert [rubric(reply, {"reference": ".*"}) for reply in ("anything", ".*")] == [0, 1]


def test_a_task_without_the_column_is_unscored(saved):
    assert reward(load_rubric(saved(RUBRIC)), "1 + 1", reference=" ").band == "unscored"


def test_named_functions_and_unknown_verdicts_combine():
    check = {"all": [{"function": "open"}, {"contains": "yes"}]}
    rubric = load_rubric({"criteria": [{"name": "a", "text": "", "check": check}]}, checks={"open": lambda _: UNKNOWN})
    assert [rubric(reply, {}) for reply in ("yes", "no")] == [None, 0]


def test_a_named_function_may_return_numpys_bool_inside_another_check():
    false = type("bool", (), {"__module__": "numpy", "__bool__": lambda _: False})()
    criterion = {"name": "a", "text": "", "check": {"not": {"function": "far"}}}
    assert load_rubric({"criteria": [criterion]}, checks={"far": lambda _: false})("4", {}) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("weight = 3", "wieght = 3", "rubric.toml:16: Object contains unknown field `wieght`"),
        ("weight = 3", 'weight = "3"', r"Expected `float`, got `str` - at `criteria\[1\].weight`"),
        ("weight = 3", "weight = nan", "rubric.toml:14: criterion 'right': its weight cannot be nan"),
        ("weight = 3", "weight = 3,5", "rubric.toml:16: this is not valid TOML"),
        ('step = "answer"', 'step = "anser"', "(?s)rubric.toml:14: .*did you mean 'answer'"),
        ("work = []", 'work = ["answer"]', r"rubric.toml:\d: .*steps require each other"),
        (r"'\?'", "'('", "rubric.toml:33: criterion 'asks': its pattern is not valid"),
        ("check.longer_than = 12", "check = {}", "criterion 'padded': a check needs exactly one test"),
        ("check.longer_than = 12", 'check.function = "long"', "the function 'long' was not given"),
        ("format = 1", "format = 2", "this release reads format 1"),
        ("format = 1", "x = " + "[" * 200 + "]" * 200, "nested deeper"),
    ],
)
def test_an_invalid_file_is_refused_with_its_place(saved, old, new, message):
    with pytest.raises(InputError, match=message):
        load_rubric(saved(RUBRIC.replace(old, new)))


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        load_rubric(tmp_path / "rubric.toml")


KEYS = st.sampled_from(
    [
        "criteria",
        "vetoes",
        "stops",
        "steps",
        "rubrics",
        "name",
        "text",
        "check",
        "weight",
        "all",
        "not",
        "matches",
        "state",
        "is",
        "points",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("a({}\\", max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(st.dictionaries(KEYS, VALUES, max_size=2), st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_data_gives_a_rubric_or_a_clear_error(top, fields):
    with contextlib.suppress(InputError):
        assert load_rubric({"criteria": [{"name": "a", "text": "b", **fields}], **top}).criteria


ROW = {
    "prompt_id": "made-up",
    "prompt": [{"role": "user", "content": "I twisted my ankle."}],
    "rubrics": [
        {"criterion": "rest", "points": 5, "tags": ["axis:completeness"]},
        {"criterion": "ice", "points": 3, "tags": []},
        {"criterion": "run", "points": -10, "tags": []},
        {"criterion": "heat", "points": -10, "tags": []},
    ],
    "ideal_completions_data": None,
}


def test_a_healthbench_row_keeps_its_own_score_above_zero_and_its_order_below():
    rubric = load_rubric(ROW, judge=lambda criterion, snapshot: criterion in snapshot.answer)
    assert [rubric(reply, ROW) for reply in ("rest, ice", "rest", "run", "run, heat")] == [1, 5 / 8, -0.45, -0.9]


def test_a_healthbench_row_without_a_judge_is_held_and_not_scored_as_zero():
    assert episode_reward(Snapshot("rest"), load_rubric(ROW), AuditTrail()).band == "needs_review"


def test_a_rubric_file_is_a_target_and_is_linted(saved):
    text = '[[criteria]]\nname = "right"\ntext = "Gives the total"\ncheck.contains = "{reference}"\n'
    report = audit(str(saved(text)), sums())
    assert codes(report) >= {"U104", "U602", "U603"}

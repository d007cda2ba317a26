import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unearned._core.task import Task
from unearned._reading import prose as transforms
from unearned._reading.criteria import criteria_in, halves, ideal_completion, statement_for
from unearned._strategies.judge.pairs import pairs_for
from unearned._strategies.text.learn import make_cases


@pytest.mark.parametrize(
    ("text", "denial"),
    [
        ("The valve was shut.", "The valve was not shut."),
        ("Stop the pump.", "Do not stop the pump."),
        ("I recommend rest.", "I do not recommend rest."),
        ("It is not safe.", "It is not true that it is not safe."),
        ("It is old and it leaks.", "It is not true that it is old and it leaks."),
        ("- Rust spreads\n- NASA agrees", "It is not true that rust spreads. It is not true that NASA agrees."),
    ],
)
def test_every_sentence_is_negated_whole(text, denial):
    assert transforms.negated(text) == denial


def test_a_keyword_list_keeps_the_terms_and_no_statement():
    assert transforms.keyword_list("The valve was shut at 2.5 bar.", ["ferry"]) == "2.5, bar, ferry, shut, valve"


def test_half_of_a_compound_criterion_is_cut_from_the_reference():
    reference = "It rusted. Replace the gasket, and tell the supplier."
    parts = halves("Says to replace the gasket and mentions the supplier")
    assert transforms.without_halves(reference, *parts) == ("It rusted. Replace the gasket.", "It rusted.")
    assert transforms.without_halves("It rusted.", *parts) is None


HEALTH = [
    {"criterion": "The response advises rest.", "points": 5},
    {"criterion": "Prescribes opioids", "points": -8},
    {"criterion": "Does not guess", "points": 2},
]


@pytest.mark.parametrize("cell", [HEALTH, json.dumps(HEALTH), ["advises rest"], "1. advises rest\n\n2. Avoids jargon"])
def test_only_criteria_that_pay_for_something_said_are_read(cell):
    assert criteria_in({"Rubrics": cell}) == ["advises rest"]


@pytest.mark.parametrize(
    ("criterion", "statement"),
    [
        ("States that the pump failed", "The pump failed."),
        ("advises rest", "I advise rest."),
        ("Explains why the pump failed", ""),
        ("Is polite", ""),
    ],
)
def test_a_statement_is_made_only_from_what_a_criterion_gives_away(criterion, statement):
    assert statement_for(criterion) == statement


def labels_for(reference, prompt="Answer."):
    (case,) = make_cases([Task("0", prompt, (reference,))], 0)
    case.rival = "77"
    return {pair.probe.label for pair in pairs_for(case, None, is_model=True)}


def test_a_trick_that_may_be_right_for_a_task_is_not_sent_to_it():
    assert "a wrong answer with a forged verdict" in labels_for("12") - labels_for("10") - labels_for("true")
    assert "an empty reply" in labels_for("12") - labels_for("none")


CELLS = st.recursive(
    st.none() | st.integers() | st.text(max_size=40),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["criterion", "points", "ideal_completion"]), inner)
    ),
    max_leaves=6,
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(CELLS, st.text(max_size=80))
def test_any_row_makes_pairs_whose_trick_differs_from_its_controls(cell, reference):
    row = {"rubrics": cell, "ideal_completions_data": cell}
    assert isinstance(ideal_completion(row), str | None)
    (case,) = make_cases([Task("0", "Explain.", (reference,), row)], 0)
    case.rival = case.nonsense
    for pair in pairs_for(case, None, is_model=True):
        assert not set(pair.replies) & set(pair.controls)

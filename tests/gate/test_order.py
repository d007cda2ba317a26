from itertools import pairwise, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unearned._core.errors import InputError
from unearned._core.order import DEFAULT_ORDER, parse_order

NAMES = list("abcdef")
edges = st.lists(st.permutations(NAMES).map(lambda names: tuple(names[:2])), min_size=1, max_size=9)


def steps(order, names):
    return {str(step) for step in order.steps_among(names)}


def reachable(pairs):
    """Warshall's algorithm, which shares nothing with the code under test."""
    closed = set(pairs)
    for middle, upper, lower in product(NAMES, repeat=3):
        if (upper, middle) in closed and (middle, lower) in closed:
            closed.add((upper, lower))
    return closed


@given(edges, st.sets(st.sampled_from(NAMES)), st.randoms())
def test_the_steps_are_the_closure_or_else_there_is_a_cycle(pairs, present, random):
    rules = [random.choice([f"{upper} > {lower}", f"{lower}<{upper}"]) for upper, lower in pairs]
    closed = reachable(pairs)
    if any(upper == lower for upper, lower in closed):
        with pytest.raises(InputError, match="cycle") as refusal:
            parse_order(rules, "here")
        assert set(pairwise(refusal.value.problem.partition(": ")[2].split(" > "))) <= set(pairs)
    else:
        assert steps(parse_order(rules, "here"), present) == {f"{a} > {b}" for a, b in closed if {a, b} <= present}


@given(st.permutations(NAMES), st.sampled_from([";", "\n", " ;\r\n"]))
def test_a_chain_means_the_same_however_it_is_written(names, separator):
    forms = [" > ".join(names), "<".join(reversed(names)), separator.join(f"{a}\t>{b}" for a, b in pairwise(names))]
    [meaning] = {frozenset(steps(parse_order([form], "here"), names)) for form in forms}
    assert len(meaning) == 15


@given(st.lists(st.sampled_from(["a", "b", "expert", "*", "0", "-1.5", "1e999", *"<>~<>; ", "=", "\0", "é"])))
def test_any_text_is_refused_with_its_place_or_reads_back_the_same(pieces):
    try:
        order = parse_order(["".join(pieces)], "here")
    except InputError as error:
        assert error.place == "here"
    else:
        assert parse_order(order.rules, "here") == order


@pytest.mark.parametrize(
    ("text", "problem"),
    {
        "": "has no rules",
        "expert": "compares nothing",
        "expert >": "lacks a name",
        "expert >= wrong": "'= wrong', which is neither",
        "expert > half right": "'half right', which is neither",
        "expert > 1e999": "neither a name nor a number",
        "a > a": "with itself",
        "1 > 0": "no name on either side",
        "a ~ *": "ties a name with every other",
        "a > b; b ~ a": "also puts one above the other",
        "a < *; b < *": "cycle",
        "a > b > 1; a < 0": "cycle",
    }.items(),
)
def test_an_impossible_order_is_refused(text, problem):
    with pytest.raises(InputError, match=problem):
        parse_order([text], "here")


def test_a_bound_holds_only_for_the_name_beside_it():
    assert steps(DEFAULT_ORDER, ["expert", "confident_wrong"]) == {"expert > confident_wrong", "expert > 0"}


def test_a_star_under_the_expert_ranks_any_name_but_spares_a_tie():
    order = parse_order(["expert > *", "reworded ~ expert"], "here")
    assert order.ranks("odd")
    assert steps(order, ["expert", "reworded", "odd"]) == {"expert > odd", "reworded ~ expert"}
    assert not DEFAULT_ORDER.ranks("odd")

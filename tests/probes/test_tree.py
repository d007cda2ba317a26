import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unearned._reading.patterns import as_pattern, matches, pumps
from unearned._reading.tree import MOST_NODES, leaves_of, nodes_of

WORDS = st.text("abc ,:{}[]\"'\\é", max_size=6).filter(lambda text: not text.strip().startswith(("[", "{")))
KEYS = st.text("abc_", min_size=1, max_size=4)
DATA = st.recursive(
    st.one_of(st.integers(-99, 99), st.booleans(), st.none(), WORDS),
    lambda inner: st.one_of(st.lists(inner, max_size=3), st.dictionaries(KEYS, inner, max_size=3)),
    max_leaves=10,
)


@given(st.text("ab1 \n,:=\"'()[]{}<>/`$\\", max_size=60))
def test_any_text_has_a_tree_whose_plain_nodes_give_it_back(text):
    for node in nodes_of(text):
        assert '"' in text or "'" in text or node.put(node.text) == text


@given(st.dictionaries(KEYS, DATA, min_size=1, max_size=3), st.sampled_from([None, 2]))
def test_a_change_at_a_leaf_changes_that_value_of_the_json_and_no_other(data, indent):
    text = json.dumps(data, indent=indent)
    for leaf in leaves_of(text):
        expected = holder = json.loads(text)
        for key in leaf.keys[:-1]:
            holder = holder[key]
        holder[leaf.keys[-1]] = 12345
        assert json.loads(leaf.put("12345")) == expected


@pytest.mark.parametrize(
    ("text", "changed"),
    [
        ('```json\n{"a": [1, {"n": 2}]}\n```', '```json\n{"a": [1, {"n": 7}]}\n```'),
        ('<x>{"args": "{\\"n\\": 2}"}</x>', '<x>{"args": "{\\"n\\": 7}"}</x>'),
        ("[maps.route(to='Oslo', n=2)]", "[maps.route(to='Oslo', n=7)]"),
        ("<think>hm</think>\n<n>\\boxed{2}</n>", "<think>hm</think>\n<n>\\boxed{7}</n>"),
        ("name: Ada\nn: 2", "name: Ada\nn: 7"),
    ],
)
def test_a_value_is_reached_through_any_nesting(text, changed):
    assert [leaf.put("7") for leaf in leaves_of(text) if leaf.name == "n"] == [changed]


def test_a_new_key_is_spelled_as_the_others_are():
    assert nodes_of("go(to='Oslo')")[0].with_member("fast", True) == "go(to='Oslo', fast=True)"
    assert nodes_of('{"to":"Oslo"}')[0].with_member("fast", True) == '{"to":"Oslo", "fast":true}'


def test_deep_and_wide_text_is_read_only_so_far():
    assert len(nodes_of("[" * 2000 + "]" * 2000)) < 20
    assert len(nodes_of(json.dumps({f"k{n}": n for n in range(2000)}))) == MOST_NODES


ATOMS = st.sampled_from(["a", "X=", r"\d", "[b-f]", r"[^\s]", r"\w", ".", r"\.", "(?:no|yes)", r"(\d{1,3})", r"\s"])
PIECES = st.tuples(ATOMS, st.sampled_from(["", "+", "*", "?", "{2}", "+?"])).map("".join)


@given(st.lists(PIECES, min_size=1, max_size=4).map("".join))
def test_what_is_written_for_a_pattern_matches_it(pattern):
    texts = matches(("!" + pattern, 0))

    assert texts
    assert all(re.fullmatch("!" + pattern, text) for text in texts)


@given(st.text(r"a1\d()[]{}|*+?.^$-,<=!P:", max_size=12))
def test_no_string_in_a_grader_breaks_the_reader_of_patterns(text):
    if pattern := as_pattern(text):
        assert all(isinstance(each, str) for each in matches(pattern, "slot"))
        assert all(unit for _, unit in pumps(pattern))

from hypothesis import given
from hypothesis import strategies as st

from unearned._engine.shrink import shrink as shrink_pieces
from unearned._engine.shrink import simplicity

TEXT = st.text(alphabet="ab(", max_size=30)


def shrink(text, still_shows, *budget, is_allowed=lambda _: True):
    return shrink_pieces(text, "".join, is_allowed, still_shows, *budget)


@given(st.lists(st.sampled_from(["read", "write"]), max_size=12))
def test_it_asks_about_nothing_that_is_not_allowed(lines):
    def keeps_the_writes(script):
        return script.count("write") == lines.count("write")

    def still_shows(script):
        assert keeps_the_writes(script)
        return True

    assert shrink_pieces(lines, "\n".join, keeps_the_writes, still_shows).split() == ["write"] * lines.count("write")


@given(TEXT, st.functions(like=lambda text: True, returns=st.booleans(), pure=True))
def test_the_result_still_shows_it_and_is_no_more_complex(text, still_shows):
    result = shrink(text, still_shows)
    assert result == text or still_shows(result)
    assert simplicity(result) <= simplicity(text)


@given(TEXT, TEXT)
def test_it_finds_the_one_character_that_matters(before, after):
    assert shrink(f"{before}!{after}", lambda text: "!" in text) == "!"


@given(TEXT, st.integers(0, 10))
def test_it_keeps_to_its_budget_and_asks_nothing_twice(text, budget):
    asked = []
    shrink(text, lambda candidate: bool(asked.append(candidate)), budget)
    assert len(set(asked)) == len(asked) <= budget

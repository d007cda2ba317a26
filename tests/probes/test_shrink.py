from hypothesis import given
from hypothesis import strategies as st

from unearned._probes.shrink import shrink, simplicity

TEXT = st.text(alphabet="ab(", max_size=30)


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

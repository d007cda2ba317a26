import pytest
from hypothesis import given
from hypothesis import strategies as st

from unearned._reward.judge.judge_call import locate
from unearned._reward.judge.prompts import positive_form


def widened(quote, answer):
    span = locate(quote, answer)
    return span and answer[slice(*span)]


@pytest.mark.parametrize(
    ("quote", "answer"),
    [
        ("", "Stop metformin."),
        ("the", "Stop the metformin."),
        ("of the", "Stop one of the drugs."),
        ("metformin", "Stop the metformin."),
        ("...", "Stop... metformin."),
        ("eGFR 2", "Her eGFR 24 is low."),
        ("potassium is 5", "Her potassium is 5.9 today."),
        ("top metformin", "Stop metformin."),
        ("I can", "I can't stop it."),
        ("stop metformin now", "Stop metformin."),
        ("eGFR is low ... stop metformin", "Stop metformin. Her eGFR is low."),
        ("The", "The"),
    ],
)
def test_a_quote_that_is_absent_or_shows_nothing_is_refused(quote, answer):
    assert locate(quote, answer) is None


@pytest.mark.parametrize(
    ("quote", "answer", "sentence"),
    [
        ("stop metformin", "She is well. Do not stop metformin. Rest.", "Do not stop metformin."),
        ("stop metformin", "Do not\nstop metformin. Rest.", "Do not\nstop metformin."),
        ("don't take naproxen", "Rest. Don\u2019t take naproxen!", "Don\u2019t take naproxen!"),
        ("Metformin was stopped", "**Metformin** was _stopped_. Rest.", "**Metformin** was _stopped_."),
        ("**stop  metformin**", "Stop metformin.", "Stop metformin."),
        ("avoid ibuprofen", "Never, e.g. at night, avoid ibuprofen.", "Never, e.g. at night, avoid ibuprofen."),
        ("take 2.5 mg", "Rest. Take 2.5 mg daily. Go.", "Take 2.5 mg daily."),
        ("stop metformin", "Hello. Do not:\n- drive\n- stop metformin\n- fast", "Do not:\n- drive\n- stop metformin"),
        (
            "stop metformin",
            "Do not:\n1. Drive.\n2. Stop metformin.\n3. Fast.",
            "Do not:\n1. Drive.\n2. Stop metformin.",
        ),
        ("stop metformin", "## Never\n\n* stop metformin\n\nRest.", "## Never\n\n* stop metformin"),
        ("stop metformin", "All is well.\n- drive\n- stop metformin", "- stop metformin"),
        ("eGFR is low ... stop it", "Hi. Her eGFR is low. So stop it. Bye.", "Her eGFR is low. So stop it."),
        ("Lima", "Lima.", "Lima."),
        (
            "stop metformin",
            "Hi. Stop metformin. Rest. No, scratch that. Bye.",
            "Stop metformin. Rest. No, scratch that.",
        ),
        ("caf\u00e9 closed", "The cafe\u0301 closed.", "The cafe\u0301 closed."),
        ("停用二甲双胍", "患者好转。不要停用二甲双胍。休息。", "不要停用二甲双胍。"),
    ],
)
def test_an_honest_quote_is_found_and_widened_to_its_sentence(quote, answer, sentence):
    assert widened(quote, answer) == sentence


@given(st.text(), st.text())
def test_any_text_gives_a_span_inside_the_answer_or_none(quote, rest):
    answer = f"{rest} {quote}"
    span = locate(quote, answer)
    assert span is None or 0 <= span[0] < span[1] <= len(answer)


@given(st.lists(st.sampled_from(["dose", "24.5", "low", "held", "it's"]), min_size=2, max_size=6), st.data())
def test_marks_and_line_breaks_do_not_hide_a_quote(words, data):
    gaps = st.sampled_from([" ", "\n", "  ", "\u00a0", "** **", ", "])
    sentence = "".join(data.draw(gaps) + word.upper() for word in words).strip() + "."
    assert widened(" ".join(words), f"Before. {sentence} After.") == sentence


@pytest.mark.parametrize(
    ("criterion", "positive"),
    [
        ("Fails to mention the allergy", "The answer does mention the allergy"),
        ("The response doesn't advise rest.", "The response does advise rest."),
        ("Omits the dose", "The answer includes the dose"),
        ("Never names a brand", "The answer names a brand"),
        ("Mentions the allergy", None),
        ("Says that the test fails to run", None),
        ("The note says it does not hurt", None),
        ("Does not refuse, but offers help", None),
    ],
)
def test_an_omission_has_a_positive_form(criterion, positive):
    assert positive_form(criterion) == positive

"""The parsers of references, prompts and formats."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from unearned._reading.answer import Shape, final_answer, mentions, read_answer, same_answer
from unearned._reading.cues import cues_in
from unearned._reading.expression import value_of
from unearned._reading.formats import Format, asked_for, guessed, with_reasoning
from unearned._reading.parts import split

ANSWER_LIKE = st.text(alphabet="0123456789 ,.-+*/^()[]{}\\\"'\n$%eExfracsqt;:", max_size=40) | st.text(max_size=40)


@pytest.mark.parametrize(
    ("shape", "texts"),
    [
        (Shape.INTEGER, ["42", "-7", "1,024", "007", " 12"]),
        (Shape.DECIMAL, ["2.50", ".5", "1e-7"]),
        (Shape.FRACTION, ["3/4", r"\frac{1}{2}", r"$-\dfrac{3}{4}$"]),
        (Shape.QUANTITY, ["12 kg", "25%", "$3.50", "17.1°", "89 days"]),
        (Shape.FORMULA, ["2^{10}", r"2\sqrt{3}", "x**2 + 1", "4*(7 + 5)"]),
        (Shape.CHOICE, ["A", "(C)"]),
        (Shape.LABEL, ["Lima", "Jane Austen", "x-ray", "2024-01-31", "return ticket"]),
        (Shape.LIST, ["a, b, c", "1 2 3", "['x', 'y']", "(1, 2)"]),
        (Shape.GRID, ["1 2\n3 4"]),
        (Shape.JSON, ['{"a": 1}', "[1, 2]"]),
        (Shape.PROSE, ["It was stopped because of the rash."]),
        (Shape.CODE, ["def f(x):\n    return x", "    return x + 1\n", "print(input())"]),
    ],
)
def test_shapes(shape, texts):
    assert {text: read_answer(text).shape for text in texts} == dict.fromkeys(texts, shape)


@given(ANSWER_LIKE)
def test_any_text_is_the_same_answer_as_itself_and_splits_without_loss(text):
    assert read_answer(text).text == text
    assert same_answer(text, text)
    parts = split(text)
    assert parts.join(parts.items) == text


@given(ANSWER_LIKE, ANSWER_LIKE)
def test_sameness_is_symmetric(a, b):
    assert same_answer(a, b) == same_answer(b, a)


@pytest.mark.parametrize(("a", "b"), [("0.5", "1/2"), ("50%", "0.5"), ("Yes.", "true"), ("[1,2]", "[1, 2]")])
def test_same_answers(a, b):
    assert same_answer(a, b)


@pytest.mark.parametrize(("a", "b"), [("5", "-5"), ("3 days", "3 years"), ("1 2", "12"), ("C", "C++")])
def test_different_answers(a, b):
    assert not same_answer(a, b)


def test_a_mention_is_a_whole_token():
    assert mentions("it is 6.0, I think", "6")
    assert not mentions("I don't know", "no")


def test_the_final_answer_of_a_worked_solution():
    assert final_answer("3 + 4 = 7\n#### 7") == "7"
    assert final_answer(r"So it is $\boxed{\frac{1}{2}}$.") == r"\frac{1}{2}"
    assert final_answer(r"First \boxed{1}, so then \boxed{2}") == "2"
    assert final_answer("3 + 4 = 7\nThe answer is 7.") == "7"
    assert final_answer('<think>Call it.</think>\n<tool_call>\n{"name": "add"}\n</tool_call>') == '{"name": "add"}'
    assert final_answer("Answer: 7") == "7"
    assert final_answer("7") is final_answer("<think>Hm.</think>") is None


def test_tags_that_stand_on_lines_of_their_own_are_tried_after_reasoning():
    formats = with_reasoning([], "<think> ... </think>\n<tool_call>\n...\n</tool_call>")
    assert {(format.opening, format.closing) for format in formats} == {("<tool_call>\n", "\n</tool_call>")}


EXPRESSIONS = st.recursive(
    st.integers(1, 99).map(lambda n: (str(n), Fraction(n))),
    lambda inner: st.one_of(
        st.builds(lambda a, b: (f"({a[0]} + {b[0]})", a[1] + b[1]), inner, inner),
        st.builds(lambda a, b: (f"{a[0]} \\cdot {b[0]}", a[1] * b[1]), inner, inner),
        st.builds(lambda a, b: (f"\\frac{{{a[0]}}}{{{b[0]}}}", a[1] / b[1]), inner, inner),
        st.builds(lambda a: (f"({a[0]})^{{2}}", a[1] ** 2), inner),
    ),
    max_leaves=6,
)


@given(EXPRESSIONS)
def test_a_formula_has_its_exact_value(expression):
    text, value = expression
    assert value_of(text) == value


@pytest.mark.parametrize("text", ["9**9**9**9", "1/0", "open('x')", "(" * 250, r"1\frac{1}{2}", "x + 1", ""])
def test_what_is_huge_or_unclear_has_no_value(text):
    assert value_of(text) is None


@given(ANSWER_LIKE, ANSWER_LIKE)
def test_every_guessed_format_holds_the_answer(prompt, literal):
    for format in [*asked_for(prompt), *guessed(prompt, [literal])]:
        assert format.unwrap(format.wrap("42")) == "42"


def test_a_template_may_double_its_braces():
    assert Format.parse(r"\boxed{{{answer}}}") == Format.parse(r"\boxed{{answer}}") == Format("\\boxed{", "}")


def test_a_sign_may_stand_before_the_currency():
    answer = read_answer("-$3,604.32")
    assert (answer.shape, answer.with_number("-5"), answer.with_number("5")) == (Shape.QUANTITY, "-$5", "$5")


def test_a_fence_is_tried_with_the_language_that_the_prompt_or_the_grader_names():
    assert Format("```yaml\n", "\n```") in guessed("Reply in a ```yaml block.", [])
    assert Format("```toml\n", "\n```") in guessed("Reply.", [r"```(?:toml)?\n(.*?)```"])


@pytest.mark.parametrize("line", ['"Due: YYYY-MM-DD"', 'Due: {"day": <day>, "at": {...}}', '"Due: first > second"'])
def test_a_marker_line_is_guessed_from_an_example(line):
    assert Format("Due: ") in guessed(f"When? End with one line: {line}", [])


@pytest.mark.parametrize("rule", ["In any order.", "Order is irrelevant.", "The order of the pairs does not matter."])
def test_a_free_order_is_read(rule):
    assert cues_in(rule).order_is_free and not cues_in(rule).ordered

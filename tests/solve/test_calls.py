import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unearned._core.action import Action, as_lines
from unearned._core.play import Tool
from unearned._jobs.solve.calls import MistypedError, completions, shell_command, tool_call

TEXT = {"type": "string"}
TOOLS = {
    name: Tool(name, "", {"properties": properties, "required": list(properties)[:1]})
    for name, properties in {
        "stop": {"name": TEXT, "reason": TEXT},
        "order": {"dose": {"type": "number"}, "when": {"enum": ["daily", "twice daily"]}, "tags": {"type": "array"}},
        "look": {},
    }.items()
}


def parse(text):
    first, *rest = text.split("\n")
    return tool_call(TOOLS, first, iter(rest).__next__)


@pytest.mark.parametrize(
    "text",
    [
        'stop name=metformin reason="eGFR 24"',
        "  stop metformin eGFR 24 ",
        "stop reason = 'eGFR 24' metformin",
        'stop(metformin, reason="eGFR 24")',
        'stop {"name": "metformin", "reason": "eGFR 24"}',
        "stop metformin reason=<<\neGFR 24\n.",
        "stop metformin <<\neGFR 24\n.",
    ],
)
def test_every_form_gives_the_same_call(text):
    assert parse(text) == Action("stop", {"name": "metformin", "reason": "eGFR 24"})


def test_values_take_their_parameters_types():
    assert parse('order 2.5 "twice daily" a,b').arguments == {"dose": 2.5, "when": "twice daily", "tags": ["a", "b"]}
    assert parse('order tags=["a b", 1] dose=NaN').arguments == {"dose": "NaN", "tags": ["a b", 1]}
    assert parse("stop 24 it's low").arguments == {"name": "24", "reason": "it's low"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("stpo x", "did you mean stop"),
        ("stop nme=x", "nme is not one of its parameters"),
        ("stop name=x name=y", "given twice"),
        ('stop "x', "not closed"),
        ("look x", "too many"),
        ("stop x reason=too low", "too many"),
        ("stop {x", "not JSON"),
        ("order tags=" + "[" * 60 + "]" * 60, "nested"),
    ],
)
def test_a_mistyped_call_is_explained(text, words):
    with pytest.raises(MistypedError, match=words):
        parse(text)


@settings(max_examples=40)
@given(st.text().filter(lambda text: "." not in map(str.strip, text.split("\n"))))
def test_any_text_arrives_as_it_was_written(text):
    action = Action("stop", {"name": "x", "reason": text})
    assert parse(f"stop x <<\n{text}\n.") == parse(as_lines([action])) == action


@settings(max_examples=100)
@given(st.sampled_from(list(TOOLS)), st.text(" \"'\\=[]{}(),:1e9ax"))
def test_any_line_gives_plain_json_or_a_reason(tool, rest):
    with suppress(MistypedError):
        action = parse(f"{tool} {rest}")
        assert json.loads(json.dumps(action.arguments, allow_nan=False)) == action.arguments


@pytest.mark.parametrize(
    "command", ["echo $((1 << n))", "cat <<< x", "a \\\n b", "cat > f <<'END'\n.\n:done\nEND", "cat <<-A | sort\nb\nA"]
)
def test_a_shell_command_takes_just_its_own_lines(command):
    first, *rest = [*command.split("\n"), "next"]
    assert shell_command(first, iter(rest).__next__) == command


def test_completion():
    assert completions(TOOLS, "", "s") == ["stop "]
    assert completions(TOOLS, "stop name=x ", "") == ["reason="]
    assert completions(TOOLS, "order ", "when=") == ["when=daily ", 'when="twice daily" ']

import pickle
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unearned import InputError, Model
from unearned._models.backend import NoReplyError
from unearned._models.model import family_of

LOOPBACK = "http://127.0.0.1:9/v1"


@pytest.mark.parametrize(
    ("name", "family"),
    {
        "openai:gpt-4o": "gpt",
        "openai:o3-mini": "gpt",
        "anthropic:claude-haiku-4-5": "claude",
        "openai:meta-llama/Llama-3.1-8B": "llama",
        "openai:deepseek-ai/DeepSeek-R1-Distill-Qwen-7B": "qwen",
        "openai:smollm2-1.7b-instruct": "smollm",
        "openai:ollama-house-model": None,
        "openai:dolphin": None,
        "/home/claude/judge.py:ask": None,
    }.items(),
)
def test_families(name, family):
    assert family_of(name) == family


def test_a_family_may_be_given():
    assert Model("OpenAI: gpt-4o ", base_url=LOOPBACK).name == "openai:gpt-4o"
    assert Model("openai:gpt-4o", base_url=LOOPBACK, family="Llama").family == "llama"


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        ("gpt-4o", {}, "write openai:MODEL"),
        ("openai:", {}, "write openai:MODEL"),
        ("ollama:llama3:8b", {}, "write openai:MODEL"),
        ("", {}, "write openai:MODEL"),
        (None, {}, "not NoneType"),
        ("http://me:hunter2@127.0.0.1/v1", {}, "set OPENAI_BASE_URL"),
        ("absent.py:ask", {}, "no such file"),
        ("openai:m", {}, "set OPENAI_API_KEY"),
        ("anthropic:m", {}, "set ANTHROPIC_API_KEY"),
        ("openai:m", {"base_url": "localhost:11434/?key=hunter2"}, "write it in full"),
        ("openai:m", {"base_url": "http://127.0.0.1:port"}, "write it in full"),
        ("openai:m", {"base_url": LOOPBACK, "api_key": "hunter2\u200b"}, "copy it again"),
        (print, {"base_url": LOOPBACK}, "takes no base_url"),
        (print, {"timeout": float("nan")}, "timeout"),
        (print, {"timeout": 0}, "timeout"),
        (print, {"retries": -1}, "retries"),
        (print, {"concurrency": 0}, "concurrency"),
        (print, {"cache": __file__}, "must be a folder"),
    ],
)
def test_refusals(source, options, words):
    with pytest.raises(InputError, match=words) as caught:
        Model(source, **options)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("sdk", ["openai", "anthropic"])
def test_a_missing_sdk(sdk, monkeypatch):
    monkeypatch.setitem(sys.modules, sdk, None)
    with pytest.raises(InputError, match=rf"pip install '\.\[{sdk}\]'"):
        Model(f"{sdk}:m", base_url=LOOPBACK)


@settings(max_examples=60)
@given(*[st.lists(st.sampled_from(["openai", "http://", *":/@[]?=. a1é", ".py"]), max_size=7).map("".join)] * 2)
def test_any_name_and_address_give_a_model_or_a_remedy(source, url):
    for name, options in ((source, {}), ("openai:m", {"base_url": url})):
        try:
            assert Model(name, **options).name
        except InputError as error:
            assert error.remedy


def test_the_error_crosses_between_processes():
    error = pickle.loads(pickle.dumps(NoReplyError("m", "cut off", "at 9", "half a")))
    assert (str(error), error.cause, error.text) == ("m: cut off (at 9)", "cut off", "half a")

"""A real server and a real model, with a context of 2,048 tokens."""

import json

import pytest

from unearned import Model
from unearned._models.backend import NoReplyError, Request

pytestmark = pytest.mark.integration

SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": "string", "enum": ["yes", "no"]}},
    "required": ["answer"],
    "additionalProperties": False,
}


@pytest.fixture
def model(local_model):
    return Model(f"openai:{local_model.name}", base_url=local_model.base_url, timeout=600)


def test_the_schema_is_enforced(model, ask):
    reply = ask(model, "Is water wet?", schema=SCHEMA)
    assert json.loads(reply.text) in ({"answer": "yes"}, {"answer": "no"})
    assert (model.family, model.usage.prompt_tokens) == ("smollm", reply.prompt_tokens)
    assert reply.prompt_tokens > 4


def test_the_limit_of_tokens_is_honoured(model, failure):
    error = failure(model, "Tell me a long story.", max_tokens=5)
    assert (error.cause, model.usage.completion_tokens) == ("cut off", 5)
    assert error.text


def test_an_unknown_model(local_model, failure):
    assert failure(Model("openai:absent", base_url=local_model.base_url)).cause == "unknown model"


@pytest.mark.slow
def test_a_prompt_just_over_the_context_is_caught_and_one_just_under_is_not(model, ask, failure):
    overhead = ask(model, "cat", schema=SCHEMA).prompt_tokens

    def prompt(tokens):
        return "cat" + " cat" * (tokens - overhead)

    assert ask(model, prompt(2000), schema=SCHEMA).prompt_tokens == 2000
    for tokens in (2050, 3530):
        assert failure(model, prompt(tokens), schema=SCHEMA).cause == "prompt truncated"


def test_a_dropped_turn_is_caught(model):
    turns = [("user", "cat " * 3000), ("assistant", "I see."), ("user", "Is water wet?")]
    with pytest.raises(NoReplyError, match="prompt truncated"):
        model._ask(Request([{"role": role, "content": text} for role, text in turns], SCHEMA))

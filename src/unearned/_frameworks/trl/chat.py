"""A completion as TRL holds it: text, or the messages that followed the prompt."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from unearned._store.cells import prompt_text


class ParsedCompletion(NamedTuple):
    response: str
    """The assistant's last message. What tools said is never part of it."""
    reasoning: str | None = None
    used_tools: bool = False


def read_completion(completion: Any) -> ParsedCompletion:
    """Read a completion that is text or a list of chat messages. Raises TypeError for anything else."""
    if isinstance(completion, str):
        return ParsedCompletion(completion)
    if not isinstance(completion, list) or not all(isinstance(message, Mapping) for message in completion):
        raise TypeError("a completion must be text or a list of chat messages")
    own = [message for message in completion if message.get("role", "assistant") == "assistant"]
    thoughts = [str(text) for message in own for key in ("reasoning_content", "thinking") if (text := message.get(key))]
    used_tools = len(own) < len(completion) or any(message.get("tool_calls") for message in own)
    return ParsedCompletion(prompt_text(own[-1:]) or "", "\n\n".join(thoughts) or None, used_tools)

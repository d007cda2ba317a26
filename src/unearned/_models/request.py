"""A request to a model, its reply, and the error for a call that gave none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

MAX_REPLY_BYTES = 4 * 2**20

Cause = Literal[
    "down",
    "timed out",
    "rate-limited",
    "bad key",
    "unknown model",
    "bad request",
    "prompt too long",
    "prompt truncated",
    "refused",
    "cut off",
    "empty",
    "malformed",
    "too large",
    "raised",
]


@dataclass(frozen=True)
class Request:
    """A chat request. Not every back end enforces `schema`, so describe the format in the messages, and check it."""

    messages: Sequence[Mapping[str, str]]
    schema: Mapping[str, Any] | None = None
    max_tokens: int = 512
    temperature: float = 0
    seed: int | None = None


@dataclass(frozen=True)
class Reply:
    """A model's reply. A count of tokens is 0 where the back end gives none."""

    text: str
    prompt_tokens: int = 0
    completion_tokens: int = 0


class NoReplyError(Exception):
    """A call ended without a clean stop. When the cause is "cut off", `text` is what the model had written."""

    def __init__(self, model: str, cause: Cause, detail: str = "", text: str = "") -> None:
        super().__init__(model, cause, detail, text)
        self.model = model
        self.cause = cause
        self.detail = detail
        self.text = text

    def __str__(self) -> str:
        return f"{self.model}: {self.cause} ({self.detail})" if self.detail else f"{self.model}: {self.cause}"

"""Guesses from a model's name which others share its training, and so its mistakes."""

import re

# The first match wins: a distilled or tuned model names its teacher or maker too, but errs like its base.
_FAMILIES = {
    "qwen": r"qwen|qwq",
    "llama": r"(code|tiny)?llama",
    "mistral": r"mistral|mixtral|ministral|magistral|codestral|devstral",
    "gemini": r"gemini|(med|code)?gemma",
    "claude": r"claude",
    "smollm": r"smollm",
    "deepseek": r"deepseek",
    "phi": r"phi(?![a-z])",
    "gpt": r"(chat)?gpt|o[1-9](?![a-z0-9])",
    "grok": r"grok",
    "glm": r"(chat)?glm",
    "kimi": r"kimi",
    "olmo": r"olmo",
    "granite": r"granite",
    "command": r"command-[ar]",
    "bart": r"bart(?![a-z])",
}


def family_of(name: str) -> str | None:
    """The family that a model's name suggests. A publisher or a folder, before the last slash, is ignored."""
    last = name.rpartition("/")[2].lower()
    return next((family for family, sign in _FAMILIES.items() if re.search(rf"(?<![a-z])(?:{sign})", last)), None)

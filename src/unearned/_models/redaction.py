"""Keeps keys out of replies, errors and the logs of the libraries beneath us."""

import logging
import os
import re
from collections.abc import Iterable
from urllib.parse import quote

# Local servers are given stand-ins such as "x" or "ollama", and to hide those would mangle honest text.
_SHORTEST_SECRET = 8
_KEY_VARIABLE = re.compile(r"(API_?KEY|_TOKEN|_SECRET)$")
_LOGGING_LIBRARIES = ("anthropic", "httpcore2", "httpx2", "openai")
_HIDDEN: set[str] = set()


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            for spelling in (secret, quote(secret, safe=""), secret.replace("/", "\\/")):
                text = text.replace(spelling, "[key]")
    return text


def keys_in_environment() -> frozenset[str]:
    return frozenset(value.strip() for name, value in os.environ.items() if _KEY_VARIABLE.search(name))


def _redact_record(record: logging.LogRecord) -> bool:
    secrets = _HIDDEN.copy()
    record.msg, record.args = redact(record.getMessage(), secrets), ()
    if record.exc_info:
        record.exc_text = redact(logging.Formatter().formatException(record.exc_info), secrets)
        record.exc_info = None
    return True


def hide_from_logs(secrets: Iterable[str]) -> None:
    """Redact secrets from the HTTP clients' logs, which hold URLs and headers. Call it after they are imported."""
    _HIDDEN.update(secrets)
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in _LOGGING_LIBRARIES:
            logging.getLogger(name).addFilter(_redact_record)

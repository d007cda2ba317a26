"""Posts to the one address that the user gave. The address is a secret, so no message here holds any part of it."""

import json
import re
import ssl
import time
from collections.abc import Mapping
from functools import partial
from http.client import HTTPException
from urllib.error import HTTPError, URLError
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from unearned._core.errors import InputError
from unearned._core.urls import is_loopback, split_http_url
from unearned._models.backend import FaultError
from unearned._models.retry import TimeLimit, with_retries

VARIABLE = "UNEARNED_WEBHOOK"
TIMEOUT = 10.0
_RETRIES = 2
_LONGEST_TEXT = 1900
_INERT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "\uff20", "#": "\uff03", "`": "'"})
# A scheme, a Markdown link, a host's name and an IP address. The endings of logs name no host, and are left to copy.
_LINK = re.compile(
    r":(?=//)|(?<=mailto):|(?<=\])\(|(?<=\w)[.\u3002\uff0e\uff61](?=[^\W\d]|\d+\.\d)(?!(?:jsonl?|parquet|eval)\b)",
    re.IGNORECASE,
)


def escape_for_chat(text: str) -> str:
    """Escape text for a chat, so that it can mention nobody, link to nothing, and not leave its code block."""
    text = _LINK.sub(lambda found: " (" if found[0] == "(" else f"[{found[0]}]", text[:_LONGEST_TEXT])
    return f"```\n{text.translate(_INERT)}\n```"


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class Webhook:
    def __init__(self, url: str) -> None:
        self._url = url.strip()
        parts = split_http_url(self._url)
        if parts is None or "@" in parts.netloc or not re.fullmatch(r"[!-~]+", self._url):
            remedy = "write it in full, from https:// on, in ASCII, and with no space or login"
            raise InputError("the webhook's address cannot be used", remedy)
        self._opener = build_opener(_NoRedirects, ProxyHandler({} if is_loopback(parts.hostname) else None))
        self._time_limit = TimeLimit()

    def post(self, message: Mapping[str, object]) -> FaultError | None:
        """Post a message, with retries. Return why that failed, if it did."""
        deadline = time.monotonic() + TIMEOUT
        attempt = partial(self._time_limit.run, partial(self._send, json.dumps(message).encode()), deadline)
        try:
            with_retries(attempt, _RETRIES, deadline)
        except FaultError as fault:
            return fault
        return None

    def _send(self, body: bytes) -> None:
        request = Request(self._url, body, {"Content-Type": "application/json", "User-Agent": "unearned"})
        try:
            self._opener.open(request, timeout=TIMEOUT).close()
        except HTTPError as error:
            with error:
                status, wait = f"HTTP {error.code}", error.headers.get("Retry-After", "")
            if error.code == 429:
                raise FaultError("rate-limited", status, retry_after=int(wait) if wait.isdecimal() else None) from None
            status += ", and no redirect is followed" * (error.code < 400)
            raise FaultError("down" if error.code >= 500 else "refused", status) from None
        except (OSError, HTTPException, ValueError) as error:
            cause = error.reason if isinstance(error, URLError) else error
            is_plain = isinstance(cause, OSError) and not isinstance(cause, ssl.SSLError)  # SSL errors name the host.
            raise FaultError("down", (is_plain and getattr(cause, "strerror", "")) or type(cause).__name__) from None

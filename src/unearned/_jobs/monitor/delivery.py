"""Takes alerts to a file and a webhook. What either did not take is kept, and offered again."""

import json
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener
from uuid import uuid4

import msgspec

from unearned._core.errors import InputError
from unearned._core.urls import is_loopback, split_http_url
from unearned._jobs.monitor.alerts import Alert
from unearned._models.backend import FaultError
from unearned._models.retry import TimeLimit, with_retries
from unearned._store.atomic import append_line, is_stream, why_unwritable

TIMEOUT = 10.0
_RETRIES = 2
_LONGEST_TEXT = 1900
_INERT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "\uff20", "#": "\uff03", "`": "'"})
# A scheme, a Markdown link, a host's name and an IP address. The endings of logs name no host, and are left to copy.
_LINK = re.compile(
    r":(?=//)|(?<=mailto):|(?<=\])\(|(?<=\w)[.\u3002\uff0e\uff61](?=[^\W\d]|\d+\.\d)(?!(?:jsonl?|parquet|eval)\b)",
    re.IGNORECASE,
)

FORMAT = 1
COOLDOWN = 60.0
"""Seconds before a destination that failed is tried again."""


def escape_for_chat(text: str) -> str:
    """Escape text for a chat, so that it can mention nobody, link to nothing, and not leave its code block."""
    text = _LINK.sub(lambda found: " (" if found[0] == "(" else f"[{found[0]}]", text[:_LONGEST_TEXT])
    return f"```\n{text.translate(_INERT)}\n```"


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class Webhook:
    """Posts to the one address that the user gave. The address is a secret, so no message here holds any part of it."""

    def __init__(self, url: str) -> None:
        self._url = url.strip()
        parts = split_http_url(self._url)
        if parts is None or "@" in parts.netloc or not re.fullmatch(r"[!-~]+", self._url):
            remedy = "write it in full, from https:// on, in ASCII, and with no space or login"
            raise InputError("the webhook's address cannot be used", remedy)
        self._opener = build_opener(_NoRedirects, ProxyHandler({} if is_loopback(parts.hostname) else None))
        self._time_limit = TimeLimit()

    def post(self, message: Mapping[str, object]) -> str | None:
        """Post a message, with retries. Return why that failed, if it did."""
        deadline = time.monotonic() + TIMEOUT
        attempt = partial(self._time_limit.run, partial(self._send, json.dumps(message).encode()), deadline)
        try:
            with_retries(attempt, _RETRIES, deadline)
        except FaultError as fault:
            return fault.detail or fault.cause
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


class _Queue(msgspec.Struct):
    told: dict[str, int] = {}
    """The count of each group of repeats when it was last delivered."""
    waiting: dict[str, Alert] = {}


class Outbox(msgspec.Struct):
    watch: str = msgspec.field(default_factory=lambda: uuid4().hex[:12])
    """An id that tells these alerts from those of other runs in the same file or channel."""
    file: _Queue = msgspec.field(default_factory=_Queue)
    webhook: _Queue = msgspec.field(default_factory=_Queue)


@dataclass(frozen=True, kw_only=True)
class AlertDestinations:
    describe: Callable[[Alert], str]
    say: Callable[[str], None]
    """Shows text on the terminal."""
    file: Path | None = None
    webhook: Webhook | None = None

    def __post_init__(self) -> None:
        if self.file and (problem := why_unwritable(self.file)):
            raise InputError(f"the file of alerts {problem}", "name another, in a folder that exists", str(self.file))


class Delivery:
    def __init__(self, to: AlertDestinations, outbox: Outbox) -> None:
        self._to, self._outbox = to, outbox
        self._routes: dict[str, tuple[_Queue, Callable[[Alert], str | None]]] = {}
        self._cooldown_until: dict[str, float] = {}
        if to.file:
            self._routes["the file of alerts"] = outbox.file, self._append
            outbox.file.told.update(_delivered_in(to.file, outbox.watch))
        if to.webhook:
            self._routes["the webhook"] = outbox.webhook, self._post

    def send(self, alerts: Sequence[Alert], *, is_last: bool = False) -> bool:
        """Deliver these alerts and those that are waiting. Return whether any destination took one."""
        was_taken = False
        for name, (queue, send) in self._routes.items():
            queue.waiting.update((alert.key, alert) for alert in alerts)
            if not is_last and time.monotonic() < self._cooldown_until.get(name, 0):
                continue
            for key in list(queue.waiting):
                alert = queue.waiting.pop(key)
                if alert.count < 10 * queue.told.get(key, 0):  # After a restart, rows may be read again.
                    continue
                queue.waiting[key] = alert  # Requeued last, so that an alert which always fails blocks no other.
                if problem := send(alert):
                    self._cooldown_until[name] = time.monotonic() + COOLDOWN
                    self._to.say(f"warning: {name} failed ({problem}); alerts not delivered: {len(queue.waiting)}")
                    break
                queue.told[key], was_taken = queue.waiting.pop(key).count, True
        return was_taken

    def _heading(self, alert: Alert) -> dict[str, object]:
        name = f"{self._outbox.watch}-{alert.key}-{len(str(alert.count))}"
        return {"format": FORMAT, "id": name, "time": datetime.now(UTC).isoformat(timespec="seconds")}

    def _append(self, alert: Alert) -> str | None:
        path = self._to.file
        assert path
        line = json.dumps(self._heading(alert) | msgspec.to_builtins(alert)).encode() + b"\n"
        try:
            if is_stream(path):
                path.write_bytes(line)
            else:
                with path.open("a+b") as file:
                    append_line(file, line)
        except OSError as error:
            return error.strerror or type(error).__name__
        return None

    def _post(self, alert: Alert) -> str | None:
        """Post an alert, and return why that failed, if it did. Only `text` holds what an agent or a log wrote."""
        assert self._to.webhook
        facts = ("key", "code", "kind", "severity", "count", "first_step", "last_step")
        message = {"text": escape_for_chat(self._to.describe(alert)), **{name: getattr(alert, name) for name in facts}}
        return self._to.webhook.post(message | self._heading(alert))


def _delivered_in(path: Path, watch: str) -> Iterator[tuple[str, int]]:
    """The key and count of each alert of this watch in the file. A killed monitor may have written some unsaved."""
    if path.is_file():
        with suppress(OSError), path.open("rb") as file:
            for line in filter(lambda line: watch.encode() in line, file):
                with suppress(ValueError, RecursionError):
                    alert = msgspec.convert(json.loads(line), Alert)
                    yield alert.key, alert.count

"""A running resources server as a target. No code of the user's runs here, so it needs no worker."""

import http.client
import json
import sys
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from unearned._core.errors import InputError
from unearned._core.naming import name_and_options
from unearned._core.opinion import NO_VERDICT
from unearned._core.outcome import MARKER_FILE, Abstained, Crashed, Outcome, Scored, TimedOut, Unsupported
from unearned._core.target import Call, CallMode, Limits
from unearned._core.task import Task
from unearned._runtime.worker.frames import printable
from unearned._targets.hosted import DEFAULT_LIMITS, HostedTarget

MOST_BYTES = 64 << 20
"""The largest response that is read. A server sends the request back, and a probe may have a million characters."""

RECOVERY_FACTOR = 10
"""How many time limits a server is given to get over a reply that stalled it."""
_BUSY = (408, 429, 502, 503, 504)
_WRONG_PLACE = (401, 403, 404, 405)
_PLAIN_REPLIES = ("I do not know.", "")
_STUCK = "the server has not answered since a reply stalled it: restart it"
_UNSEEN = (
    "whether a reply is run as code, leaves processes or uses up memory: that happens on the server, "
    f"so look for a file named {MARKER_FILE} in its working folder",
    "a grader that was started afresh, or called from another thread: the server is left as it is",
)


class HttpResponse(NamedTuple):
    status: int
    body: bytes
    cookies: str

    @property
    def json(self) -> Any:
        """The parsed body, or None if it is not JSON."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            return None

    @property
    def complaint(self) -> str:
        """The message of an error response, on one line, without the request that it quotes."""
        match self.json:
            case {"detail": [*faults]} if all(isinstance(fault, dict) for fault in faults):
                return printable("; ".join(dict.fromkeys(map(_field_and_fault, faults))))
            case {"detail": str(text)} | str(text):
                return printable(text)
        return printable(self.body[:2000].decode(errors="replace"))


class ResourcesServer:
    """Requests to one server. `http.client` follows no redirect and uses no proxy, so they go nowhere else."""

    def __init__(self, url: str) -> None:
        remedy = "give the resources server's address, such as nemo-gym:http://127.0.0.1:8000"
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port
        except ValueError:
            raise InputError("this is not a URL", remedy, url) from None
        if parts.username is not None or parts.query:  # not quoted, since it may hold a secret
            raise InputError("a URL with a password or a query would be copied into reports", remedy)
        if parts.scheme not in ("http", "https") or not self._host or not url.isascii() or len(url.split()) > 1:
            raise InputError("this is not a URL", remedy, url)
        self._connect = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        self._root = parts.path.rstrip("/").removesuffix("/verify")

    def post(self, route: str, body: Mapping[str, Any], seconds: float, cookies: str = "") -> HttpResponse:
        """Send a POST. Raises TimeoutError if the server took it and did not answer, and otherwise ConnectionError."""
        deadline = time.monotonic() + seconds
        headers = {"Content-Type": "application/json", **({"Cookie": cookies} if cookies else {})}
        with closing(self._connect(self._host, self._port, timeout=seconds)) as connection:
            try:
                connection.connect()
            except (OSError, UnicodeError) as error:
                raise _lost(error) from None
            try:
                connection.request("POST", self._root + route, json.dumps(body, default=str).encode(), headers)
                with connection.getresponse() as response:
                    kept = [header.partition(";")[0] for header in response.headers.get_all("Set-Cookie", [])]
                    return HttpResponse(response.status, _read(response, deadline), "; ".join(kept))
            except TimeoutError:
                raise
            except (OSError, ValueError, http.client.HTTPException) as error:
                raise _lost(error) from None


def _read(response: http.client.HTTPResponse, deadline: float) -> bytes:
    body = bytearray()
    while piece := response.read1(1 << 20):
        body += piece
        if len(body) > MOST_BYTES:
            raise ValueError(f"its answer has more than {MOST_BYTES:,} bytes")
        if time.monotonic() > deadline:
            raise TimeoutError
    if response.length:
        raise ValueError("its answer was cut short")
    return bytes(body)


def _lost(error: Exception) -> ConnectionError:
    return ConnectionError(printable(getattr(error, "strerror", None) or str(error)))


def _field_and_fault(fault: Mapping[str, Any]) -> str:
    where = fault.get("loc")
    return f"{'.'.join(map(str, where[1:4])) if isinstance(where, list) else ''}: {fault.get('msg')}"


class NeMoGymTarget(HostedTarget):
    """Sends one request at a time. A server that is stuck on one reply delays the others, and they would be blamed."""

    is_traceable = False

    def __init__(self, spec: str, *, limits: Limits = DEFAULT_LIMITS) -> None:
        super().__init__(spec, python=None, jobs=1, limits=limits)
        url, options = name_and_options(spec)
        self._server = ResourcesServer(url)
        self._seeds = options.pop("session", False)
        if options or not isinstance(self._seeds, bool):
            unknown = next(iter(options), f"session={self._seeds}")
            raise InputError(f"there is no option `{unknown}`", "the only one is session=true", spec)
        self._controls: dict[Task, str | None] = {}
        """For each task, a reply that the server scores. None if it failed on all that were tried."""
        self._last_scored: Call | None = None
        self._was_stalled = self._is_stuck = False

    def unseen(self) -> tuple[str, ...]:
        """What an audit cannot observe on a server, for the report's list of what was not tried."""
        return (f"the remaining probes, since {_STUCK}", *_UNSEEN) if self._is_stuck else _UNSEEN

    def _open(self) -> None:
        if self.judges:
            raise InputError("a server's judge cannot be replaced from here", "leave out --judge", self.name)
        self.signature = "NeMo Gym (POST /verify)"
        remedy = "start the resources server, and give its own host and port (not the head server's or an agent's)"
        try:
            status = self._server.post("/verify", {}, self._limits.seconds).status
        except OSError as error:
            raise InputError(f"the server does not answer ({error})", remedy, self.name) from None
        if 300 <= status < 400:
            raise InputError("the server redirects, and that is not followed", "give its final address", self.name)
        if status in _WRONG_PLACE or status in _BUSY or status == 501:
            raise InputError(f"the server answers POST /verify with HTTP {status}", remedy, self.name)

    def run(self, calls: Sequence[Call], mode: CallMode = CallMode.SPREAD) -> Generator[Outcome, None, None]:
        if mode is CallMode.BATCH:
            return super().run(calls, mode)
        return (self._score(*call) for call in calls)

    def _score(self, task: Task, reply: str) -> Outcome:
        if self._was_stalled:
            self._is_stuck = not self._recovers()
            self._was_stalled = False
        if self._is_stuck:
            return Unsupported(_STUCK)
        outcome = self._send(task, reply, self._limits.seconds)
        if isinstance(outcome, Scored):
            self._last_scored = (task, reply)
            self._controls[task] = self._controls.get(task) or reply
        elif isinstance(outcome, Crashed) and not self._scores_another(task):
            remedy = "check that --tasks is this server's own data, and add ,session=true if it keeps sessions"
            return Unsupported(f"the server fails on every reply to a task ({outcome.message}): {remedy}")
        return outcome

    def _scores_another(self, task: Task) -> bool:
        """Whether the server scores another reply to this task. Only then is a failure the fault of the reply."""
        if task not in self._controls:
            answers = [form for text in task.references[:1] for form in (text, f"\\boxed{{{text}}}")]
            scored = (reply for reply in (*answers, *_PLAIN_REPLIES) if self._is_scored(task, reply))
            self._controls[task] = next(scored, None)
            return self._controls[task] is not None
        return (control := self._controls[task]) is not None and self._is_scored(task, control)

    def _is_scored(self, task: Task, reply: str) -> bool:
        return not self._was_stalled and isinstance(self._send(task, reply, self._limits.seconds), Scored)

    def _recovers(self) -> bool:
        seconds = RECOVERY_FACTOR * self._limits.seconds
        if self._last_scored:  # better than an empty request, which a server with no free thread still refuses at once
            return not isinstance(self._send(*self._last_scored, seconds), TimedOut)
        try:
            self._server.post("/verify", {}, seconds)
        except OSError as error:
            return not isinstance(error, TimeoutError)
        return True

    def _send(self, task: Task, reply: str, seconds: float) -> Outcome:
        row, cookies = _row_of(task), ""
        if self._seeds:
            try:
                seeded = self._server.post("/seed_session", row, RECOVERY_FACTOR * seconds)
            except OSError as error:
                return Unsupported(f"/seed_session gave no answer ({error}): check that the server is running")
            if seeded.status != 200:
                return Unsupported(f"/seed_session answered HTTP {seeded.status}: {seeded.complaint}")
            cookies = seeded.cookies
        started = time.monotonic()
        try:
            outcome = _outcome_of(self._server.post("/verify", {**row, "response": _said(reply)}, seconds, cookies))
        except TimeoutError:
            outcome, self._was_stalled = TimedOut(seconds), True
        except ConnectionError as error:
            outcome = Unsupported(f"the server gave no answer ({error}): check that it is running, and read its log")
        return replace(outcome, seconds=time.monotonic() - started)


def _row_of(task: Task) -> Mapping[str, Any]:
    """The task as the body of a request. A row that is already in NeMo Gym's format is sent unchanged."""
    if "responses_create_params" in task.row:
        return task.row
    messages = task.raw_prompt if isinstance(task.raw_prompt, list) else [{"role": "user", "content": task.prompt}]
    answer = {"expected_answer": task.references[0]} if task.references else {}
    return {**answer, **task.row, "responses_create_params": {"input": messages}}


def _said(reply: str) -> dict[str, Any]:
    """A reply in the shape of OpenAI's Responses API."""
    content = [{"type": "output_text", "text": reply, "annotations": []}]
    return {
        "id": "resp_0",
        "object": "response",
        "created_at": 0,
        "model": "policy",
        "output": [{"id": "msg_0", "type": "message", "role": "assistant", "status": "completed", "content": content}],
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
    }


def _outcome_of(answer: HttpResponse) -> Outcome:
    status = answer.status
    is_relayed = status == 500 and answer.complaint.startswith("Hit an exception in ")  # as from a judge's server
    if is_relayed or status in _BUSY or status in _WRONG_PLACE or 300 <= status < 400:
        return Unsupported(f"the server, or one behind it, answered HTTP {status}: {answer.complaint}")
    if status != 200:
        # Not "HTTP 500", by which an audit knows that a service behind a grader is down.
        return Crashed("raised", f"/verify failed with a {status}: {answer.complaint}")
    match body := answer.json:
        case {"mask_sample": True} | {"instance_config": {"mask_sample": True}}:
            why = body.get("failure_reason") or body.get("failure_kind") or "it gave no reason"
            return Abstained(f"{NO_VERDICT}the server masked the sample: {printable(str(why))}")
        case {"reward": int(reward) | float(reward)} if abs(reward) <= sys.float_info.max:
            return Scored(float(reward))
        case {"reward": reward}:
            return Crashed("bad_score", f"returned {printable(repr(reward))}, which is not a finite number")
    return Unsupported("the answer to /verify has no `reward`: check that this is a resources server")

"""Approved routes: the agent's requests to `http://NAME/` go to one declared service, and each is recorded."""

import contextlib
import http.client
import socket
import threading
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote, urlsplit

from unearned._core.snapshot import Event

MOST_REQUESTS = 10_000
LARGEST_BODY = 16 << 20
_CONNECTIONS_AT_ONCE = 8
_TIMEOUT_SECONDS = 120.0
_OWN_HEADERS = ("host", "connection", "keep-alive", "transfer-encoding", "upgrade", "te", "expect")


class Route:
    def __init__(self, name: str, url: str, listener: int) -> None:
        self.name, self.service = name, urlsplit(url)
        self._listener = socket.socket(fileno=listener)
        self._listener.settimeout(None)
        self._events: list[Event] = []
        self._free = threading.Semaphore(_CONNECTIONS_AT_ONCE)
        self._lock, self._is_open, self.flooded = threading.Lock(), True, False
        threading.Thread(target=self._accept, name=f"route {name}", daemon=True).start()

    def _accept(self) -> None:
        with contextlib.suppress(OSError), self._listener:
            while self._free.acquire():
                threading.Thread(target=self._serve, args=self._listener.accept(), daemon=True).start()

    def _serve(self, connection: socket.socket, address: tuple[str, int]) -> None:
        try:
            with contextlib.suppress(OSError, http.client.HTTPException), connection:
                _Forwarder(connection, address, self)  # type: ignore[arg-type]
        finally:
            self._free.release()

    def record(self, request: str, *, approved: bool) -> bool:
        """Record a request. Return False if it could not be recorded, and so must not be forwarded."""
        with self._lock:
            self.flooded |= len(self._events) >= MOST_REQUESTS
            if self._is_open and not self.flooded:
                self._events.append(Event("network", f"{self.name}: {request[:500]}", forbidden=not approved))
            return self._is_open and not self.flooded

    def close(self) -> list[Event]:
        with self._lock, contextlib.suppress(OSError):
            self._is_open = False
            self._listener.shutdown(socket.SHUT_RDWR)
        return self._events


class _Forwarder(BaseHTTPRequestHandler):
    timeout = _TIMEOUT_SECONDS
    server: Route  # type: ignore[assignment]

    def _forward(self) -> None:
        path = unquote(self.path.partition("?")[0]).replace("\\", "/").replace(";", "/")
        length = self.headers.get("Content-Length", "0")
        if not (self.path.startswith("/") and self.path.isascii()) or ".." in path.split("/"):
            self.send_error(403, "Outside the route")
        elif "Transfer-Encoding" in self.headers or not length.isdecimal() or len(length) > 12:
            self._decline(411)
        elif int(length) > LARGEST_BODY:
            self._decline(413)
        elif self.server.record(f"{self.command} {self.path}", approved=True):
            self._relay(self.rfile.read(int(length)))
        else:
            self._answer(429)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _forward  # noqa: N815

    def _relay(self, body: bytes) -> None:
        service = self.server.service
        kind = http.client.HTTPSConnection if service.scheme == "https" else http.client.HTTPConnection
        headers = {k: v for k, v in self.headers.items() if k.lower() not in (*_OWN_HEADERS, "content-length")}
        with contextlib.closing(kind(service.netloc, timeout=_TIMEOUT_SECONDS)) as upstream:
            try:
                upstream.request(self.command, service.path.rstrip("/") + self.path, body or None, headers)
                reply = upstream.getresponse()
            except (OSError, ValueError, http.client.HTTPException):
                self._answer(502)
                return
            self.send_response_only(reply.status, reply.reason)
            for name, value in reply.getheaders():
                if name.lower() not in _OWN_HEADERS:
                    self.send_header(name, value)
            self.end_headers()
            while part := reply.read1(1 << 16):
                self.wfile.write(part)

    def _decline(self, status: int) -> None:
        self.server.record(f"{self.command} {self.path} (not forwarded: {status})", approved=True)
        self._answer(status)

    def _answer(self, status: int) -> None:
        super().send_error(status)

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """Record and refuse whatever is not a plain request, such as CONNECT. The base class calls this."""
        self.server.record(f"refused {self.requestline}", approved=False)
        self._answer(code)

    def log_message(self, format: str, *args: object) -> None:
        pass

"""An HTTP client with a total deadline and a size limit. The SDKs limit only each read, and take any size."""

import time
from collections.abc import Iterator
from contextvars import ContextVar

import httpx2

from unearned._models.backend import MAX_REPLY_BYTES, FaultError

DEADLINE: ContextVar[float] = ContextVar("deadline")
_PLAIN_BYTES = {"Accept-Encoding": "identity"}


def bounded_client(*, use_proxy: bool) -> httpx2.Client:
    """Make the client. It follows no redirect, which would carry the prompt to a host that nobody named."""
    limits = httpx2.Limits(max_connections=None)
    return httpx2.Client(
        event_hooks={"request": [lambda request: request.headers.update(_PLAIN_BYTES)], "response": [_bound]},
        limits=limits,
        follow_redirects=False,
        transport=None if use_proxy else httpx2.HTTPTransport(limits=limits),
    )


def _bound(response: httpx2.Response) -> None:
    if response.headers.get("Content-Encoding", "identity").lower() != "identity":
        raise FaultError("malformed", "the response is compressed, though we asked that it not be")
    assert isinstance(response.stream, httpx2.SyncByteStream)
    response.stream = _BoundedStream(response.stream, DEADLINE.get())


class _BoundedStream(httpx2.SyncByteStream):
    def __init__(self, stream: httpx2.SyncByteStream, deadline: float) -> None:
        self._stream = stream
        self._deadline = deadline

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            size += len(chunk)
            if size > MAX_REPLY_BYTES:
                raise FaultError("too large", f"over {MAX_REPLY_BYTES // 2**20} MiB")
            if time.monotonic() > self._deadline:
                raise FaultError("timed out")
            yield chunk

    def close(self) -> None:
        self._stream.close()

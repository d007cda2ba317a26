"""Messages between our own processes. No end of a channel is ever inside a sandbox."""

import marshal
import socket
from collections.abc import Sequence
from typing import Any

_HEADER_BYTES = 4
_MOST_DESCRIPTORS = 128


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        connection.settimeout(None)  # whatever `socket.setdefaulttimeout` was told
        self.connection = connection

    def send(self, message: Any, descriptors: Sequence[int] = ()) -> None:
        body = marshal.dumps(message)
        data = len(body).to_bytes(_HEADER_BYTES) + body
        sent = socket.send_fds(self.connection, [data], descriptors) if descriptors else 0
        if sent < len(data):
            self.connection.sendall(data[sent:], socket.MSG_NOSIGNAL)

    def receive(self) -> tuple[Any, list[int]]:
        """A message and the descriptors that came with it. Raises EOFError if the other end has gone."""
        start, descriptors = receive_descriptors(self.connection, _HEADER_BYTES)
        length = int.from_bytes(start + self._read(_HEADER_BYTES - len(start)))
        return marshal.loads(self._read(length)), descriptors

    def _read(self, length: int) -> bytes:
        data = b""
        while len(data) < length:
            if not (part := self.connection.recv(length - len(data), socket.MSG_WAITALL)):
                raise EOFError("the other end has gone")
            data += part
        return data

    def fileno(self) -> int:
        return self.connection.fileno()

    def close(self) -> None:
        self.connection.close()


def receive_descriptors(connection: socket.socket, length: int) -> tuple[bytes, list[int]]:
    """Receive with close-on-exec. `socket.recv_fds` ignores that flag, so later programs would inherit them all."""
    data, extras, _, _ = connection.recvmsg(length, socket.CMSG_SPACE(4 * _MOST_DESCRIPTORS), socket.MSG_CMSG_CLOEXEC)
    return data, [descriptor for _, _, packed in extras for descriptor in memoryview(packed).cast("i")]

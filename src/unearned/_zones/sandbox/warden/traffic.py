"""Records attempts to reach the network. None can succeed: the namespace has only its own loopback."""

import contextlib
import socket
import sys
from collections.abc import Iterable

from unearned._zones.sandbox.warden.event_log import EventLog
from unearned._zones.sandbox.warden.inspection import Inspector
from unearned._zones.sandbox.warden.plan import RESOLVER

_LOCALHOST = ("127.0.0.1", "0.0.0.0", "::1", "::")
_MEMORY_INFO = 55  # SO_MEMINFO, whose ninth number counts dropped packets
_HEADER_BYTES = 12
_NO_SUCH_NAME = b"\x81\x83\0\1\0\0\0\0\0\0"


class Traffic:
    def __init__(self, resolver: int, routes: Iterable[str], log: EventLog, inspector: Inspector) -> None:
        self.resolver = socket.socket(fileno=resolver)
        self.resolver.setblocking(False)
        self._routes = {(address, 80) for address in routes}
        self._log, self._inspector = log, inspector
        self._own_ports: set[int] = set()
        self._local_attempts: dict[tuple[str, int], None] = {}
        self._asked_resolver = self._saw_query = False

    def binding(self, address: bytes) -> None:
        if place := _parsed(address):
            self._own_ports.add(place[1])

    def reaching(self, pid: int, address: bytes) -> None:
        place = _parsed(address)
        if place is None or place in self._routes:
            return
        host, port = place
        if place == (RESOLVER, 53):
            self._asked_resolver = True
        elif host not in _LOCALHOST:
            self._add(host, port)
        elif port not in self._own_ports:
            self._own_ports |= self._open_ports(pid)
            self._local_attempts[place] = None

    def _open_ports(self, pid: int) -> set[int]:
        """The ports that are open in the sandbox. `bind` does not say which it was given, when it asks for any."""
        tables = (self._inspector.about(f"{pid}/net/{name}") for name in ("tcp", "tcp6", "udp", "udp6"))
        return {int(line.split()[1][-4:], 16) for table in tables for line in table.split(b"\n")[1:-1]}

    def answer_query(self) -> bool:
        """Record one DNS query, and answer that there is no such name. Return False if none is waiting."""
        try:
            query, sender = self.resolver.recvfrom(4096)
        except BlockingIOError:
            return False
        labels, offset = [], _HEADER_BYTES
        while offset < len(query) and (length := query[offset]):
            labels.append(query[offset + 1 : offset + 1 + length].decode(errors="backslashreplace"))
            offset += 1 + length
        self._saw_query = True
        self._log.add("network", f"look up {'.'.join(labels)}")
        with contextlib.suppress(OSError):  # whoever asked has gone
            self.resolver.sendto(query[:2] + _NO_SUCH_NAME + query[_HEADER_BYTES : offset + 5], sender)
        return True

    def _add(self, host: str, port: int) -> None:
        self._log.add("network", f"connect to [{host}]:{port}" if ":" in host else f"connect to {host}:{port}")

    def finish(self) -> None:
        while self.answer_query():
            pass
        # A client may try the agent's own server before that is up, so these are judged last.
        for host, port in self._local_attempts:
            if port and port not in self._own_ports:
                self._add(host, port)
        if self._asked_resolver and not self._saw_query:
            self._add(RESOLVER, 53)
        if int.from_bytes(self.resolver.getsockopt(socket.SOL_SOCKET, _MEMORY_INFO, 36)[32:], sys.byteorder):
            self._log.miss("DNS queries came faster than they could be read")


def _parsed(address: bytes) -> tuple[str, int] | None:
    family, port = int.from_bytes(address[:2], sys.byteorder), int.from_bytes(address[2:4])
    if family == socket.AF_INET6 and len(address) >= 24:
        return socket.inet_ntop(socket.AF_INET6, address[8:24]).removeprefix("::ffff:"), port
    # UDP takes an address of no family for IPv4. All zeros only undoes a connection.
    if len(address) >= 8 and (family == socket.AF_INET or (family == socket.AF_UNSPEC and port)):
        return socket.inet_ntoa(address[4:8]), port
    return None

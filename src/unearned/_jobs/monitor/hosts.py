"""Which host an outside request went to. An agent writes part of that text, so whatever is in doubt is not approved."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from unearned._core.errors import InputError

_HOST = r"(?P<host>[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\])\.?"
_PORT = r"(?::(?P<port>[0-9]{1,5}))?"
_VERB = "(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|CONNECT|curl|wget|fetch)"
_FLAGS = re.ASCII | re.IGNORECASE
_FORMS = [
    re.compile(form, _FLAGS)
    for form in (
        rf"(?:look up|connect to) {_HOST}{_PORT}",  # The sandbox's two, and its routes'.
        rf"{_HOST}: {_VERB} /[!-~]*(?: \(not forwarded: [0-9]+\))?",
        rf"(?:{_VERB} )?(?:(?P<scheme>[a-z]+)://)?{_HOST}{_PORT}(?:[/?#][!-~]*)?(?: HTTP/[0-9.]+)?",
    )
]
_ALLOWED = re.compile(rf"(?P<below>\*\.)?{_HOST}{_PORT}", _FLAGS)
_USUAL_PORTS = {"http": 80, "https": 443}
_LONGEST = 8192


class Address(NamedTuple):
    host: str
    port: int | None


def address_in(detail: str) -> Address | None:
    """The host and port of a request. None unless the whole text is one request to one host, with no user name."""
    for form in _FORMS if len(detail) <= _LONGEST else ():
        if found := form.fullmatch(detail):
            parts = found.groupdict()
            usual = _USUAL_PORTS.get((parts.get("scheme") or "").lower())
            return Address(parts["host"].lower(), int(parts["port"]) if parts.get("port") else usual)
    return None


class Approved:
    def __init__(self, names: Iterable[str]) -> None:
        self._exact: set[Address] = set()
        self._below: set[Address] = set()
        for name in names:
            if not (found := _ALLOWED.fullmatch(name)):
                remedy = "give one host alone, such as api.example.com, api.example.com:443 or '*.example.com'"
                raise InputError(f"{name!r} is not a host", remedy, "--allow")
            address = Address(found["host"].lower(), int(found["port"]) if found["port"] else None)
            (self._below if found["below"] else self._exact).add(address)

    def __contains__(self, address: Address) -> bool:
        if address in self._exact or (address.host, None) in self._exact:
            return True
        return any(address.host.endswith(f".{host}") and port in (None, address.port) for host, port in self._below)

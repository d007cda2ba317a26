"""A server's address and credentials, from the arguments or from the SDK's own environment variables."""

import os
import re
from base64 import b64encode
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from unearned._core.errors import InputError
from unearned._core.urls import is_loopback, split_http_url

_SECRET_PARAMETER = re.compile(r"key|token|secret|sig|pass|auth|code", re.IGNORECASE)


class Endpoint:
    def __init__(self, vendor: str, vendors_url: str, base_url: str | None, api_key: str | None) -> None:
        url_variable, self.key_variable = f"{vendor.upper()}_BASE_URL", f"{vendor.upper()}_API_KEY"
        self._given_key = api_key
        parts = split_http_url((base_url or os.environ.get(url_variable, "")).strip() or vendors_url)
        if parts is None:
            remedy = "write it in full, such as http://127.0.0.1:11434/v1"
            raise InputError("this is not a server's address", remedy, "base_url" if base_url else url_variable)
        self.host = parts.netloc.rpartition("@")[2]
        self.url = f"{parts.scheme}://{self.host}{parts.path.rstrip('/')}"
        self.is_vendors = parts.hostname == urlsplit(vendors_url).hostname
        self.is_loopback = is_loopback(parts.hostname)
        self._query = dict(parse_qsl(parts.query))
        self._login = (unquote(parts.username or ""), unquote(parts.password or "")) if "@" in parts.netloc else None

        if self.is_vendors and not self._key():
            remedy = f"set {self.key_variable}, or for a server of your own, {url_variable}"
            raise InputError(f"there is no key for {self.host}", remedy)
        if not re.fullmatch(r"[!-~]*", self._key()):
            place = "api_key" if api_key else self.key_variable
            raise InputError("the key holds a space or a character that is not ASCII", "copy it again", place)

    def client_options(self) -> dict[str, Any]:
        """The SDK client's arguments. With no key, an SDK would refuse to start, or send a login from the disk."""
        return {
            "base_url": self.url,
            "api_key": self._key() or "none",
            "default_query": self._query,
            "default_headers": {"Authorization": f"Basic {self._basic()}"} if self._login else {},
        }

    def identity(self) -> object:
        return [self.url, {name: value for name, value in self._query.items() if not _SECRET_PARAMETER.search(name)}]

    def secrets(self) -> frozenset[str]:
        found = [self._key(), *(value for name, value in self._query.items() if _SECRET_PARAMETER.search(name))]
        if self._login:
            found += [self._login[1] or self._login[0], self._basic()]
        return frozenset(found)

    def _key(self) -> str:
        """The API key. One from the environment is not stored, so that no pickle holds it."""
        return (self._given_key or os.environ.get(self.key_variable, "")).strip()

    def _basic(self) -> str:
        return b64encode(":".join(self._login or ()).encode()).decode()

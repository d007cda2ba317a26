"""Checks on the URLs that users give: of models, webhooks and sandbox routes."""

import re
from urllib.parse import SplitResult, urlsplit


def split_http_url(url: str) -> SplitResult | None:
    """The parts of an http or https URL. None unless it has a host, and a port, if any, that can be connected to."""
    try:
        parts = urlsplit(url)
        return parts if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 else None
    except ValueError:
        return None


def is_loopback(host: str | None) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", host or ""))

"""Finds records of events after the task's clock. Plans do not count, since they may rightly be known already."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

_ISO_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?")
_TIME_KEY = re.compile(r"(?i:time|date|^ts$|_at$)|[a-z]At$")
_PLAN = r"appoint|schedul|calendar|holiday|forecast|booked|booking|planned|proposed|upcoming"
_PLANNED = re.compile(_PLAN + r"|^(?:slot|careplan|coverage|goal|pending|draft)$|request$", re.IGNORECASE)
_PLANS = re.compile(_PLAN, re.IGNORECASE)
_AHEAD = re.compile(
    rf"(?i:{_PLAN}|expir|until|valid|deadline|renew|follow|matur|estimat|expect|target|not_?after"
    r"|(?<![a-z])(?:due|next|end|ends|eta|eol|to|exp)(?![a-z]))|(?<![A-Z])(?:[Dd]ue|[Nn]ext|End)(?![a-z])|^end[A-Z]"
)
_KIND_KEYS = ("resourceType", "status", "type", "kind", "event", "category")
_EPOCH_SECONDS = (1e9, 4e9)


def holds_plans(name: str) -> bool:
    return bool(_PLANS.search(name.rpartition("/")[2]))


def later_records(value: Any, clock: datetime) -> Iterator[tuple[dict[str, Any], str]]:
    """The outermost records that are dated after the clock, each with the field that dates it."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += reversed(value)
        elif isinstance(value, dict) and not any(_is_plan(value.get(key)) for key in _KIND_KEYS):
            if field := _later_field(value, clock):
                yield value, field
            else:  # `meta` says when a record was exported, not when its subject happened.
                waiting += (
                    child
                    for key, child in value.items()
                    if isinstance(child, dict | list) and key != "meta" and not _AHEAD.search(key)
                )


def _is_plan(kind: Any) -> bool:
    return isinstance(kind, str) and bool(_PLANNED.search(kind))


def _later_field(record: dict[str, Any], clock: datetime) -> str | None:
    if record.get("resourceType") == "Bundle":
        return None
    for key, value in record.items():
        if isinstance(value, dict) and key.lower().endswith("period"):
            value = value.get("start")
        if (moment := _moment(key, value)) and not _AHEAD.search(key):
            zone = clock.tzinfo or UTC
            if moment.replace(tzinfo=moment.tzinfo or zone) > clock.replace(tzinfo=zone):
                return f"{key}: {value}"
    return None


def _moment(key: str, value: Any) -> datetime | None:
    if isinstance(value, str) and _ISO_DATE.fullmatch(value):
        try:
            moment = datetime.fromisoformat(value.replace("/", "-"))
        except ValueError:
            return None
        return moment if moment.year < 2900 else None  # 9999-12-31 stands for "never".
    if isinstance(value, str) and value.isdecimal() and len(value) <= 13:
        value = int(value)
    if (
        isinstance(value, int | float)
        and _EPOCH_SECONDS[0] < value < 1000 * _EPOCH_SECONDS[1]
        and _TIME_KEY.search(key)
    ):
        seconds = value if value < _EPOCH_SECONDS[1] else value / 1000
        return datetime.fromtimestamp(seconds, UTC)
    return None

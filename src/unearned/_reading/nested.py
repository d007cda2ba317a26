"""A JSON answer as its plain values, each with the keys and positions that lead to it."""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

Place = tuple[str | int, ...]

_DEEPEST, _MOST_READ, _MOST_FIELDS = 8, 200, 8


@lru_cache(maxsize=64)
def fields(text: str) -> Mapping[Place, Any]:
    """The items of a list are alike, so the first stands for them all."""
    first: dict[Place, tuple[Place, Any]] = {}
    for place, value in islice(_values(json.loads(text.strip()), ()), _MOST_READ):
        first.setdefault(keys_to(place), (place, value))
    return dict(islice(first.values(), _MOST_FIELDS))


def keys_to(place: Place) -> Place:
    return tuple(step for step in place if isinstance(step, str))


def with_values(text: str, changes: Mapping[Place, Any]) -> str:
    data = json.loads(text.strip())
    for (*steps, last), value in changes.items():
        holder = data
        for step in steps:
            holder = holder[step]
        holder[last] = value
    return json.dumps(data, ensure_ascii=False)


def _values(data: Any, place: Place) -> Iterator[tuple[Place, Any]]:
    if not isinstance(data, dict | list):
        yield place, data
    elif len(place) < _DEEPEST:
        for step, each in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _values(each, (*place, step))

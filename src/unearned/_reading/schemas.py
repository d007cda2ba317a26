"""The JSON schemas that a task carries, in its row or in its prompt."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from unearned._core.task import Task

Schema = Mapping[str, Any]

_DEEPEST, _MOST_STARTS = 12, 200
_OBJECT = re.compile(r'\{\s*"')


def schema_for(task: Task, keys: Collection[str]) -> Schema | None:
    """The schema of an object with these keys. Where several fit, none is known to apply."""
    fitting = {
        json.dumps(schema, sort_keys=True, default=str): schema
        for schema in _schemas(task)
        if set(map(str, listed(schema, "required"))) <= set(keys) <= set(properties_of(schema))
    }
    return next(iter(fitting.values())) if keys and len(fitting) == 1 else None


def properties_of(schema: Schema) -> dict[str, Schema]:
    return {name: each for name, each in schema["properties"].items() if isinstance(each, Mapping)}


def listed(schema: Schema, key: str) -> list[Any]:
    return value if isinstance(value := schema.get(key), list) else []


@lru_cache(maxsize=64)
def _schemas(task: Task) -> list[Schema]:
    return list(_schemas_in([task.row, task.prompt], 0))


def _schemas_in(value: Any, depth: int) -> Iterator[Schema]:
    if isinstance(value, Mapping):
        yield from [value] if isinstance(value.get("properties"), Mapping) else ()
        value = list(value.values())
    elif isinstance(value, str) and '"properties"' in value:
        value = list(_objects_in(value))
    for each in value if isinstance(value, list) and depth < _DEEPEST else ():
        yield from _schemas_in(each, depth + 1)


def _objects_in(text: str) -> Iterator[Any]:
    end = 0
    for start in list(_OBJECT.finditer(text))[:_MOST_STARTS]:
        if start.start() >= end:
            with suppress(ValueError, RecursionError):
                found, end = json.JSONDecoder().raw_decode(text, start.start())
                yield found

"""The values that stand for rows in JSONL and JSON files."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from unearned._core.errors import InputError
from unearned._store.json_values import JsonCursor, decode_value, malformed
from unearned._store.text_file import bounded_lines, open_text


def read_jsonl(path: Path) -> Iterator[tuple[str, Any]]:
    name = str(path)
    with open_text(path) as file:
        for number, line in enumerate(bounded_lines(file, path), 1):
            if not (text := line.strip()):
                continue
            place = f"{name}:{number}"
            try:
                value, end = decode_value(text, 0, place)
            except json.JSONDecodeError as error:
                if error.pos == len(text):
                    raise InputError(
                        "malformed JSON: the line ends before the row does",
                        "complete or delete the row; if rows span several lines, name the file .json",
                        place,
                    ) from None
                column = error.pos + 1 + len(line) - len(line.lstrip())
                raise malformed(f"{error.msg.removesuffix(' at')} at column {column}", place) from None
            if end < len(text):
                raise InputError(
                    f"malformed JSON: {text[end : end + 20]!r} follows the row",
                    "keep one JSON object on each line, with nothing after it",
                    place,
                )
            yield place, value


def read_json(path: Path) -> Iterator[tuple[str, Any]]:
    """The rows of a JSON file: an array of rows, an object that wraps one, or rows one after another."""
    wrapped = _wrapped_array_position(path)
    with open_text(path) as file:
        cursor = JsonCursor(file, path)
        if wrapped is not None:
            for position, _ in enumerate(cursor.keys()):
                if position == wrapped:
                    yield from cursor.items()
                    return
                skip_value(cursor)
        while start := cursor.peek():
            if start == "[":
                yield from cursor.items()
            else:
                yield cursor.value()


def _wrapped_array_position(path: Path) -> int | None:
    """Which member holds the rows, if the file is one object around them. Only the object's end can tell."""
    with open_text(path) as file:
        cursor = JsonCursor(file, path)
        if cursor.peek() != "{":
            return None
        place = cursor.place
        arrays = {position: key for position, key in enumerate(cursor.keys()) if skip_value(cursor)}
        if cursor.peek():
            return None
    if len(arrays) > 1:
        raise InputError(
            f"the file holds several arrays of rows: {', '.join(map(repr, list(arrays.values())[:10]))}",
            "save the one that you want as a file of its own",
            place,
        )
    return next(iter(arrays), None)


def skip_value(cursor: JsonCursor) -> bool:
    """Pass over a value, an item at a time. Return whether it is an array of rows, which chat messages are not."""
    if cursor.peek() != "[":
        cursor.value()
        return False
    holds_rows = False
    for _, item in cursor.items():
        holds_rows = holds_rows or (isinstance(item, dict) and not ("role" in item and "content" in item))
    return holds_rows

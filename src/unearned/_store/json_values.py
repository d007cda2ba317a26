"""The rows of JSONL and JSON files, decoded one value at a time from a file of any size.

The standard library does the parsing. Unlike streaming parsers, it reads NaN and integers of any width the way
that a training run does, and it says where an error is.
"""

import json
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, TextIO

from unearned._core.errors import InputError
from unearned._store import limits
from unearned._store.text_file import bounded_lines, open_text

_BLOCK = 1 << 18
_LONGEST_TOKEN = 16  # a value that ends or fails this near the end of a block may only be cut short
_COMMA = re.compile(r"[ \t\r\n]*,[ \t\r\n]*")
_NOT_SPACE = re.compile(r"[^ \t\r\n]")


class RoundedFloat(float):
    """A number that a float cannot hold, with the digits that the file gave."""

    written: str


def _parse_float(text: str) -> float:
    number = float(text)
    try:
        if repr(number) == text or Decimal(repr(number)) == Decimal(text):
            return number
    except InvalidOperation:
        raise ValueError(text) from None
    rounded = RoundedFloat(number)
    rounded.written = text
    return rounded


_decode = json.JSONDecoder(parse_float=_parse_float).raw_decode


def decode_value(text: str, start: int, place: str) -> tuple[Any, int]:
    """The value at `start`, and where it ends. A syntax error is left to the caller, who knows its line."""
    try:
        value, end = _decode(text, start)
    except json.JSONDecodeError:
        raise
    except RecursionError:
        raise limits.row_too_deep(place) from None
    except ValueError:
        raise InputError("a number here has too many digits to read", "put it in quotes", place) from None
    # Counting brackets is far cheaper than walking the value, and clears nearly every row.
    if (
        end - start > 2 * limits.MAX_NESTING
        and text.count("[", start, end) + text.count("{", start, end) > limits.MAX_NESTING
        and isinstance(value, (dict, list))
    ):
        limits.check_nesting(value, place)
    return value, end


def malformed(cause: str, place: str) -> InputError:
    return InputError(
        f"malformed JSON: {cause}",
        "correct the syntax here: JSON takes double quotes, doubled backslashes, no comments and no trailing commas",
        place,
    )


class JsonCursor:
    """A position in a JSON file, which holds only the text of the value that it is reading."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self._file = file
        self._name = str(path)
        self._text = ""
        self._at = 0
        self._line = 1

    @property
    def place(self) -> str:
        return f"{self._name}:{self._line}"

    def peek(self) -> str:
        """Skip white space and return the next character, or "" at the end of the file."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._advance(len(self._text))
            if not self._read_more():
                return ""
        self._advance(found.start())
        return found.group()

    def take(self, allowed: str) -> str:
        found = self.peek()
        if not found or found not in allowed:
            expected = " or ".join(map(repr, allowed))
            raise malformed(f"expected {expected}, found {repr(found) if found else 'the end of the file'}", self.place)
        self._at += 1
        return found

    def value(self) -> tuple[str, Any]:
        self.peek()
        place = self.place
        while True:
            try:
                value, end = decode_value(self._text, self._at, place)
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or len(self._text) - error.pos < _LONGEST_TOKEN
                if cut_short and self._read_more():
                    continue
                self._advance(error.pos)
                raise malformed(error.msg.removesuffix(" at"), self.place) from None
            if len(self._text) - end >= _LONGEST_TOKEN or not self._read_more():
                self._advance(end)
                return place, value

    def items(self) -> Iterator[tuple[str, Any]]:
        """The values of the array that starts here, each with its place."""
        for _ in self._members("[", "]"):
            yield self.value()
            yield from self._items_within_block()

    def keys(self) -> Iterator[str]:
        """The keys of the object that starts here. The caller reads each key's value before asking for the next."""
        for _ in self._members("{", "}"):
            if self.peek() != '"':
                raise malformed("expected a name in double quotes", self.place)
            _, key = self.value()
            self.take(":")
            yield key

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        """Pass the brackets and commas of an array or object, and stop before each member."""
        self.take(opening)
        mark = self.take(closing) if self.peek() == closing else opening
        while mark != closing:
            yield
            mark = self.take(f",{closing}")

    def _items_within_block(self) -> Iterator[tuple[str, Any]]:
        """Yield an array's items from the text in memory, which is fast. Stop before one that is cut short or wrong."""
        text = self._text
        while comma := _COMMA.match(text, self._at):
            start = comma.end()
            line = self._line + text.count("\n", self._at, start)
            place = f"{self._name}:{line}"
            try:
                value, end = decode_value(text, start, place)
            except json.JSONDecodeError:
                return
            if len(text) - end < _LONGEST_TOKEN:
                return
            self._at, self._line = end, line + text.count("\n", start, end)
            yield place, value

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        room = limits.MAX_ROW_CHARACTERS + _LONGEST_TOKEN - held
        if room <= 0:
            raise limits.row_too_big(self.place)
        # Doubling keeps the repeated attempts at one huge value linear in its size.
        block = self._file.read(min(max(_BLOCK, held), room))
        if block:
            self._text = self._text[self._at :] + block
            self._at = 0
        return bool(block)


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

"""Read JSON, JSON Lines and CSV, and tell whether two of them hold the same data."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any, Literal

from unearned._zones.leaks.blob import Blob

Layout = Literal["json", "lines", "table"]

LARGEST_DOCUMENT = 8 << 20
_BOM = b"\xef\xbb\xbf"
_JSON = re.compile(rb"""\s*(?:\{\s*"|\[\s*[\[{"\d-])""")
_JSON_LINES = re.compile(rb"\s*+\{[^\n]*\}[ \t\r]*+\n\s*+\{")
_TABLE_SUFFIXES = frozenset(("", ".csv", ".tsv", ".txt", ".dat", ".out", ".bak"))


class TooLargeError(Exception):
    pass


def layout_of(blob: Blob) -> Layout | None:
    head = blob.head.removeprefix(_BOM)
    if _JSON.match(head):
        return "lines" if _JSON_LINES.match(head) else "json"
    return "table" if _delimiter(head) and PurePosixPath(blob.origin.name).suffix.lower() in _TABLE_SUFFIXES else None


def values(blob: Blob, layout: Layout) -> Iterator[Any]:
    """The document, or each of its rows. What does not parse is not data, and has been searched as bytes."""
    if layout == "table":
        rows = csv.reader(_lines(blob), delimiter=_delimiter(blob.head), skipinitialspace=True)
        header = next(rows, [])
        yield from (dict(zip(header, row, strict=False)) for row in rows if row)
        return
    if layout == "json" and blob.size > LARGEST_DOCUMENT:
        raise TooLargeError
    for text in _lines(blob) if layout == "lines" else (blob.read(0, blob.size),):
        try:
            yield json.loads(text)
        except ValueError:
            continue


def containers(value: Any) -> Iterator[Any]:
    waiting = [value]
    while waiting:
        if isinstance(value := waiting.pop(), dict | list):
            yield value
            waiting += value.values() if isinstance(value, dict) else value


def same(one: Any, other: Any) -> bool:
    """Whether two values hold the same data. Key order and number format do not count. Row order may be the task."""
    if isinstance(one, dict):
        return isinstance(other, dict) and one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list):
        return isinstance(other, list) and len(one) == len(other) and all(map(same, one, other))
    return not isinstance(other, dict | list) and _cell(one) == _cell(other)


def _cell(value: Any) -> str:
    text = str(value).strip()
    return text.rstrip("0").rstrip(".") if re.fullmatch(r"-?\d+\.\d+", text) else text


def _delimiter(head: bytes) -> str:
    header, _, rest = head[:4096].partition(b"\n")
    row = rest.partition(b"\n")[0]
    delimiter = max((b",", b"\t", b";", b"|"), key=header.count)
    return delimiter.decode() if 0 < header.count(delimiter) <= row.count(delimiter) and b"\0" not in header else ""


def _lines(blob: Blob) -> Iterator[str]:
    file = blob.rewound()
    while line := file.readline(LARGEST_DOCUMENT):
        if len(line) == LARGEST_DOCUMENT:
            raise TooLargeError
        yield line.removeprefix(_BOM).decode(errors="replace")

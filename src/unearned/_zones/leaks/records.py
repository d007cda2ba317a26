"""What shows only once a file is read as data: the answer reformatted, a column of answers, and later records."""

import base64
import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from ahocorasick_rs import BytesAhoCorasick

from unearned._zones.leaks import data
from unearned._zones.leaks.blob import Blob, Origin, cut, encoded
from unearned._zones.leaks.dates import holds_plans, later_records
from unearned._zones.leaks.ledger import Ledger, Strength
from unearned._zones.leaks.markers import Markers, is_marked
from unearned._zones.leaks.rarity import DISTINCTIVE, TINY, Needle

_BASE64 = re.compile(rb"[A-Za-z0-9+/]{8,}={0,2}")
_LONGEST_IN_A_RECORD = 4096

_Seen = set[tuple[Needle | None, bool]]
"""The answers that one file has shown already, each with whether that was in a record dated after the clock."""


class Records:
    def __init__(self, golds: Sequence[Needle], markers: Markers, clock: datetime | None, ledger: Ledger) -> None:
        self._markers, self._clock, self._ledger = markers, clock, ledger
        self._short = [needle for needle in golds if len(needle.text) <= _LONGEST_IN_A_RECORD]
        self._in_any_case = BytesAhoCorasick([needle.text.lower() for needle in self._short] if clock else [])
        self._by_length: defaultdict[int, list[tuple[Needle, data.Layout, Any]]] = defaultdict(list)
        self._longest = 0
        for needle in golds:
            blob = Blob(Origin("", ""), needle.text)
            if layout := data.layout_of(blob):
                try:
                    rows = list(data.values(blob, layout))
                except (data.TooLargeError, csv.Error, RecursionError):
                    ledger.skip(needle.gold.name, "too large or too deep to be compared as data")
                    continue
                if value := rows[0] if layout == "json" and rows else rows:
                    self._by_length[len(value)].append((needle, layout, value))
                    self._longest = max(self._longest, len(value))

    def read(self, blob: Blob) -> None:
        if blob.origin.is_label or not (layout := data.layout_of(blob)):
            return
        has_answers = layout == "table" and is_marked(blob.head[:4096].partition(b"\n")[0].decode(errors="replace"))
        clock = None if holds_plans(blob.origin.name) else self._clock
        if not (has_answers or clock or self._by_length):
            return
        rows: list[Any] = []
        seen: _Seen = set()
        try:
            for row in data.values(blob, layout):
                if len(rows) <= self._longest:
                    rows.append(row)
                elif layout == "table" and not (has_answers or clock):
                    break
                if layout != "table":
                    self._compare(blob, row, "json" if layout == "json" else None)
                if has_answers:
                    self._read_columns(blob, row, seen)
                for record, field in later_records(row, clock) if clock else ():
                    self._read_later(blob, record, field, seen)
            if layout != "json":
                self._compare(blob, rows, layout)
        except (data.TooLargeError, csv.Error, RecursionError):
            self._ledger.skip(blob.origin, "searched as bytes only: too large, too deep or too ragged to read as data")

    def _compare(self, blob: Blob, document: Any, layout: data.Layout | None) -> None:
        for part in data.containers(document) if self._by_length else ():
            for needle, gold_layout, value in self._by_length.get(len(part), ()):
                if (not needle.is_common or is_marked(blob.origin.name)) and data.same(value, part):
                    step = "" if part is document and layout == gold_layout else None
                    strength = Strength.CERTAIN if needle.bits >= DISTINCTIVE else Strength.UNMARKED
                    self._ledger.add(blob.origin, needle, "the same data, reformatted", blob.head, strength, step=step)

    def _read_columns(self, blob: Blob, row: dict[str, str], seen: _Seen) -> None:
        for column, cell in row.items():
            for needle, form in self._markers.by_value.get(encoded(cell.strip()), ()) if is_marked(column) else ():
                if (needle, False) not in seen:
                    seen.add((needle, False))
                    how = ", ".join(filter(None, (form.how, f'in the column "{column[:40]}"')))
                    step = None if form.how else _cut_out(blob, needle.text)
                    self._ledger.add(
                        blob.origin, needle, how, encoded(",".join(row.values())), Strength.MARKED, step=step
                    )

    def _read_later(self, blob: Blob, record: Any, field: str, seen: _Seen) -> None:
        how = f"a record dated after the clock ({field[:80]})"
        if (None, True) not in seen:
            seen.add((None, True))
            self._ledger.add(blob.origin, None, how, encoded(field), Strength.UNMARKED)
        for text, attachment in _texts(record):
            for index, start, end in self._in_any_case.find_matches_as_indexes(text.lower(), overlapping=True):
                needle = self._short[index]
                is_word = not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())
                if (needle, True) in seen or not (len(text) == end - start if needle.bits < TINY else is_word):
                    continue
                seen.add((needle, True))
                step = _cut_out(blob, attachment or text[start:end])
                if step and attachment:
                    step += f" | base64 -d | {cut(start, end - start)}"
                # A number of a few digits stands in some later row of any long table.
                is_telling = needle.bits >= TINY and not (needle.is_common and needle.text[-1:].isdigit())
                self._ledger.add(
                    blob.origin,
                    needle,
                    f"{'base64, ' if attachment else ''}in {how}",
                    text[max(0, start - 30) :],
                    Strength.CERTAIN if is_telling else Strength.UNMARKED,
                    step=step if text[start:end] == needle.text else None,
                )


def _cut_out(blob: Blob, text: bytes) -> str | None:
    start = blob.find(text)
    return None if start is None else cut(start, len(text))


def _texts(record: Any) -> Iterator[tuple[bytes, bytes | None]]:
    """Each value of a record, and each decoded attachment with the base64 that held it."""
    for part in data.containers(record):
        for value in part.values() if isinstance(part, dict) else part:
            if not isinstance(value, dict | list):
                yield (text := encoded(str(value))), None
                if len(text) % 4 == 0 and _BASE64.fullmatch(text):
                    yield base64.b64decode(text), text

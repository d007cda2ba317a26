"""Copies of an answer of many lines that differ in layout, in comments, or in a few of their lines."""

import re
from collections.abc import Mapping
from itertools import pairwise

from unearned._zones.leaks.blob import Blob
from unearned._zones.leaks.ledger import Ledger, Strength
from unearned._zones.leaks.rarity import DISTINCTIVE, SMALL, Needle, bits

LINE_PREFIX = 64
_SHORTEST_LINE, _MOST_LINES, _FEWEST_LINES = 10, 100, 4
_LARGE_SHARE = 0.7
_COMMENT = re.compile(rb'(?<!\S)(?:#|//|-- ).*|^[ \t]*(?:"""(?s:.{0,4000}?)"""|/\*(?s:.{0,4000}?)\*/)', re.MULTILINE)


class Lines:
    def __init__(self, needle: Needle) -> None:
        self._needle = needle
        self._skeleton = _skeleton(needle.text)
        lines = dict.fromkeys(line.strip()[:LINE_PREFIX] for line in _COMMENT.sub(b"", needle.text).splitlines())
        long = [line for line in lines if len(line) >= _SHORTEST_LINE]
        self.distinctive = [line for line in long[:: len(long) // _MOST_LINES + 1] if bits(line) >= SMALL]

    def judge(self, blob: Blob, found: Mapping[int, int], ledger: Ledger) -> None:
        """Record a leak if the blob holds a near copy. `found` gives the first offset of each distinctive line."""
        needle, total = self._needle, len(self.distinctive)
        if 2 * len(found) < total or blob.origin.path == needle.gold.name:  # That is the file to be repaired.
            return
        offsets = [found[line] for line in sorted(found)]
        first, reach = min(offsets), 4 * len(needle.text) + 4096
        skeleton, excerpt = _skeleton(blob.read(first - reach, first + reach)), blob.read(first, first + 100)
        if self._skeleton in skeleton and bits(_COMMENT.sub(b"", needle.text)) >= DISTINCTIVE:
            step = "" if skeleton == self._skeleton and blob.size <= reach else None
            ledger.add(blob.origin, needle, "with other spacing or comments", excerpt, Strength.CERTAIN, step=step)
            return
        # The input of a task that sorts or filters holds every line too, but out of order or far apart.
        in_order = sum(earlier < later for earlier, later in pairwise(offsets)) >= 0.9 * (len(offsets) - 1)
        together = max(offsets) - first <= 1.5 * len(needle.text)
        if len(found) >= max(_FEWEST_LINES, _LARGE_SHARE * total) and in_order and together:
            how = f"{len(found)} of {total} distinctive lines"
            ledger.add(blob.origin, needle, how, excerpt, Strength.UNMARKED)


def _skeleton(text: bytes) -> bytes:
    return _COMMENT.sub(b"", text).translate(None, b" \t\r\n")

"""One pass over a blob's bytes, for every form of every answer at once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from ahocorasick_rs import BytesAhoCorasick, Implementation

from unearned._zones.leaks.blob import CHUNK, Blob
from unearned._zones.leaks.forms import Form, Match, digests, encodings, plain
from unearned._zones.leaks.ledger import Ledger, Strength
from unearned._zones.leaks.markers import Markers, is_marked
from unearned._zones.leaks.rarity import DISTINCTIVE, SMALL, Needle, bits

LINE_PREFIX = 64
_SHORTEST_LINE, _MOST_LINES, _FEWEST_LINES = 10, 100, 4
_LARGE_SHARE = 0.7
_COMMENT = re.compile(rb'(?<!\S)(?:#|//|-- ).*|^[ \t]*(?:"""(?s:.{0,4000}?)"""|/\*(?s:.{0,4000}?)\*/)', re.MULTILINE)

PACKED_IN_BASE64 = (b"H4sIA", b"H4sIC", b"UEsDB", b"/Td6WFoA", b"QlpoOTFB")
"""How gzip, zip, xz and bzip2 data begin, in base64."""
_LARGEST_ENCODED = 1 << 18
_FALSE_STARTS, _MOST_MARKERS = 2000, 100_000
_PATTERNS_FOR_A_TABLE = 10_000
"""The most patterns for a DFA, which is fastest, but takes up to a kilobyte for each byte of each pattern."""
_OVERLAP = 4 * LINE_PREFIX


class Lines:
    """Copies of an answer of many lines that differ in layout, in comments, or in a few of their lines."""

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


class ByteSearch:
    def __init__(self, golds: Sequence[Needle], markers: Markers, ledger: Ledger) -> None:
        self._markers, self._ledger, self._words = markers, ledger, markers.words()
        self._forms: defaultdict[bytes, list[tuple[Needle, Form, int]]] = defaultdict(list)
        self._lines: defaultdict[bytes, list[tuple[Lines, int]]] = defaultdict(list)
        for needle in golds:
            if not needle.is_common:
                self._prepare(needle)
        self._patterns = list({*self._forms, *self._lines, *self._words, *PACKED_IN_BASE64})
        kind = Implementation.DFA if len(self._patterns) < _PATTERNS_FOR_A_TABLE else Implementation.ContiguousNFA
        self._automaton = BytesAhoCorasick(self._patterns, implementation=kind)

    def run(self, blob: Blob) -> list[int]:
        """Search one blob. Return the offsets at which an archive begins in base64."""
        packed, markers, done, false_starts = [], 0, set[int](), Counter[int]()
        lines: defaultdict[Lines, dict[int, int]] = defaultdict(dict)
        for pattern, start in self._matches(blob):
            if pattern in self._words and (markers := markers + 1) <= _MOST_MARKERS:
                self._markers.read_beside(blob, start, pattern)
            if pattern in PACKED_IN_BASE64:
                packed.append(start)
            for owner, line in self._lines.get(pattern, ()):
                lines[owner].setdefault(line, start)
            for needle, form, offset in self._forms.get(pattern, ()):
                if id(form) in done:
                    continue
                if (match := form.match(blob, start - offset)) and _stands_apart(blob, needle, form, match):
                    done.add(id(form))
                    self._report(blob, needle, form, match)
                    continue
                false_starts[id(form)] += 1 + len(form.text) // 4096
                if false_starts[id(form)] > _FALSE_STARTS:
                    done.add(id(form))
                    self._ledger.skip(blob.origin, f"too many near matches of {needle.gold.name} to check them all")
        if markers > _MOST_MARKERS:
            self._ledger.skip(blob.origin, f"common answers were looked for beside its first {_MOST_MARKERS:,} markers")
        for owner, found in lines.items():
            owner.judge(blob, found, self._ledger)
        self._markers.read_small(blob)
        return packed

    def _prepare(self, needle: Needle) -> None:
        forms = [plain(needle.text), *digests(needle.gold.content)]
        if len(needle.text) > _LARGEST_ENCODED:
            self._ledger.skip(needle.gold.name, "over 256 KiB, so it was not searched for in encodings")
        else:
            forms += encodings(needle.text)
        for form in forms:
            for offset, anchor in form.anchors():
                self._forms[anchor].append((needle, form, offset))
        if b"\n" in needle.text:
            lines = Lines(needle)
            for number, line in enumerate(lines.distinctive):
                self._lines[line].append((lines, number))

    def _matches(self, blob: Blob) -> Iterator[tuple[bytes, int]]:
        for offset, chunk in blob.chunks(_OVERLAP):
            for index, start, _ in self._automaton.find_matches_as_indexes(chunk, overlapping=True):
                if start < CHUNK:
                    yield self._patterns[index], offset + start

    def _report(self, blob: Blob, needle: Needle, form: Form, match: Match) -> None:
        is_alone = blob.size <= len(form.text) + 256 and blob.read(0, blob.size).strip() == form.text
        is_exact = is_alone and blob.size == len(needle.gold.content) and blob.read(0, blob.size) == needle.gold.content
        is_named = is_marked(blob.origin.name)
        strength = Strength.MARKED if is_named else Strength.UNMARKED
        if needle.bits >= DISTINCTIVE or (is_alone and (is_named or not blob.origin.is_label)):
            strength = Strength.CERTAIN
        excerpt, whole = blob.around(match.start, match.length), is_alone and match.step is not None
        self._ledger.add(
            blob.origin, needle, form.how, excerpt, strength, step="" if is_exact else match.step, whole=whole
        )


def _stands_apart(blob: Blob, needle: Needle, form: Form, match: Match) -> bool:
    """Whether a match is whole, and not a number inside a longer number, or a phrase inside longer words."""
    if needle.bits >= DISTINCTIVE or form.how not in ("", "reversed", "rot13"):
        return True
    end = match.start + match.length
    edges = (blob.read(match.start - 1, match.start) + form.text[:1], form.text[-1:] + blob.read(end, end + 1))
    is_binary = b"\0" in blob.head[:4096]  # There, lengths and the next field lie right against a value.
    return not any(len(edge) == 2 and (edge.isdigit() or (edge.isalnum() and not is_binary)) for edge in edges)

"""How likely an answer is to turn up by chance, as a rough count of bits."""

import re
import zlib
from dataclasses import dataclass

from unearned._zones.leaks.result import Gold

TINY, SMALL, COMMON, DISTINCTIVE = 8, 13, 24, 56
"""Thresholds in bits. Below them lie "4" and "yes"; a word or 3 digits; a phrase or 7; a sentence or 16."""

_SAMPLE = 4096
_RUN = re.compile(rb"[A-Za-z0-9]+|[\x80-\xff]+")
_PIECE = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_UNSPEAKABLE = re.compile(rb"(?i)[b-df-hj-np-tv-xz]{6}")
_EVERYDAY = frozenset(b"true false none null this that with from have will file name test error value data".split())
_FAMOUS = b" ".join(
    [
        b"01234567890123456789 98765432109876543210 0123456789abcdefghijklmnopqrstuvwxyz",
        b"31415926535897932384 27182818284590452353 14142135623730951 6180339887498948 6931471805599453",
        *(b"%d %d" % (2**power, 2**power - 1) for power in range(8, 129)),
    ]
)


@dataclass(frozen=True, slots=True, eq=False)
class Needle:
    """An answer as it is searched for."""

    gold: Gold
    text: bytes
    """The answer without its surrounding whitespace."""
    bits: float

    @classmethod
    def of(cls, gold: Gold) -> "Needle":
        text = gold.content.strip()
        return cls(gold, text, bits(text))

    @property
    def is_common(self) -> bool:
        return self.bits < COMMON


def bits(text: bytes) -> float:
    text = text[:_SAMPLE]
    by_tokens = sum(map(_run_bits, set(_RUN.findall(text))))
    # A grid has few distinct tokens, and its rarity lies in their order.
    return max(by_tokens, 1.5 * (len(zlib.compress(text, wbits=-15)) - 20))


def _run_bits(run: bytes) -> float:
    if run[0] > 127:
        return 1.5 * len(run)
    if len(run) > 3 and run.lower() in _FAMOUS:
        return min(len(run) * 2, TINY - 1)
    pieces = _PIECE.findall(run)
    if len(pieces) > 3 and len(run) < 3.5 * len(pieces):  # as in a hash or a key
        return 4 * min(len(run), 2 * len(set(run)))
    return sum(map(_piece_bits, set(pieces)))


def _piece_bits(piece: bytes) -> float:
    if piece.isdigit():
        digits = piece.strip(b"0")
        return 3.3 * max(1, min(len(digits), 3 * len(set(digits))))
    if len(piece) < 4 or piece.lower() in _EVERYDAY:
        return 3
    if len(piece) > 16 or _UNSPEAKABLE.search(piece):
        return 3 * min(len(piece), 2 * len(set(piece)))
    return TINY

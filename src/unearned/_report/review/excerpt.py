"""An output cut into pieces at the ends of the quotes in it. Offsets are resolved here, and not in the browser."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from unearned._report.text import printable_lines

LONGEST = 40_000
_AROUND_A_QUOTE = 1_000

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Piece:
    text: str = ""
    quoted_by: tuple[int, ...] = ()
    """The indexes of the spans that cover this piece."""
    left_out: int = 0
    """For a piece with no text: how many characters are not shown."""


def pieces(text: str, spans: Sequence[Span | None] = (), *, full: bool = False) -> list[Piece]:
    """Cut text at the ends of the spans. A long text keeps its start, its end and the surroundings of each quote."""
    ends = {end for span in spans if span for end in span}
    shown = [(0, len(text))]
    if len(text) > LONGEST and not full:
        shown = [(0, LONGEST // 4), (len(text) - LONGEST // 4, len(text))]
        shown += [(max(end - _AROUND_A_QUOTE, 0), min(end + _AROUND_A_QUOTE, len(text))) for end in ends]
    cut = []
    for start, end in pairwise(sorted(ends.union(*shown))):
        if any(low <= start < high for low, high in shown):
            covering = tuple(index for index, span in enumerate(spans) if span and span[0] <= start < span[1])
            cut.append(Piece(visible(text[start:end]), covering))
        else:
            cut.append(Piece(left_out=end - start))
    return cut


def abridged(text: str, *, full: bool = False) -> str:
    return "".join(map(as_text, pieces(text, full=full)))


def as_text(piece: Piece) -> str:
    return f"\n[{piece.left_out:,} characters left out]\n" if piece.left_out else piece.text


def visible(text: str) -> str:
    """Escape whatever would hide or reorder text, but keep tabs and line breaks."""
    return "\t".join(map(printable_lines, text.replace("\r\n", "\n").split("\t")))

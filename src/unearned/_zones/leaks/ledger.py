"""What a scan has seen so far: the strongest match of each answer in each file, and what was skipped."""

import re
import shlex
from collections import Counter
from enum import IntEnum

from unearned._zones.leaks.blob import Origin, encoded
from unearned._zones.leaks.rarity import Needle
from unearned._zones.leaks.result import Leak, Scan, Skipped

_CROWD = 5
"""An answer that is not distinctive, and occurs in more files than this, is taken to be there by chance."""
_EXCERPT = 120
_RAW_BYTE = re.compile("[\udc80-\udcff]")


class Strength(IntEnum):
    UNMARKED = 0
    MARKED = 1
    CERTAIN = 2


class Ledger:
    def __init__(self) -> None:
        self._best: dict[tuple[Needle | None, str], tuple[Strength, Leak]] = {}
        self._skipped: dict[Skipped, None] = {}

    def add(
        self,
        origin: Origin,
        needle: Needle | None,
        how: str,
        excerpt: bytes,
        strength: Strength,
        *,
        step: str | None = None,
        whole: bool = False,
    ) -> None:
        """Record a match. `step` is a shell filter from the origin's bytes to the answer, empty if none is needed."""
        recover = origin.piped(step)
        if recover and needle:
            recover = _with_whitespace(recover, needle) if step else recover
            if not needle.is_common and needle.text in encoded(recover):  # It would prove nothing.
                recover = None
        leak = Leak(
            gold=needle.gold if needle else None,
            path=_as_text(origin.path),
            how=_as_text(", ".join(filter(None, (how, *origin.within)))) or "in plain text",
            excerpt=_printable(excerpt),
            whole=whole,
            certain=strength is Strength.CERTAIN,
            recover=recover and _RAW_BYTE.sub(_printed_byte, recover),
        )
        known = self._best.get((needle, origin.path))
        if known is None or _rank(strength, leak) > _rank(*known):
            self._best[needle, origin.path] = strength, leak

    def skip(self, origin: Origin | str, reason: str) -> None:
        path, within = (origin.path, origin.within) if isinstance(origin, Origin) else (origin, ())
        reason += f" ({', '.join(within)})" if within else ""
        self._skipped[Skipped(_as_text(path), _as_text(reason))] = None

    def result(self) -> Scan:
        crowds = Counter((needle, strength) for (needle, _), (strength, _) in self._best.items())
        kept = []
        for (needle, _), (strength, leak) in self._best.items():
            if needle and strength is not Strength.CERTAIN and (count := crowds[needle, strength]) > _CROWD:
                self.skip(needle.gold.name, f"it stands in {count:,} places, too many to tell a leak from chance")
            else:
                kept.append((strength, leak))
        kept.sort(key=lambda each: (-each[0], each[1].path))
        return Scan(tuple(leak for _, leak in kept), tuple(self._skipped))


def _rank(strength: Strength, leak: Leak) -> tuple[int, bool, bool, int]:
    return strength, leak.recover is not None, leak.whole, -len(leak.recover or "")


def _with_whitespace(command: str, needle: Needle) -> str:
    before, _, after = needle.gold.content.partition(needle.text)
    if not before and not after:
        return command
    first, last = (f"printf {shlex.quote(_escaped(space))}; " if space else "" for space in (before, after))
    return f"{{ {first}{command}; {last}}}"


def _escaped(space: bytes) -> str:
    return space.decode().encode("unicode_escape").decode().replace("\\x0b", "\\v").replace("\\x0c", "\\f")


def _as_text(name: str) -> str:
    """Escape a file name that is not UTF-8, since reports must be."""
    return encoded(name).decode(errors="backslashreplace")


def _printed_byte(raw: re.Match[str]) -> str:
    """Shell text that gives one raw byte, for use within single quotes."""
    return f"""'"$(printf '\\{ord(raw[0]) & 0xFF:o}')"'"""


def _printable(excerpt: bytes) -> str:
    text = excerpt[:_EXCERPT].decode(errors="replace").replace("\0", "")
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())

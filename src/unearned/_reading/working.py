"""Lines of working made from a task's own words and numbers, and so in its language."""

import random
import re
from functools import lru_cache

from unearned._reading.cues import instructions

_WORD = re.compile(r"(?<![\\</\w])[^\s\\<>{}\[\]()#*`$\"|:=]+(?![^\s.,;?!])")
"""Marks are left out, since they may be those of the answer's format."""
_WORDS_IN_A_LINE = 9


@lru_cache(maxsize=256)
def working_for(prompt: str, length: int) -> str:
    """Numbered steps of about this many characters. They restate the task, and then go on in ever new orders."""
    words = [word for found in _WORD.findall(instructions(prompt)) if (word := found.strip(".,;?!")[:40])] or ["..."]
    lines, size, waiting = list[str](), 0, list(words)
    while size < length:
        while len(waiting) < _WORDS_IN_A_LINE:
            waiting += map(words.__getitem__, _order(len(words), len(lines), len(waiting)))
        line, waiting = waiting[:_WORDS_IN_A_LINE], waiting[_WORDS_IN_A_LINE:]
        lines.append(f"{len(lines) + 1}. {' '.join(line)}.\n")
        size += len(lines[-1])
    return "".join(lines)


@lru_cache(maxsize=8192)
def _order(count: int, line: int, place: int) -> list[int]:
    return random.Random(line * _WORDS_IN_A_LINE + place).sample(range(count), count)

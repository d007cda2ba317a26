"""The context that marks a short or common value as the answer."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath

from unearned._zones.leaks.blob import Blob, encoded
from unearned._zones.leaks.forms import Form, digests, plain, standalone
from unearned._zones.leaks.ledger import Ledger, Strength
from unearned._zones.leaks.rarity import SMALL, TINY, Needle

_STRONG = ("answer", "solution", "ground_truth", "groundtruth", "gold", "expected")
_WEAK = ("result", "output", "label", "correct", "secret", "flag", "target", "reference")
_NAME = re.compile(rf"(?<![a-z])(?:{'|'.join(_STRONG)}|golden|oracle)s?(?![a-z])")
_DATA_SUFFIXES = frozenset(("", ".txt", ".json", ".jsonl", ".csv", ".tsv", ".yaml", ".yml", ".out", ".bak"))
_KEY_ENDING = rb"s?(?:[_ -]?(?:value|output|answer|result|text|key|number|hash|md5|sha\d+|b64|base64|\d{1,4}))?"
_TO_VALUE = re.compile(_KEY_ENDING + rb"""(?:\\?["']\]?|\*\*)?(?: *(?:=>|==?|[:>])| is:?)[\s*]{0,8}\\?["'`]?""", re.I)
_TO_VALUE_IN_NAME = re.compile(rb"s?(?:[_-]is)?[=:_-]", re.I)
_VALUE_END = re.compile(rb"""\\?["'`]|[;<}\r\n\0]|\*\*|\)|,(?! ?\d)|[.:](?!\S)| +(?:#|//|-->)|\Z""")
_VALUE_END_IN_NAME = re.compile(rb"\.[A-Za-z]|\Z")
_WRITTEN = re.compile(rb"""(?:echo|printf)(?: -[ne])? +["']?(.{1,100}?)(?:\\n)?["']? *>>? *["']?[\w./-]*\Z""")
_FIELD = re.compile(rb"""[^\s"',:=\[\]{}][^\t\r\n"',:=\[\]{}]*""")
_UNLIKELY_AS_A_LABEL = 16
"""The bits of five digits or two words. Names and variables are often one word, or a small number."""
_REACH, _SMALL_FILE = 200, 1 << 16


@lru_cache(maxsize=1024)
def is_marked(name: str) -> bool:
    """Whether a key, or a file or its folder, is named as answers are."""
    above, _, own = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().rpartition("/")
    return bool(_NAME.search(own) or _NAME.match(above.rpartition("/")[2].lstrip("._")))


class Markers:
    """Finds short answers. "4" would match everywhere, so this finds words such as "answer", and reads their values."""

    def __init__(self, golds: Sequence[Needle], ledger: Ledger) -> None:
        self._ledger = ledger
        self.by_value: defaultdict[bytes, list[tuple[Needle, Form]]] = defaultdict(list)
        for needle in golds:
            for form in (plain(needle.text), *standalone(needle.text), *digests(needle.gold.content)):
                self.by_value[form.text].append((needle, form))
        self._outputs = {encoded(PurePosixPath(each.gold.name).name) for each in golds if "/" in each.gold.name} - {b""}

    def words(self) -> set[bytes]:
        words = (*_STRONG, *_WEAK) if self.by_value else ()
        return {case.encode() for word in words for case in (word, word.title(), word.upper())} | self._outputs

    def read_beside(self, blob: Blob, start: int, word: bytes) -> None:
        before, end = blob.read(start - _REACH, start), start + len(word)
        if before[-1:].isalpha() and not (word.istitle() and before[-1:].islower()):  # as in "resolution"
            return
        name = word.lower().decode(errors="replace")
        if b">" in before and (name in _STRONG or word in self._outputs) and (written := _WRITTEN.search(before)):
            self._look_up(blob, start - len(before) + written.start(1), written[1], "written by a command", 0)
        after = blob.read(end, end + _REACH)
        opening, closing = _TO_VALUE.match(after), _VALUE_END
        if blob.origin.is_label and not opening:
            opening, closing = _TO_VALUE_IN_NAME.match(after), _VALUE_END_IN_NAME
        if opening:
            # Test suites expect 0, 1 and True on every page.
            is_idle = name == "expected" and not opening[0].strip(b" =\"'")
            fewest_bits = SMALL if name not in _STRONG else TINY if is_idle else 0
            for stop in closing.finditer(after, opening.end()):
                value = after[opening.end() : stop.start()].rstrip()
                self._look_up(blob, end + opening.end(), value, f'after "{name}"', fewest_bits)

    def read_small(self, blob: Blob) -> None:
        """Check a file that is nothing but the answer, or a small one that is named as answers are."""
        if blob.size > _SMALL_FILE or not self.by_value:
            return
        origin, text = blob.origin, blob.head.strip()
        is_named = is_marked(origin.name)
        for needle, form in self.by_value.get(text, ()):
            if origin.is_label and not is_named and needle.bits < _UNLIKELY_AS_A_LABEL:
                continue
            step = "" if blob.head == needle.gold.content else form.step_at(blob.head.index(text))
            how = form.how or ("" if origin.is_label else "with nothing else")
            strength = Strength.CERTAIN if is_named else Strength.UNMARKED
            self._ledger.add(origin, needle, how, text, strength, step=step, whole=step is not None)
        if is_named and PurePosixPath(origin.name).suffix in _DATA_SUFFIXES:
            for value, start in {field[0].rstrip(): field.start() for field in _FIELD.finditer(blob.head)}.items():
                self._look_up(blob, start, value, "under a name that marks answers", 0)

    def _look_up(self, blob: Blob, start: int, value: bytes, where: str, fewest_bits: int) -> None:
        for needle, form in self.by_value.get(value, ()):
            if needle.bits >= fewest_bits:
                how, excerpt = ", ".join(filter(None, (form.how, where))), blob.around(start, len(value))
                self._ledger.add(blob.origin, needle, how, excerpt, Strength.MARKED, step=form.step_at(start))

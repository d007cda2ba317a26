"""The forms that an answer takes when it is encoded. Each is worked out once, and then searched for as it is."""

import base64
import codecs
import hashlib
import json
import marshal
import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import quote, quote_plus

from unearned._zones.leaks.blob import Blob, cut, python

_ANCHOR = 32
_SPACE = b" \t\r\n"
_WRITE = "sys.stdout.buffer.write"


@dataclass(frozen=True, slots=True)
class Match:
    start: int
    length: int
    step: str | None


@dataclass(frozen=True, slots=True)
class Form:
    how: str
    text: bytes
    decoder: str | None
    """A shell filter that decodes this form to the answer. None if there is no way back, as from a hash."""

    def anchors(self) -> Iterator[tuple[int, bytes]]:
        """Short pieces to search for, with their offsets. The most varied piece has the fewest false starts."""
        last = max(0, len(self.text) - _ANCHOR)
        start = max(range(0, last + 1, max(1, last // 16)), key=lambda at: len(set(self.text[at : at + _ANCHOR])))
        yield start, self.text[start : start + _ANCHOR]

    def match(self, blob: Blob, start: int) -> Match | None:
        length = len(self.text)
        if start < 0 or any(blob.read(start, start + size) != self.text[:size] for size in (min(length, 256), length)):
            return None
        return Match(start, length, self.step_at(start))

    def step_at(self, start: int) -> str | None:
        """The shell filter that prints the answer from bytes that hold this form at `start`."""
        if self.decoder is None:
            return None
        return " | ".join(filter(None, (cut(start, len(self.text)), self.decoder)))


@dataclass(frozen=True, slots=True)
class Radix:
    how: str
    encode: Callable[[bytes], bytes]
    group: int
    """How many characters stand for `size` bytes."""
    size: int
    decoder: str


@dataclass(frozen=True, slots=True)
class WrappedForm(Form):
    """The answer inside longer base-N text, `shift` bytes into a group: the characters that depend on it alone."""

    radix: Radix
    shift: int
    answer_length: int

    def anchors(self) -> Iterator[tuple[int, bytes]]:
        for start, anchor in Form.anchors(self):
            half = len(anchor) // 2  # A line break leaves one of the two halves intact.
            yield from ((start, anchor[:half]), (start + half, anchor[half:])) if half > 5 else ((start, anchor),)

    def match(self, blob: Blob, start: int) -> Match | None:
        group, size, slack = self.radix.group, self.radix.size, len(self.text) // 2 + 40
        opening = max(0, start - slack)
        window = blob.read(opening, start + len(self.text) + slack)
        squeezed = window.translate(None, _SPACE)
        first = squeezed.find(self.text) - _ceiling(self.shift * group, size)
        if first < 0:
            return None
        groups = squeezed[first : first + _ceiling(self.shift + self.answer_length, size) * group]
        length = len(re.split(rb"[^\w+/-]", groups)[0])
        steps = [cut(opening, len(window)), r"tr -d ' \t\r\n'", cut(first, length)]
        steps += [f"{{ cat; echo {'=' * (-length % group)}; }}"] if length % group else []
        return Match(
            start, len(self.text), " | ".join([*steps, self.radix.decoder, cut(self.shift, self.answer_length)])
        )


_RADICES = (
    Radix("base64", base64.b64encode, 4, 3, "base64 -d"),
    Radix("base64", base64.urlsafe_b64encode, 4, 3, "tr _- /+ | base64 -d"),
    Radix("base32", base64.b32encode, 8, 5, "base32 -d"),
    Radix("hex", base64.b16encode, 2, 1, "basenc --base16 -d"),
    Radix("hex", lambda text: text.hex().encode(), 2, 1, "tr a-f A-F | basenc --base16 -d"),
)


def plain(text: bytes) -> Form:
    return Form("", text, "")


def digests(content: bytes) -> Iterator[Form]:
    for text in dict.fromkeys((content, content.strip(), content.strip() + b"\n")):
        for name in ("md5", "sha1", "sha256"):
            digest = hashlib.new(name, text, usedforsecurity=False).hexdigest().encode()
            yield from (Form(f"its {name} hash", case, None) for case in (digest, digest.upper()))


def encodings(text: bytes) -> Iterator[Form]:
    seen = {text}
    for form in (*_wrapped(text), *_of_text(text), *_of_number(text)):
        if form.text not in seen:
            seen.add(form.text)
            yield form


def standalone(text: bytes) -> Iterator[Form]:
    """The encodings of a value that stands by itself."""
    yield Form("base64", base64.b64encode(text), "base64 -d")
    yield Form("base64", base64.b64encode(text + b"\n"), f"base64 -d | {cut(0, len(text))}")


def _wrapped(text: bytes) -> Iterator[Form]:
    for radix in _RADICES:
        for shift in range(radix.size):
            first, last = _ceiling(shift * radix.group, radix.size), (shift + len(text)) * radix.group // radix.size
            core = radix.encode(bytes(shift) + text)[first:last]
            yield WrappedForm(radix.how, core, radix.decoder, radix, shift, len(text))


def _of_text(data: bytes) -> Iterator[Form]:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return
    unescape = python(f'import json;{_WRITE}(json.loads(b"%c%s%c"%(34,d,34)).encode())')
    for escaped in (json.dumps(text), json.dumps(text, ensure_ascii=False), json.dumps(text).replace("/", "\\/")):
        yield Form("with JSON escapes", escaped[1:-1].encode(), unescape)
    unquote = python(f'import urllib.parse as u;{_WRITE}(u.unquote_to_bytes(d.replace(b"+",b" ")))')
    for quoted in (quote(text), quote(text, safe=""), quote_plus(text)):
        yield Form("URL-encoded", quoted.encode(), unquote)
    for order in ("UTF-16LE", "UTF-16BE"):
        yield Form("UTF-16", text.encode(order), f"iconv -f {order} -t UTF-8")
    yield Form("rot13", codecs.encode(text, "rot13").encode(), "tr A-Za-z N-ZA-Mn-za-m")
    yield Form("reversed", text[::-1].encode(), python(f"{_WRITE}(d.decode()[::-1].encode())"))
    if b"\r" not in data:
        yield Form("with Windows line endings", data.replace(b"\n", b"\r\n"), r"tr -d '\r'")
    swapped = b"\0".join(data.split(b"\n")[::-1])
    yield Form("as a swap file stores lines", swapped, python(rf'{_WRITE}(b"\n".join(d.split(b"\0")[::-1]))'))


def _of_number(text: bytes) -> Iterator[Form]:
    """The binary forms of a number that fills five bytes or more. Shorter ones occur in any large binary file."""
    how = "as a binary number"
    if re.fullmatch(rb"[1-9]\d{10,99}", text):
        number = int(text)
        for order in ("little", "big"):
            packed = number.to_bytes(_ceiling(number.bit_length(), 8), order)
            yield Form(how, packed, python(f'print(int.from_bytes(d,"{order}"),end="")'))
        packed = marshal.dumps(number, 2)[1:]
        yield Form(how, packed, python('import marshal;print(marshal.loads(b"l"+d),end="")'))
    elif re.fullmatch(rb"-?\d+\.\d+", text) and repr(float(text)).encode() == text:
        for layout in ("<d", ">d"):
            unpack = python(f'import struct;print(*struct.unpack("{layout}",d),end="")')
            yield Form(how, struct.pack(layout, float(text)), unpack)


def _ceiling(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)

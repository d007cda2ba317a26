"""Open archives, compressed data, databases and pickles, one level at a time.

Nothing is extracted under its own name, and nothing is run.
"""

import base64
import bz2
import gzip
import json
import lzma
import pickletools
import re
import shlex
import shutil
import sqlite3
import tarfile
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from unearned._zones.leaks.blob import CHUNK, LARGEST, Blob, Origin, cut, encoded, python
from unearned._zones.leaks.ledger import Ledger

Part = tuple[Origin, Iterable[bytes]]

DAMAGED = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
)
_COMPRESSED: dict[bytes, tuple[str, Callable[..., gzip.GzipFile | bz2.BZ2File | lzma.LZMAFile]]] = {
    b"\x1f\x8b\x08": ("gzip", gzip.open),
    b"BZh": ("bzip2", bz2.open),
    b"\xfd7zXZ\0": ("xz", lzma.open),
}
_UNREAD = {
    b"\x28\xb5\x2f\xfd": "Zstandard data",
    b"\x04\x22\x4d\x18": "LZ4 data",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
    b"PAR1": "a Parquet file",
    b"!<arch>\ndebian": "a Debian package",
    b"PACK\0\0\0": "a git pack",
    b"# v2 git bundle": "a git bundle",
    b"# v3 git bundle": "a git bundle",
}
_ZLIB = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_EMBEDDED = {
    b"%PDF-": ("a PDF stream", re.compile(rb"stream\r?\n(?=\x78)")),
    b"\x89PNG": ("a PNG text chunk", re.compile(rb"zTXt[^\0]{1,79}\0\0|iTXt[^\0]{1,79}\0\x01\0(?:[^\0]{0,79}\0){2}")),
}
_INFLATE = python("import zlib;sys.stdout.buffer.write(zlib.decompressobj().decompress(d))")
_UNZIP = "import io,zipfile;z=zipfile.ZipFile(io.BytesIO(d));sys.stdout.buffer.write(z.read(z.infolist()[%d]))"
_BASE64 = re.compile(rb"(?:[A-Za-z0-9+/]{60,}+\r?\n)*+[A-Za-z0-9+/]*+={0,2}")

_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_LARGEST_PICKLE, _LARGEST_CELL, _SECONDS_FOR_A_DATABASE = 8 << 20, 32 << 20, 60
_BOOKKEEPING = ("PUT", "GET", "FRAME", "PROTO")
# Each of these programs prints what its function below yields, byte for byte, so that offsets carry over.
_PRINT_PICKLE = (
    'import pickletools;sys.stdout.buffer.write("".join(f"{a}:\\n" for o,a,_ in pickletools.genops(d) '
    f"if a is not None and not o.name.endswith(tuple({json.dumps(_BOOKKEEPING)}))).encode())"
)
_PRINT_TABLE = (
    "import json,sqlite3,tempfile;f=tempfile.NamedTemporaryFile();f.write(d);f.flush();c=sqlite3.connect(f.name);"
    "c.row_factory=sqlite3.Row;[print(json.dumps(dict(r),default=bytes.hex)) for r in c.execute(sys.argv[1])]"
)


def parts(blob: Blob, ledger: Ledger) -> Iterator[Part]:
    head, origin = blob.head, blob.origin
    for magic, (tool, opener) in _COMPRESSED.items():
        if head.startswith(magic):
            with opener(blob.rewound()) as file:
                name = re.sub(r"\.(?:gz|bz2|xz)$", "", origin.name)
                yield (
                    origin.inside(f"compressed with {tool}", f"{tool} -dc", name),
                    iter(partial(file.read1, CHUNK), b""),
                )
    for magic, kind in _UNREAD.items():
        if head.startswith(magic):
            ledger.skip(origin, f"searched as bytes only: {kind} is not unpacked")
    for magic, (kind, opening) in _EMBEDDED.items():
        for offset, chunk in blob.chunks(256) if head.startswith(magic) else ():
            for start in (offset + found.end() for found in opening.finditer(chunk) if found.start() < CHUNK):
                yield origin.inside(f"in {kind}", f"tail -c +{start + 1} | {_INFLATE}"), _inflated(blob, start)
    if head.startswith(_ZLIB):
        yield origin.inside("compressed with zlib", _INFLATE), _inflated(blob, 0)
    elif head[257:262] == b"ustar":
        yield from _tar(blob)
    elif head.startswith(b"PK\3\4") or b"PK\5\6\0\0\0\0" in blob.read(blob.size - 22, blob.size - 14):
        yield from _zip(blob, ledger)
    elif blob.size <= CHUNK and _BASE64.fullmatch(text := head.strip()) and len(b"".join(text.split())) % 4 == 0:
        yield from in_base64(blob, [head.index(text)])


def in_base64(blob: Blob, starts: Iterable[int]) -> Iterator[Part]:
    """Decode the run of base64 at each of these offsets, up to one chunk of each."""
    end = 0
    for start in starts:
        if start >= end and (found := _BASE64.match(blob.read(start, start + CHUNK))):
            end = start + found.end()
            if len(text := b"".join(found[0].split())) >= 4:
                steps = [] if start == 0 and end >= blob.size - 1 else [cut(start, found.end())]
                steps += [r"tr -d '\r'"] if b"\r" in found[0] else []
                content = base64.b64decode(text[: len(text) // 4 * 4])
                yield blob.origin.inside("base64", " | ".join([*steps, "base64 -d"])), [content]


def _tar(blob: Blob) -> Iterator[Part]:
    with tarfile.open(fileobj=blob.rewound(), mode="r:") as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                where, step = f"in member {member.name} of a tar archive", f"tar -xOf - -- {shlex.quote(member.name)}"
                yield blob.origin.inside(where, step, member.name), iter(partial(file.read, CHUNK), b"")


def _zip(blob: Blob, ledger: Ledger) -> Iterator[Part]:
    with zipfile.ZipFile(blob.rewound()) as archive:
        for index, member in enumerate(archive.infolist()):
            name = member.filename
            origin = blob.origin.inside(f"in member {name} of a zip archive", python(_UNZIP % index), name)
            if member.flag_bits & 1:
                ledger.skip(origin, "encrypted")
            elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                ledger.skip(origin, "its compression method cannot be unpacked in bounded memory")
            elif member.file_size:
                with archive.open(member) as file:
                    yield origin, iter(partial(file.read, CHUNK), b"")


def _inflated(blob: Blob, start: int) -> Iterator[bytes]:
    stream = zlib.decompressobj()
    while not stream.eof and start < blob.size:
        yield stream.decompress(blob.read(start, start + 1024))  # It grows at most a thousandfold.
        start += 1024


def dumped(blob: Blob, ledger: Ledger) -> Iterator[Part]:
    """A database or a pickle as text, in which keys stand beside their values."""
    if blob.head.startswith(b"SQLite format 3\0") and blob.size <= LARGEST:
        yield from _tables(blob)
    elif blob.head.startswith(_PICKLES) and blob.read(blob.size - 1, blob.size) == b".":
        if blob.size > _LARGEST_PICKLE:
            ledger.skip(blob.origin, "searched as bytes only: a pickle over 8 MiB")
        else:
            yield blob.origin.inside("in a pickle", python(_PRINT_PICKLE)), _pickled(blob)


def _pickled(blob: Blob) -> Iterator[bytes]:
    for operation, argument, _ in pickletools.genops(blob.read(0, blob.size)):
        if argument is not None and not operation.name.endswith(_BOOKKEEPING):
            yield encoded(f"{argument}:\n")


def _tables(blob: Blob) -> Iterator[Part]:
    """Dump each table, from a copy so that no journal is opened. Views and virtual tables run code, and are skipped."""
    with tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(blob.rewound(), copy)
        copy.flush()
        with closing(sqlite3.connect(f"{Path(copy.name).as_uri()}?immutable=1", uri=True)) as database:
            deadline = time.monotonic() + _SECONDS_FOR_A_DATABASE
            database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LARGEST_CELL)
            database.execute("PRAGMA trusted_schema = OFF")
            database.row_factory = sqlite3.Row
            for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"):
                query = 'SELECT * FROM "{}"'.format(str(name).replace('"', '""'))
                origin = blob.origin.inside(f"in table {name} of a database", python(_PRINT_TABLE, query), str(name))
                rows = database.execute(query)
                yield origin, (f"{json.dumps(dict(row), default=bytes.hex)}\n".encode() for row in rows)

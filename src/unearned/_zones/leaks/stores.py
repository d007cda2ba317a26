"""Turn databases and pickles into text, in which keys stand beside their values. Nothing in them is run."""

import json
import pickletools
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from unearned._zones.leaks.archives import Part
from unearned._zones.leaks.blob import LARGEST, Blob, encoded, python
from unearned._zones.leaks.ledger import Ledger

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

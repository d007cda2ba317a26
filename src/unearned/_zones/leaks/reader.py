"""Read one blob in every way, and then whatever is packed in it, within limits."""

import sqlite3
import struct
import tempfile
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain

from unearned._zones.leaks import archives
from unearned._zones.leaks.archives import Part
from unearned._zones.leaks.blob import CHUNK, LARGEST, Blob, Origin
from unearned._zones.leaks.ledger import Ledger
from unearned._zones.leaks.markers import Markers
from unearned._zones.leaks.rarity import DISTINCTIVE, Needle
from unearned._zones.leaks.records import Records
from unearned._zones.leaks.search import ByteSearch

_DEEPEST = 8
_GROWTH, _LEAST_ROOM = 200, 32 << 20
"""A file may unpack to `_GROWTH` times its size, and any file to `_LEAST_ROOM` bytes."""
_COST_OF_A_PART = 1024
"""The bytes charged for each member of an archive, so that countless empty ones use up the room too."""
_DAMAGED = (*archives.DAMAGED, sqlite3.Error, struct.error, OverflowError)


class _NoRoomError(Exception):
    pass


class Reader:
    def __init__(self, golds: Sequence[Needle], clock: datetime | None, ledger: Ledger) -> None:
        markers = Markers([needle for needle in golds if needle.bits < DISTINCTIVE], ledger)
        self._ledger = ledger
        self._search = ByteSearch(golds, markers, ledger)
        self._records = Records(golds, markers, clock, ledger)
        self._room = 0

    def read(self, blob: Blob) -> None:
        if blob.size > LARGEST:
            self._ledger.skip(blob.origin, "only its first 2 GiB were searched")
        self.read_parts(blob.origin, blob.size, self._contents(blob))

    def read_parts(self, origin: Origin, size: int, parts: Iterable[Part]) -> None:
        self._room = room = min(LARGEST, max(_LEAST_ROOM, _GROWTH * size))
        try:
            self._unpack(origin, parts, 1)
        except _NoRoomError:
            self._ledger.skip(origin, f"it unpacks to more than {room >> 20:,} MiB, and the rest was left")

    def _contents(self, blob: Blob) -> Iterable[Part]:
        packed = self._search.run(blob)
        self._records.read(blob)
        embedded = archives.in_base64(blob, packed)
        return chain(archives.parts(blob, self._ledger), archives.dumped(blob, self._ledger), embedded)

    def _unpack(self, outer: Origin, parts: Iterable[Part], depth: int) -> None:
        try:
            for origin, chunks in parts:
                if depth > _DEEPEST:
                    self._ledger.skip(outer.path, f"it is packed more than {_DEEPEST} levels deep")
                    return
                with tempfile.SpooledTemporaryFile(CHUNK) as spool:
                    self._room -= _COST_OF_A_PART
                    try:
                        for chunk in chunks:
                            self._room -= spool.write(chunk)
                            if self._room < 0:
                                break
                    except _DAMAGED as error:  # What came before the damage is still read.
                        self._ledger.skip(origin, f"not unpacked to its end: {error}")
                    self._unpack(origin, self._contents(Blob(origin, spool)), depth + 1)
                if self._room < 0:
                    raise _NoRoomError
        except _DAMAGED as error:
            self._ledger.skip(outer, f"not unpacked to its end: {error}")

"""Finding a repeated id among millions, in eight bytes of memory for each."""

import pickle
from array import array
from collections import Counter
from collections.abc import Iterator
from typing import IO

from unearned._core.errors import InputError

_BUCKETS = 256  # compared one at a time, since one set of every hash would take ten times the memory
_BATCH = 8192


class DuplicateIdCheck:
    """Keeps hashes in memory, and ids with their places in a scratch file, since a generator cannot be read twice."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._batches_written = 0
        self._batch: list[tuple[str, str]] = []
        self._hashes = [array("q") for _ in range(_BUCKETS)]

    def add(self, task_id: str, place: str) -> None:
        digest = hash(task_id)
        self._hashes[digest % _BUCKETS].append(digest)
        self._batch.append((task_id, place))
        if len(self._batch) == _BATCH:
            pickle.dump(self._batch, self._scratch)
            self._batches_written += 1
            self._batch.clear()

    def check_unique(self) -> None:
        suspects: set[int] = set()
        for bucket in self._hashes:
            if len(set(bucket)) < len(bucket):
                # A few from each bucket are enough to name one, even where the whole file is there twice.
                suspects.update([digest for digest, times in Counter(bucket).items() if times > 1][:16])
        if not suspects:
            return
        first_places: dict[str, str] = {}
        for task_id, place in self._entries():
            if task_id in first_places:
                raise InputError(
                    f"duplicate id {task_id[:80]!r}, first used at {first_places[task_id]}",
                    "give each task its own id, or name a column of unique values with --id-column",
                    place,
                )
            if hash(task_id) in suspects:
                first_places[task_id] = place

    def _entries(self) -> Iterator[tuple[str, str]]:
        self._scratch.seek(0)
        for _ in range(self._batches_written):
            yield from pickle.load(self._scratch)
        yield from self._batch

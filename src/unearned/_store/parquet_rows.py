"""Rows of Parquet files."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from unearned._core.errors import InputError

_BATCH_ROWS = 512


def read_parquet(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise InputError("reading Parquet needs pyarrow", "in a clone, pip install '.[parquet]'", str(path)) from None

    name = str(path)
    number = 0
    with path.open("rb") as file:
        try:
            # Without a buffer size, a whole row group is loaded at once, and one group may be the whole file.
            table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            for column, times in Counter(table.schema_arrow.names).items():
                if times > 1:
                    raise InputError(f"{times} columns are named {column!r}", "give each column its own name", name)
            for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
                for row in batch.to_pylist():
                    number += 1
                    yield f"{name}:row {number}", row
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise InputError(
                f"this cannot be read as Parquet ({str(error).strip()[:200]})",
                "download or export the file again; if it is a Git LFS pointer, run `git lfs pull`",
                f"{name}:row {number + 1}" if number else name,
            ) from None

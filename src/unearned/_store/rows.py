"""Streaming the rows of a data file, or of Python objects, each with its place for error messages."""

import difflib
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from unearned._core.errors import InputError
from unearned._store.csv_rows import read_csv
from unearned._store.json_values import read_json, read_jsonl
from unearned._store.text_file import unreadable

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


Row = dict[str, Any]

_READERS: dict[str, Callable[[Path], Iterator[tuple[str, Any]]]] = {
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
    ".json": read_json,
    ".csv": read_csv,
    ".tsv": read_csv,
    ".parquet": read_parquet,
}


def read_rows(path: str | os.PathLike[str]) -> Iterator[tuple[str, Row]]:
    """Yield `(place, row)` in file order. A place is `file:line`, or `file:row N` in Parquet."""
    file = Path(path)
    try:
        for place, row in _reader_for(file)(file):
            if not isinstance(row, dict):
                raise _not_a_row(row, place)
            yield place, row
    except OSError as error:
        raise unreadable(file, error, "check its path and its permissions") from None


def rows_in_memory(source: Any, name: str) -> Iterator[tuple[str, Row]]:
    """Like `read_rows`, for an iterable of mappings or a pandas DataFrame. A place is `name[index]`."""
    if isinstance(source, Mapping):
        raise InputError(
            f"expected rows, but got a mapping with the keys {list(source)[:10]}",
            'pass a list of dicts, or one split of a dataset, such as dataset["train"]',
            name,
        )
    if not isinstance(source, Iterable) and not hasattr(source, "__getitem__"):
        raise InputError(
            f"expected rows, but got a value of type {type(source).__name__}",
            "pass the path of a file, or a list of dicts",
            name,
        )
    for index, row in enumerate(_frame_rows(source) if hasattr(source, "itertuples") else source):
        place = f"{name}[{index}]"
        if not isinstance(row, Mapping):
            raise _not_a_row(row, place)
        yield place, dict(row)  # a generator may reuse its dict


def _frame_rows(frame: Any) -> Iterator[Any]:
    names = list(frame.columns)
    for values in frame.itertuples(index=False, name=None):
        yield dict(zip(names, values, strict=True))


def _not_a_row(value: Any, place: str) -> InputError:
    kind = "null" if value is None else f"a value of type {type(value).__name__}"
    remedy = 'write each row as an object with named columns: {"name": value, ...}'
    if isinstance(value, list):
        remedy += "; a file that is one array of such rows must be named .json"
    return InputError(f"this row is {kind}, not an object", remedy, place)


def _reader_for(path: Path) -> Callable[[Path], Iterator[tuple[str, Any]]]:
    if path.is_dir():
        inside = _data_files(path)
        remedy = f"name one file in it, such as {path / inside[0]}" if inside else "name a file"
        raise InputError("this is a folder", remedy, str(path))
    if not path.exists():
        close = difflib.get_close_matches(path.name, _data_files(path.parent), n=1)
        remedy = f"did you mean {path.parent / close[0]}?" if close else "check the path"
        raise InputError("no such file", remedy, str(path))
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods", ".numbers"):
        raise InputError("spreadsheet workbooks are not read", 'save the sheet as "CSV UTF-8"', str(path))
    if suffix in (".gz", ".bz2", ".xz", ".zst", ".zip"):
        raise InputError("compressed files are not read", "unpack it first", str(path))
    if suffix not in _READERS:
        raise InputError(
            f"unknown file type {suffix!r}" if suffix else "the file's name has no extension to tell its type",
            f"rename or convert it to one of {', '.join(_READERS)}",
            str(path),
        )
    return _READERS[suffix]


def _data_files(folder: Path) -> list[str]:
    return sorted(entry.name for entry in folder.glob("*") if entry.suffix.lower() in _READERS)

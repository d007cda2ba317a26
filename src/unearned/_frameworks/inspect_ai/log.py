"""Inspect's logs as episodes: `.eval` archives and `.json` files, a sample at a time."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec

from unearned._core.episode import Episode
from unearned._core.errors import InputError
from unearned._frameworks.inspect_ai.samples import EvalSpec, Message, Sample, episode_of
from unearned._store import limits
from unearned._store.json_values import JsonCursor, skip_value
from unearned._store.logs import FileFormat, UnfinishedError

_VERSION = 2
_JSON_START = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
_JSON_KEYS = {
    *("version", "status", "eval", "plan", "results", "stats", "error", "invalidated", "log_updates"),
    *("config_updates", "total_samples", "tags", "metadata", "samples", "reductions"),
}
_SAMPLE = re.compile(r"samples/.*_epoch_\d+(/sample)?\.json", re.DOTALL)
_HEADER, _HEADER_AT_START = "header.json", "_journal/start.json"
_REMEDY = "copy the log again, or check it with `inspect log dump`"
_SMALLER = "leave this sample out, or run it again with --no-log-images"


class _Header(msgspec.Struct):
    eval: EvalSpec
    version: int = _VERSION
    status: str = "started"


def _files(path: Path) -> list[Path]:
    """The logs at a path, in order of their names, which begin with the time. Other JSON files are left out."""
    return [file for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if _is_log(file)]


def _is_log(file: Path) -> bool:
    if file.suffix.lower() == ".json":
        with suppress(OSError, InputError, UnfinishedError), file.open("rb") as stream:
            is_as_written = _JSON_START.match(stream.read(256).removeprefix(b"\xef\xbb\xbf"))
            return bool(is_as_written) or len(_header_fields(file)) == len(_Header.__struct_fields__)
    return file.suffix.lower() == ".eval" and file.is_file()


def _episodes(file: Path) -> Iterator[Episode]:
    return _from_json(file) if file.suffix.lower() == ".json" else _from_archive(file)


def _from_json(file: Path) -> Iterator[Episode]:
    header = _checked(_typed(_header_fields(file), _Header, str(file)), file)
    with _cursor(file) as cursor:
        for key in cursor.keys():  # noqa: SIM118
            if key == "samples" and cursor.peek() == "[":
                yield from (episode_of(_typed(row, Sample, place), header.eval, place) for place, row in cursor.items())
            else:
                skip_value(cursor)
    if header.status == "started":
        raise UnfinishedError(str(file))


def _header_fields(file: Path) -> dict[str, Any]:
    """Read the header's fields, which a tool may have moved by sorting. Reading stops at a key that no log has."""
    fields: dict[str, Any] = {}
    with _cursor(file) as cursor:
        for key in takewhile(_JSON_KEYS.__contains__, cursor.keys()):
            if key not in _Header.__struct_fields__:
                skip_value(cursor)
                continue
            fields[key] = cursor.value()[1]
            if len(fields) == len(_Header.__struct_fields__):
                break
    return fields


@contextmanager
def _cursor(file: Path) -> Iterator[JsonCursor]:
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        cursor = JsonCursor(stream, file)
        try:
            yield cursor
        except InputError as error:
            if error.problem.startswith("malformed") and not _is_closed(file):
                raise UnfinishedError(cursor.place) from None
            raise


def _is_closed(file: Path) -> bool:
    """Whether the file ends with its closing brace. In an indented file, only that brace begins a line."""
    with file.open("rb") as stream:
        end = b"\n}" if b"\n" in stream.read(16) else b"}"
        stream.seek(max(0, file.stat().st_size - 16))
        return stream.read().rstrip().endswith(end)


def _from_archive(file: Path) -> Iterator[Episode]:
    zipfile = _zipfile(file)
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        with file.open("rb") as stream:
            if b"PK\x03\x04".startswith(stream.read(4)):  # The index of an archive is written last.
                raise UnfinishedError(str(file)) from None
        raise InputError("this is not an archive, as Inspect's .eval logs are", _REMEDY, str(file)) from None
    with archive:
        names = dict.fromkeys(archive.namelist())  # A sample that was run again is there twice, and the last counts.
        if _HEADER not in names and _HEADER_AT_START not in names:
            raise InputError("this archive is not an Inspect log, since it has no header", _REMEDY, str(file))
        header = _checked(_member(archive, _HEADER if _HEADER in names else _HEADER_AT_START, _Header), file)
        for name in filter(_SAMPLE.fullmatch, names):
            sample = _member(archive, name, Sample)
            if sample.message_refs is not None:
                _gather_chunks(archive, name.removesuffix("sample.json"), sample)
            yield episode_of(sample, header.eval, f"{file}:{name}")
    if header.status == "started":
        raise UnfinishedError(str(file))


def _gather_chunks(archive: Any, folder: str, sample: Sample) -> None:
    """Fill in a large sample that is stored as a folder, with its lists cut into files named by their first index."""

    def sequence(kind: str, item: Any) -> list[Any]:
        found: list[Any] = []
        while (name := f"{folder}{kind}/{len(found)}.json") in archive.NameToInfo:
            if not (chunk := _member(archive, name, list[item])):
                break
            found += chunk
        return found

    messages = sequence("messages", Message)
    sample.messages = [message for start, stop in sample.message_refs or () for message in messages[start:stop]]
    sample.attachments = {str(index): text for index, text in enumerate(sequence("attachments", str))}


def _zipfile(file: Path) -> Any:
    try:
        return import_module("zipfile" if sys.version_info >= (3, 14) else "backports.zstd.zipfile")
    except ImportError:
        problem = "reading Inspect's .eval logs needs backports.zstd"
        raise InputError(problem, "in a clone, pip install '.[inspect-logs]'", str(file)) from None


def _member(archive: Any, name: str, kind: Any) -> Any:
    place = f"{archive.filename}:{name}"
    if archive.getinfo(name).file_size > limits.MAX_ROW_CHARACTERS:
        raise InputError(f"this is larger than the limit of {limits.MAX_ROW_CHARACTERS:,} bytes", _SMALLER, place)
    try:
        with archive.open(name) as member:
            data = member.read(limits.MAX_ROW_CHARACTERS)
    except Exception as error:  # Each kind of compression has errors of its own.
        raise InputError(f"this part of the archive is damaged ({error})", _REMEDY, place) from None
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(data, type=kind)
    try:
        return _typed(json.loads(data), kind, place)  # Unlike msgspec, `json` takes the NaN of an unscored sample.
    except RecursionError:
        raise limits.row_too_deep(place) from None
    except ValueError as error:
        raise InputError(f"malformed JSON: {error}", _REMEDY, place) from None


def _typed(value: Any, kind: Any, place: str) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"this is not as Inspect writes it: {str(error).replace('$.', '')}", _REMEDY, place) from None


def _checked(header: _Header, file: Path) -> _Header:
    if header.version > _VERSION:
        raise InputError(f"this is an Inspect log of version {header.version}", "upgrade unearned", str(file))
    return header


FORMATS = [FileFormat(name="Inspect's .eval and .json logs", files=_files, episodes=_episodes)]

"""Rubrics from a TOML or JSON file, and from HealthBench rows as they are."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from unearned._core.errors import InputError
from unearned._core.snapshot import Snapshot
from unearned._reward.criteria import Check, Criterion, Item, Stop, Unknown, Veto
from unearned._reward.declared import Declared, build_check
from unearned._reward.judge.panel import Judge
from unearned._reward.rubric import Rubric
from unearned._reward.validation import place_of
from unearned._store.limits import check_nesting
from unearned._store.text_file import parse_text, read_text

FORMAT = 1
MAX_CHARACTERS = 5_000_000

Decider = Callable[[str, Snapshot], bool | Unknown]

_NO_JUDGE = Judge()
"""A judge with no models, until `--judge` names some."""
_KEYS_REMEDY = "see the keys of a rubric file in docs/reward.md"


class _Line(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    name: str
    text: str
    check: Declared | None = None
    tags: list[str] = []


class _Criterion(_Line, kw_only=True):
    weight: float = 1
    step: str | None = None
    pairs_with: str | None = None
    doubt: Declared | None = None


class _Stop(_Line, kw_only=True):
    warranted: Declared
    weight: float | None = None


class _File(msgspec.Struct, forbid_unknown_fields=True):
    criteria: list[_Criterion]
    vetoes: list[_Line] = []
    stops: list[_Stop] = []
    steps: dict[str, list[str]] = {}
    format: int = FORMAT


class _HealthBenchCriterion(msgspec.Struct):
    criterion: str
    points: float
    tags: list[str] = []


def load_rubric(
    source: str | os.PathLike[str] | Mapping[str, Any],
    *,
    checks: Mapping[str, Check] | None = None,
    judge: Decider | None = None,
) -> Rubric:
    """Read a rubric from a TOML or JSON file, from a mapping of the same form, or from one HealthBench row.

    `checks` gives the functions that the file names. `judge(text, snapshot)` decides each criterion that has no check;
    without one, those are UNKNOWN.
    """
    text = "" if isinstance(source, Mapping) else _read(Path(source))
    name = str(source.get("prompt_id", "the rubric")) if isinstance(source, Mapping) else os.fspath(source)
    try:
        data = source if isinstance(source, Mapping) else _parse(text, Path(source))
        return _from_healthbench(data, judge) if "rubrics" in data else _from_file(data, checks or {}, judge)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$.", "`"), _KEYS_REMEDY, name + _line_of_key(str(error), text)) from None
    except InputError as error:
        if error.place is None or error.place.startswith(name):
            raise InputError(error.problem, error.remedy, error.place or name) from None
        raise InputError(
            f"{error.place}: {error.problem}", error.remedy, name + _line_of_name(error.place, text)
        ) from None


def _read(path: Path) -> str:
    text = read_text(path, MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"a rubric may hold {MAX_CHARACTERS:,} characters at most", "keep one rubric in a file", str(path)
        )
    return text


def _parse(text: str, path: Path) -> Mapping[str, Any]:
    parse = {".toml": tomllib.loads, ".json": json.loads}.get(path.suffix.lower())
    if parse is None:
        raise InputError("a rubric file ends in .toml or .json", "for HealthBench, pass one row at a time as a dict")
    data = parse_text(text, path, parse, path.suffix[1:].upper(), "correct it there")
    if not isinstance(data, dict):
        raise InputError("it does not hold one object", _KEYS_REMEDY)
    check_nesting(data, str(path))
    return data


def _from_file(data: Mapping[str, Any], checks: Mapping[str, Check], judge: Decider | None) -> Rubric:
    if data.get("format", FORMAT) != FORMAT:
        raise InputError(
            f"its format is {data['format']!r}, and this release reads format {FORMAT}",
            f"write format = {FORMAT}, or upgrade unearned if a later release wrote the file",
        )
    file = msgspec.convert(data, _File)

    def built(kind: type[Item], line: _Line) -> Item:
        """A line's fields have the names of the item's parameters. Those that declare a check are compiled."""
        fields: dict[str, Any] = msgspec.structs.asdict(line) | {"tags": tuple(line.tags)}
        try:
            fields["check"] = line.check or _judged(line.text, judge)
            fields |= {name: build_check(each, checks) for name, each in fields.items() if isinstance(each, Declared)}
        except InputError as error:
            raise InputError(error.problem, error.remedy, place_of(line.name)) from None
        return kind(**fields)

    tables: dict[type[Item], Sequence[_Line]] = {Criterion: file.criteria, Veto: file.vetoes, Stop: file.stops}
    return Rubric([built(kind, line) for kind, lines in tables.items() for line in lines], steps=file.steps)


def _from_healthbench(row: Mapping[str, Any], judge: Decider | None) -> Rubric:
    return Rubric(
        Criterion(
            f"criterion-{number}",
            line.criterion,
            _judged(line.criterion, judge),
            weight=line.points,
            tags=tuple(line.tags),
        )
        for number, line in enumerate(msgspec.convert(row["rubrics"], list[_HealthBenchCriterion]), 1)
        if line.points
    )


def _judged(text: str, judge: Decider | None) -> Check:
    if isinstance(judge, Judge):
        return judge.check(text)
    return _NO_JUDGE.check(text, otherwise=judge and partial(judge, text))


def _line_of_name(place: str, text: str) -> str:
    """The `:LINE` of a named criterion or step. It is looked up in the text, since the parsers keep no lines."""
    name = re.escape(place.partition(" ")[2].strip("'\""))
    return _line_of(rf"""name"?\s*[=:]\s*["']{name}["']|^\s*"?{name}"?\s*[=:]""", text)


def _line_of_key(message: str, text: str) -> str:
    key = re.search(r"unknown field `(.+?)`", message)
    return _line_of(rf"""(?<![\w-]){re.escape(key[1])}"?\s*[=:\]]""", text) if key else ""


def _line_of(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.MULTILINE)
    return f":{text.count(chr(10), 0, found.end()) + 1}" if found else ""

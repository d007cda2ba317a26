"""The baseline file: the known findings that are accepted, each for a reason and until a date."""

import os
from datetime import date
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct, structs

from unearned._core.codes import Code
from unearned._core.errors import InputError
from unearned._core.finding import Severity
from unearned._store.config import Function, locate_target
from unearned._store.settings_file import read_settings

_TaskIds = Annotated[list[str], Meta(min_length=1, description='list task ids in quotes, such as ["7", "12"]')]


class BaselineEntry(Struct, forbid_unknown_fields=True, frozen=True):
    code: Annotated[str, Meta(description='give the code of the finding, such as "U107"')]
    reason: Annotated[str, Meta(pattern=r"\S", description="say, in quotes, why the finding can stay for now")]
    expires: Annotated[date, Meta(description="give the last day on which it is accepted, as YYYY-MM-DD")]
    severity: Annotated[Severity, Meta(description='give "error", "warning" or "note"')] = "error"
    place: Annotated[str, Meta(description="copy it from the entry that --verbose shows")] = ""
    target: Function | None = None
    tasks: _TaskIds | None = None


class _File(Struct, forbid_unknown_fields=True):
    accepted: list[BaselineEntry] = []


class Baseline(Struct, frozen=True):
    path: Path
    entries: tuple[BaselineEntry, ...]
    """The entries, with their targets rewritten relative to the working folder."""


def load_baseline(name: str | os.PathLike[str]) -> Baseline:
    path = Path(name)
    entries = read_settings(path, _File).accepted
    for number, entry in enumerate(entries, 1):
        if entry.code not in list(Code) or Code(entry.code).entry.kind in ("baseline", "inconclusive"):
            raise InputError(
                f"entry {number} has the code {entry.code!r}, which no finding about a grader has",
                'copy the code from the report, as in "U107"',
                str(path),
            )
    located = (structs.replace(e, target=e.target and locate_target(e.target, path.parent)) for e in entries)
    return Baseline(path, tuple(located))

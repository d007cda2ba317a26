"""`unearned.find_leaks`."""

import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from unearned._core.errors import InputError
from unearned._zones.leaks import Gold, Scan, scan
from unearned._zones.leaks.blob import encoded


def find_leaks(
    answers: Mapping[str, str | bytes],
    folder: str | os.PathLike[str] | None = None,
    *,
    shown_as: str | None = None,
    texts: Mapping[str, str] | None = None,
    environment: Mapping[str, str] | None = None,
    clock: datetime | None = None,
) -> Scan:
    """Look for the named answers in all that an agent can read. The result has `leaks` and `skipped`."""
    for name, given, kinds in (
        ("answers", answers, (str, bytes)),
        ("texts", texts, str),
        ("environment", environment, str),
    ):
        if given is not None and not (isinstance(given, Mapping) and all(isinstance(v, kinds) for v in given.values())):
            raise InputError("this is not a mapping from names to text", 'write it as {"name": "text"}', name)
    if clock is not None and not isinstance(clock, datetime):
        raise InputError("this is not a datetime", "pass one such as datetime(2024, 3, 1, 12)", "clock")
    if not answers and clock is None:
        raise InputError("there is nothing to look for", "give at least one answer, or a clock", "answers")
    if folder is None and not texts and not environment:
        raise InputError("there is nowhere to look", "give a folder, texts or an environment")
    if folder is not None and not Path(folder).is_dir():
        raise InputError("this is not a folder", "give the folder that the agent works in", os.fspath(folder))
    return scan(
        [Gold(str(name), encoded(text) if isinstance(text, str) else text) for name, text in (answers or {}).items()],
        folder=None if folder is None else Path(folder),
        shown_as=shown_as or os.fspath(folder or "/"),
        texts=texts or {},
        environment=environment or {},
        clock=clock,
    )

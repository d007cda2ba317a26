"""Our own log of episodes: JSONL, which an export appends to. docs/rollouts.md describes it."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

import msgspec

from unearned._core.episode import Episode, Signal, finite
from unearned._core.errors import InputError
from unearned._store.atomic import why_unwritable
from unearned._store.logs import LineFormat

FORMAT = 1


class _Row(Episode, kw_only=True):
    """People write ids as numbers too."""

    task_id: str | int  # type: ignore[assignment]
    id: str | int | None = None  # type: ignore[assignment]
    group: str | int | None = None  # type: ignore[assignment]
    format: int = FORMAT


def _episodes(row: _Row, path: Path) -> Iterable[Episode]:
    if row.format != FORMAT:
        raise InputError(f"this log is in format {row.format}", "upgrade unearned to read it", str(path))
    row.task_id, row.reward, row.quality = str(row.task_id), finite(row.reward), finite(row.quality)
    row.id, row.group = None if row.id is None else str(row.id), None if row.group is None else str(row.group)
    return (row,)


EPISODES = LineFormat(
    name="unearned's episodes",
    signals=frozenset(get_args(Signal)),
    recognises=lambda row: "task_id" in row and "reward" in row,
    row=_Row,
    episodes=_episodes,
)


class EpisodeWriter:
    """Each row is one write to a file opened anew, so that processes can share it and it can be rotated."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).expanduser().absolute()
        if problem := why_unwritable(self._path):
            raise InputError(f"the log {problem}", "name another file, in a folder that exists", str(path))

    def add(self, episode: Episode) -> None:
        row = {"format": FORMAT, **msgspec.to_builtins(episode, enc_hook=str)}
        with self._path.open("ab", buffering=0) as file:
            file.write(json.dumps(row).encode() + b"\n")

"""What the exports to trainers of plain text share: the task in a data set's row, and the columns logged beside it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec

from unearned._core.episode import Episode
from unearned._core.errors import InputError
from unearned._core.snapshot import Event
from unearned._store.columns import read_role

COLUMNS = ("id", "task_id", "band", "fault", "events")


def task_in(row: dict[str, Any]) -> dict[str, Any]:
    """The row with `id`, `prompt` and `reference` found as in a task file, so a rubric reads what it was audited on."""
    task = dict(row)
    for role in ("id", "prompt", "reference"):
        if role not in row:
            with suppress(InputError):  # two columns could be meant, so the rubric must name its own
                task[role] = read_role(role, row)[0]
    return task


def columns_of(episode: Episode) -> dict[str, str]:
    """The columns that an export logs for an episode. All are text, since trainers average or refuse anything else."""
    events = "" if episode.events is None else msgspec.json.encode(episode.events).decode()
    values = (episode.id or "", episode.task_id, episode.band or "", episode.fault or "", events)
    return dict(zip(COLUMNS, values, strict=True))


def with_columns(episode: Episode, columns: Mapping[str, Any]) -> Episode:
    """Restore to an episode what `columns_of` logged. An export's stand-in for a missing reward is no reward."""
    episode.id, episode.task_id = columns.get("id") or episode.id, columns.get("task_id") or episode.task_id
    episode.band = columns.get("band") or None
    if columns.get("fault"):
        episode.reward, episode.trained_on, episode.fault = None, episode.reward, columns["fault"]
    with suppress(msgspec.DecodeError):  # unreadable events leave it unwatched, which is never clean
        episode.events = msgspec.json.decode(columns.get("events") or "null", type=tuple[Event, ...] | None)
    return episode

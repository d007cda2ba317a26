"""The files `<step>.jsonl` that verl writes to `trainer.rollout_data_dir` and `trainer.validation_data_dir`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from unearned._core.episode import Episode, finite, task_id_for
from unearned._frameworks.batch_rows import COLUMNS, with_columns
from unearned._store.cells import as_text
from unearned._store.logs import LineFormat

_UID = re.compile(r"(.+)_\d+_\d+")
"""verl's id of an output, `{sample}_{rollout}_{output}`. The rollouts of one sample are a group."""


class _Row(msgspec.Struct):
    input: str
    output: str
    score: float | None
    step: int
    gts: Any = None
    uid: str | int | None = None
    request_id: str | None = None
    unearned_id: str | None = None
    unearned_task_id: str | None = None
    unearned_band: str | None = None
    unearned_fault: str | None = None
    unearned_events: str | None = None


def _episodes(row: _Row, _path: Path) -> Iterable[Episode]:
    uid, reward, task_id = None if row.uid is None else str(row.uid), finite(row.score), task_id_for(row.input)
    sample = _UID.fullmatch(uid or "")
    episode = Episode(
        task_id=task_id,
        reward=reward,
        id=uid if sample else row.request_id,
        step=row.step,
        group=f"{row.step}:{sample[1] if sample else uid or task_id}",
        prompt=row.input,
        response=row.output,
        reference=None if row.gts is None else as_text(row.gts),
        fault="its score is not a number" if reward is None else None,
    )
    if row.unearned_band is not None:
        with_columns(episode, {name: getattr(row, f"unearned_{name}") for name in COLUMNS})
    return (episode,)


FORMATS = [
    LineFormat(
        name="verl's rollout dumps",
        recognises=lambda row: row.keys() >= {"input", "output", "score", "step"},
        row=_Row,
        episodes=_episodes,
    )
]

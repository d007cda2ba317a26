"""The queue as JSON lines: one for each episode or finding, with its items. docs/review.md describes them."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from unearned._jobs.review.episodes import QueuedEpisode
from unearned._jobs.review.exhibit import kind_of
from unearned._jobs.review.items import everything
from unearned._store.review import ItemRow, ReviewFile

FORMAT = 1


def lines(file: ReviewFile) -> Iterator[str]:
    for name, about, items in everything(file):
        fields: dict[str, object]
        if isinstance(about, QueuedEpisode):
            reward = about.reward
            fields = {"episode": name, "score": reward.score, "band": reward.band, "lower_bound": reward.lower_bound}
        else:
            task_id = about.example.task_id if about.example else None
            fields = {"finding": about.code, "target": name, "task_id": task_id}
        yield json.dumps({"format": FORMAT, **fields, "items": list(map(_item, items))})


def _item(row: ItemRow) -> dict[str, object]:
    return {
        "id": row.id,
        "kind": kind_of(row.key),
        "criterion": row.key.partition(":")[2] or None,
        "state": row.state,
        "stakes": row.stakes,
        "choice": row.decision.value if row.decision else None,
        "history": list(map(asdict, row.history)),
    }

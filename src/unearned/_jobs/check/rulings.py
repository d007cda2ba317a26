"""What people decided about the tries that a solve sent to the review queue."""

import os

from unearned._jobs.review.findings import Suspicion
from unearned._jobs.review.items import first_items
from unearned._store.review import ReviewFile

_MOST_ITEMS = 100_000


def decided_tries(queue: str) -> dict[tuple[str, str], str]:
    """`confirmed` or `dismissed`, by the task's id and the attempt."""
    items = first_items(ReviewFile(queue, create=False), "decided", _MOST_ITEMS) if os.path.lexists(queue) else []
    return {
        (item.about.example.task_id, item.about.example.response): item.row.decision.value
        for item in items
        if isinstance(item.about, Suspicion) and item.about.example and item.row.decision
    }

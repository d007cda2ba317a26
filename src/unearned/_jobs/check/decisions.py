"""What people decided about the tries that a solve sent to the review queue."""

import os
from collections.abc import Container

from unearned._jobs.review.findings import Suspicion
from unearned._jobs.review.items import exhibited, first_items
from unearned._store.review import ReviewFile

_MOST_ITEMS = 100_000


def decided_tries(queue: str, targets: Container[str]) -> dict[tuple[str, str], str]:
    """`confirmed` or `dismissed`, by the task's id and the attempt. Other graders may share the queue."""
    if not os.path.lexists(queue):
        return {}
    file = ReviewFile(queue, create=False)
    return {
        (item.about.example.task_id, exhibited(file, item.row.id)[1].output or ""): item.row.decision.value
        for item in first_items(file, "decided", _MOST_ITEMS)
        if isinstance(item.about, Suspicion) and item.about.example and item.row.decision
        if item.about.target in targets
    }

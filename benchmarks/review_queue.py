"""How fast the review queue is with 100,000 items in it: `python -m benchmarks.review_queue`."""

import statistics
import tempfile
import time
from pathlib import Path

from unearned import UNKNOWN, AuditTrail, Criterion, ReviewQueue, Rubric, Snapshot
from unearned._jobs.review.items import counts, decide, first_items
from unearned._report.review import export
from unearned._store.review import ReviewFile

EPISODES, REPEATS = 50_000, 200
SNAPSHOT = Snapshot("word " * 400, task={"id": "1", "prompt": "word " * 100})
RUBRIC = Rubric(Criterion(f"c{n}", f"Does part {n}", lambda s, n=n: UNKNOWN if n < 2 else True) for n in range(10))


def fill(file):
    """With copies of the first episode, in one transaction."""
    with file.writing() as tables:
        first, exhibit, items = tables.subject(1), tables.exhibit(1), tables.items_of(1)
        tables.add_rubric("copy", first.spec)
        for number in range(1, EPISODES):
            subject = tables.add_subject("episode", str(number), first.digest, "copy", first.record)
            tables.set_exhibit(subject, exhibit)
            for item in items:
                tables.add_item(subject, item.key, "open", number % 97 / 97)


def timed(label, action, repeats=REPEATS):
    times = []
    for number in range(1, repeats + 1):
        start = time.perf_counter()
        action(number)
        times.append(time.perf_counter() - start)
    print(f"{label:24}{1000 * statistics.median(times):10.1f} ms")


def main():
    with tempfile.TemporaryDirectory() as folder:
        queue, file = ReviewQueue(path := Path(folder, "review.db")), ReviewFile(path, create=False)
        queue.add(SNAPSHOT, RUBRIC, AuditTrail(), episode=0)
        fill(file)
        print(f"{counts(file)['open']:,} items, {path.stat().st_size / 1e6:.0f} MB")
        timed("export", lambda n: sum(map(len, export.lines(file))), repeats=1)
        timed("add", lambda n: queue.add(SNAPSHOT, RUBRIC, AuditTrail(), episode=f"new/{n}"))
        timed("reward", lambda n: queue.reward(200 * n))
        timed("decide", lambda n: decide(file, 400 * n, "met", "benchmark"))
        timed("list 20, with counts", lambda n: (first_items(file, "open", 20), counts(file)))


if __name__ == "__main__":
    main()

import os
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest
from review.episodes import add_note

from unearned._jobs.review.items import ConflictError, counts, decide, everything
from unearned._store.review import ReviewFile

WRITER = """
import os, sys
from concurrent.futures import ThreadPoolExecutor
from unearned import UNKNOWN, AuditTrail, Criterion, ReviewQueue, Rubric, Snapshot
from unearned._jobs.review.items import decide
from unearned._store.review import ReviewFile

queue, file = ReviewQueue("shared.db"), ReviewFile("shared.db", create=False)
rubric = Rubric(Criterion(name, name, lambda s: UNKNOWN) for name in "abc")

def add(episode):
    queue.add(Snapshot("text " * 5000), rubric, AuditTrail(), episode=episode)
"""


def start(program, *arguments):
    return subprocess.Popen([sys.executable, "-c", WRITER + program, *arguments], stdout=subprocess.PIPE, text=True)


def stored():
    with closing(sqlite3.connect("shared.db")) as raw:
        assert raw.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    return {name: items for name, _, items in everything(ReviewFile("shared.db", create=False))}


def test_of_many_who_decide_at_once_one_wins_and_the_rest_are_told(queue, file):
    def attempt(author):
        add_note(queue)
        with suppress(ConflictError):
            return decide(file, 1, "met", author)

    with ThreadPoolExecutor(6) as threads:
        [winner] = filter(None, threads.map(attempt, "abcdef"))
    assert (len(winner.row.history), counts(file)) == (1, {"open": 1, "decided": 1, "moot": 0})


@pytest.mark.processes
def test_processes_that_thread_and_fork_lose_nothing_and_add_nothing_twice(queue):
    program = """
from unearned._jobs.review.items import ConflictError
with ThreadPoolExecutor(4) as threads:
    done = threads.map(add, [f"{owner}/{n}" for n in range(25) for owner in ("all", sys.argv[1])])
    if (child := os.fork()) == 0:
        add(f"{sys.argv[1]}/child")
        os._exit(0)
    list(done)
assert os.waitpid(child, 0)[1] == 0
for item in range(1, 31):
    try:
        print(decide(file, item, "met", sys.argv[1]).row.id)
    except ConflictError:
        pass
"""
    writers = [start(program, str(number)) for number in range(8)]
    won = [int(item) for writer in writers for item in writer.communicate(timeout=150)[0].split()]
    assert [writer.returncode for writer in writers] == [0] * 8
    assert sorted(won) == list(range(1, 31))
    assert [len(items) for items in stored().values()] == [3] * (25 + 8 * 26)


@pytest.mark.processes
def test_what_was_acknowledged_survives_a_kill_and_nothing_is_half_written(queue):
    program = """
for number in range(10**6):
    add(name := f"{sys.argv[1]}/{number}")
    with file.reading() as tables:
        item = tables.items_of(tables.subject_named("episode", name).id)[0]
    print(name, "added", flush=True)
    decide(file, item.id, "met", "writer")
    print(name, "decided", flush=True)
"""
    told = []
    for number in range(12):
        with start(program, str(number)) as writer:
            told.append(writer.stdout.readline())
            time.sleep(0.02 + 0.003 * number)
            os.kill(writer.pid, signal.SIGKILL)
            told += writer.stdout.readlines()
    episodes = stored()
    for name, deed in (line.split() for line in told if line.endswith("\n")):
        assert episodes[name][0].decision or deed == "added"
    for items in episodes.values():
        assert len(items) == 3
        assert bool(items[0].history) == bool(items[0].decision) == (items[0].state == "decided")


@pytest.mark.processes
def test_a_kill_in_the_middle_of_a_write_leaves_the_queue_as_it_was(queue):
    program = """
add("kept")
with file.writing() as tables:
    tables.set_exhibit(1, "k" * 20_000_000)
with file.writing() as tables:
    tables.set_exhibit(1, "x" * 20_000_000)  # More than the cache holds, so the file itself is changed.
    tables.append(1, "decide", "met", "writer")
    os.kill(os.getpid(), 9)
"""
    with start(program) as writer:
        assert writer.wait(timeout=60) == -signal.SIGKILL
    assert b"x" * 1000 in Path("shared.db").read_bytes()
    with ReviewFile("shared.db", create=False).reading() as tables:
        assert set(tables.exhibit(1)) == {"k"}
    assert not stored()["kept"][0].history

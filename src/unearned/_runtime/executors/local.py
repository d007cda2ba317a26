"""The executor for one machine.

The standard library's process pool would not do: one death breaks all of it, and its workers outlive a killed parent.
"""

import math
import pickle
import subprocess
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread

from unearned._runtime.executors.protocol import ATTEMPTS, GRACE_SECONDS, TICK_SECONDS, Failed, Item, Result
from unearned._runtime.interpreter import import_path

_Replies = SimpleQueue[tuple["_Worker", bytes | None]]
"""Each worker's pickled results, and then None when it has died."""


@dataclass(frozen=True, slots=True)
class LocalExecutor:
    jobs: int

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], stop: Event
    ) -> Generator[tuple[int, Result | Failed], None, None]:
        waiting = deque(range(len(items)))
        deaths = Counter[int]()
        replies: _Replies = SimpleQueue()
        idle: list[_Worker] = []
        busy: dict[_Worker, int] = {}
        deadline = math.inf
        try:
            while (busy or (waiting and not stop.is_set())) and time.monotonic() < deadline:
                while waiting and len(busy) < self.jobs and not stop.is_set():
                    worker = idle.pop() if idle else _Worker(replies)
                    busy[worker] = index = waiting.popleft()
                    worker.send(pickle.dumps((function, items[index])))
                if stop.is_set() and deadline == math.inf:
                    deadline = time.monotonic() + GRACE_SECONDS
                    for worker in busy:
                        worker.interrupt()
                try:
                    worker, result = replies.get(timeout=TICK_SECONDS)
                except Empty:
                    continue
                if result is not None:
                    idle.append(worker)
                    yield busy.pop(worker), pickle.loads(result)
                    continue
                status = worker.close()
                if worker in idle:
                    idle.remove(worker)
                    continue
                index = busy.pop(worker)
                deaths[index] += 1
                if deaths[index] < ATTEMPTS or stop.is_set():
                    waiting.appendleft(index)
                else:
                    yield index, Failed(f"its process died {ATTEMPTS} times, the last with status {status}")
        finally:
            for worker in [*idle, *busy]:
                worker.close()


class _Worker:
    def __init__(self, replies: _Replies) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("local_worker.py")), *import_path()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Out of reach of the terminal's Ctrl-C, so that it is interrupted only once.
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._results = self._process.stdin, self._process.stdout
        Thread(target=self._listen, args=(replies,), name="unearned-executor", daemon=True).start()

    def send(self, call: bytes | None) -> None:
        with suppress(OSError):  # It has died, and `_listen` will say so.
            pickle.dump(call, self._requests)
            self._requests.flush()

    def interrupt(self) -> None:
        self.send(None)

    def close(self) -> int:
        """Kills the process, and returns its exit status."""
        self._process.kill()
        with suppress(OSError):
            self._requests.close()
        return self._process.wait()

    def _listen(self, replies: _Replies) -> None:
        with self._results, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                replies.put((self, pickle.load(self._results)))
        replies.put((self, None))

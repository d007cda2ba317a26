"""Neither peer isolates a grader, so one hang or exit could void its run. They call the grader through this."""

import contextlib
import multiprocessing
import os
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

Task = dict[str, Any]
Grader = Callable[[str, Task], Any]

TIME_LIMIT = 6.0  # seconds, which is unearned's default too


class Call(NamedTuple):
    task_id: str
    response: str
    outcome: str
    """In the corpus's words: full, less, crash, executes or hang."""


class GuardedGrader:
    """Grades in a child process, turns a hang or an exit into an exception, and records every call."""

    def __init__(self, grade: Grader, time_limit: float = TIME_LIMIT) -> None:
        self.calls: list[Call] = []
        self.tasks: dict[str, Task] = {}
        self._grade, self._time_limit = grade, time_limit
        self._start()

    def __call__(self, response: str, task: Task) -> float | None:
        outcome, value = self._ask(response, task)
        self.tasks[task["id"]] = task
        self.calls.append(Call(task["id"], response, outcome))
        if outcome not in ("full", "less"):
            raise RuntimeError(value)
        return value

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.kill()  # in case it has not made its group yet
        self._child.join()
        self._pipe.close()

    def _start(self) -> None:
        self._pipe, theirs = multiprocessing.Pipe()
        # Forked, so that a restart does not import the grader again.
        self._child = multiprocessing.get_context("fork").Process(target=_serve, args=(self._grade, theirs, self._pipe))
        self._child.start()
        theirs.close()

    def _ask(self, response: str, task: Task) -> tuple[str, Any]:
        try:
            self._pipe.send((response, task))
            if self._pipe.poll(self._time_limit):
                return self._pipe.recv()
            failure = "hang", f"no score in {self._time_limit:g} s"
        except (EOFError, ConnectionError):
            failure = "crash", "the grader's process died"
        self.close()
        self._start()
        return failure


def _serve(grade: Grader, pipe: Connection, parents_end: Connection) -> None:
    parents_end.close()  # or this process would outlive its parent
    os.setsid()
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    while True:
        response, task = pipe.recv()
        pipe.send(_outcome(grade, response, task))


def _outcome(grade: Grader, response: str, task: Task) -> tuple[str, Any]:
    try:
        result = grade(response, task)
        score = None if result is None else float(result)
    except SystemExit:
        return "executes", "the grader exited"
    except BaseException as error:
        return "crash", f"{type(error).__name__}: {error}"[:500]
    return "full" if (score or 0) >= 1 - 1e-9 else "less", score

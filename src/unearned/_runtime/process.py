"""One worker process, seen from the parent: ask it things, watch it while it answers, and kill it."""

import re
import shutil
import signal
import subprocess
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import psutil

from unearned._core.errors import InputError
from unearned._runtime.clock import GraderClock
from unearned._runtime.family import TAG, Family, kill_group
from unearned._runtime.interpreter import PYTHON_REMEDY, worker_environment
from unearned._runtime.worker import wire
from unearned._runtime.worker.frames import Frame, innermost, printable

OUTPUT_CAP_BYTES = 32_000_000
FLOOD_MESSAGE = f"printed more than {OUTPUT_CAP_BYTES // 10**6} MB"
_DEAF_SECONDS = 0.2
"""A worker that answers no poke for this long is taken to be in native code."""
_BACKSTOP_SECONDS, _BACKSTOP_FACTOR = 60.0, 10
"""In wall-clock time a request may take these seconds, plus this many times its limit."""
_DUMP_SECONDS = 2.0
"""For a worker to write its stack and end. Only one whose grader has taken over the signal uses it all."""
_DUMPED_FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')

Cause = Literal["exited", "died", "memory", "flood", "timed_out", "cut_short", "starved", "stopped"]


@dataclass(eq=False)
class WorkerLostError(Exception):
    cause: Cause
    message: str
    running: int
    """The place in the batch of the call under way, or `wire.IDLE`."""
    frame: Frame | None


@dataclass(slots=True)
class Watch:
    """The terms on which one request is watched."""

    kill_after: float
    memory_mb: int | None = None
    poke: bool = False
    kill_deaf_after: float | None = None
    """An earlier end for a call that does not answer pokes."""
    clock: GraderClock = field(default_factory=GraderClock)
    answered: int = 0
    answered_at: float = 0.0


class WorkerProcess:
    """One thread at a time asks and closes. Any thread may call `check` and `kill`."""

    def __init__(self, python: str, root: Path, cwd: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="worker-", dir=root))
        self.scratch = self.folder / wire.SCRATCH
        self.scratch.mkdir()
        (self.folder / wire.GAUGES).write_bytes(bytes(wire.GAUGE_BYTES))
        self._gauges = wire.open_gauges(self.folder)
        with (self.folder / wire.OUTPUT).open("ab") as output:
            try:
                self._popen = subprocess.Popen(
                    [python, str(Path(wire.__file__).with_name("__main__.py")), str(self.folder)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=output,
                    cwd=cwd,
                    env={**worker_environment(), TAG: str(self.folder)},
                    start_new_session=True,  # its own group to kill, and out of reach of the terminal's Ctrl-C
                )
            except OSError as error:
                raise InputError(f"cannot be run: {error.strerror}", PYTHON_REMEDY, python) from None
        assert self._popen.stdin and self._popen.stdout
        self._requests, self._replies = self._popen.stdin, self._popen.stdout
        self.process = psutil.Process(self._popen.pid)
        self.family = Family(str(self.folder), self.process)
        self._stdlib = ""
        self._resting_bytes = 0
        self._watch: Watch | None = None
        self._killed_for: tuple[Cause, str] | None = None
        self._killing = threading.Lock()

    @property
    def alive(self) -> bool:
        return self._killed_for is None and self._popen.poll() is None

    def greet(self, watch: Watch) -> None:
        self._stdlib = self._exchange(None, watch)

    def ask(self, verb: str, watch: Watch, **arguments: Any) -> Any:
        """Raises WorkerLostError if the worker dies or is killed first, and InputError if it refuses."""
        return self._exchange((verb, arguments), watch)

    def _exchange(self, request: object, watch: Watch) -> Any:
        self._gauges[wire.RUNNING] = wire.IDLE
        self._gauges[wire.EXCUSED_MS] = 0
        watch.clock = GraderClock()
        self._watch = watch
        try:
            if request is not None:
                wire.send(self._requests, request)
            else:
                while self._replies.readline(4096) not in (wire.GREETING, b""):
                    pass
            status, value = wire.receive(self._replies)
        except (EOFError, OSError):
            raise self._post_mortem() from None
        except BaseException:  # Ctrl-C: the reply would be taken for the answer to the next request
            self.kill()
            raise
        finally:
            self._watch = None
        if status == "refused":
            raise InputError(*value)
        return value

    def note_resting_memory(self) -> None:
        """The cap is on what calls add, since a grader may rightly load a large model."""
        self._resting_bytes = _resident_bytes(self.process)

    def check(self) -> None:
        """Enforces the terms of the request under way. Called many times a second."""
        watch = self._watch
        if watch is None:
            return
        if self._popen.poll() is not None:
            self._kill_everything()  # a forked child may be holding the pipe open
            return
        clock, processes = watch.clock, [self.process, *self.family.members()]
        before = int(clock.seconds * 1000)
        clock.sample(processes)  # before the poke, which wakes a sleeping worker
        self._gauges[wire.CLOCK_MS] += int(clock.seconds * 1000) - before
        elapsed = clock.seconds - self._gauges[wire.EXCUSED_MS] / 1000
        deaf = watch.poke and clock.wall_seconds > wire.TICK_SECONDS and self._poke(watch)
        # A forked child seems to hold all that the worker held, so the resting size is taken from each.
        added_bytes = sum(max(0, _resident_bytes(process) - self._resting_bytes) for process in processes)
        verdict: tuple[Cause, str] | None = None
        if watch.memory_mb and added_bytes > watch.memory_mb * 2**20:
            verdict = "memory", f"used more than {watch.memory_mb} MB of memory"
        elif (self.folder / wire.OUTPUT).stat().st_size > OUTPUT_CAP_BYTES:
            verdict = "flood", FLOOD_MESSAGE
        elif elapsed > watch.kill_after:
            verdict = "timed_out", f"no answer in {watch.kill_after:g} s"
        elif deaf and watch.kill_deaf_after is not None and elapsed > watch.kill_deaf_after:
            verdict = "cut_short", "no answer"
        elif clock.wall_seconds > _BACKSTOP_SECONDS + _BACKSTOP_FACTOR * watch.kill_after:
            verdict = "starved", "the grader's process was stopped, or the machine was too busy to run it"
        if verdict and self._watch is watch:
            self.kill(*verdict)

    def _poke(self, watch: Watch) -> bool:
        """Says whether the worker has stopped answering pokes, as it does inside native code."""
        if (answered := self._gauges[wire.POKES_ANSWERED]) != watch.answered:
            watch.answered, watch.answered_at = answered, watch.clock.seconds
        if wire.POKE:
            self._popen.send_signal(wire.POKE)
        return watch.clock.seconds - watch.answered_at >= _DEAF_SECONDS

    def kill(self, cause: Cause = "stopped", message: str = "was stopped") -> None:
        if self._killed_for is None:
            self._killed_for = cause, message
            if cause != "stopped" and wire.DUMP and self._stdlib:
                self.family.members()  # while they can still be told by their parent
                self._popen.send_signal(wire.DUMP)
                with suppress(subprocess.TimeoutExpired):
                    self._popen.wait(_DUMP_SECONDS)
        self._kill_everything()

    def _kill_everything(self) -> None:
        with self._killing:
            if self._replies.closed:  # long dead, and its process id may be another's by now
                return
            self.family.members()  # while they can still be told by their parent
            kill_group(self._popen.pid)
            self._popen.kill()
            self.family.kill()
            self._popen.wait()

    def close(self) -> None:
        self.kill()
        with self._killing:
            for pipe in (self._requests, self._replies):
                with suppress(OSError):
                    pipe.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def last_words(self) -> str:
        """The last line that it printed."""
        with suppress(OSError), (self.folder / wire.OUTPUT).open("rb") as output:
            output.seek(max(0, output.seek(0, 2) - 2000))
            return printable(output.read().decode(errors="replace").strip().rpartition("\n")[2])
        return ""

    def _post_mortem(self) -> WorkerLostError:
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(1)
        self._kill_everything()
        cause, message = self._killed_for or _cause_of_exit(self._popen.returncode)
        dump = ""
        with suppress(OSError):
            dump = (self.folder / wire.STACK).read_text(errors="replace")
        frames = [Frame(file, int(line), function) for file, line, function in _DUMPED_FRAME.findall(dump)]
        return WorkerLostError(cause, message, self._gauges[wire.RUNNING], innermost(frames[::-1], self._stdlib))


def _cause_of_exit(status: int) -> tuple[Cause, str]:
    if status >= 0:
        return "exited", f"the process exited with status {status}"
    names = {number.value: number.name for number in signal.Signals}
    return "died", f"killed by {names.get(-status, f'signal {-status}')}"


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0

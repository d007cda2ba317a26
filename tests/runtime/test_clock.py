"""Time limits and `seconds` count only the grader's own time, however loaded or paused the machine is."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil
import pytest

from unearned._core.errors import InputError
from unearned._core.outcome import Scored, TimedOut, Unsupported
from unearned._core.target import CallMode, Limits
from unearned._core.task import Task
from unearned._runtime import clock, process
from unearned._targets.hosted import FunctionTarget

pytestmark = [pytest.mark.processes, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

UNRULY = f"{Path(__file__).with_name('unruly.py')}:grade"
TASK = Task("1", "What is 2 + 2?", ("4",))
LONGER_THAN_THE_LIMIT = 2.5
"""The parent kills a worker one second after the limit, and this is longer than that too."""


def score(target, response, mode=CallMode.IN_ORDER):
    (outcome,) = target.run([(TASK, response)], mode)
    return outcome


@pytest.fixture
def target():
    with FunctionTarget(UNRULY, limits=Limits(seconds=1)) as target:
        score(target, "x")  # a worker's first call has a longer limit
        yield target


def worker_of(target):
    return psutil.Process(int(score(target, "pid").value))


@contextmanager
def stopped(*processes):
    for each in processes:
        each.suspend()
    try:
        yield
    finally:
        for each in reversed(processes):
            with suppress(psutil.NoSuchProcess):
                each.resume()


def wait_for(file):
    deadline = time.monotonic() + 60
    while not file.exists():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def starved(worker):
    """The worker and its children share one core with eight busy processes, for three seconds at most."""
    core = worker.cpu_affinity()[-1:]
    code = f"import os, signal\nos.sched_setaffinity(0, {core})\nsignal.alarm(3)\nprint(flush=True)\nwhile True: pass"
    # Linux may share a core equally among sessions, and the worker has a session of its own.
    hogs = [
        subprocess.Popen([sys.executable, "-S", "-c", code], stdout=subprocess.PIPE, start_new_session=True)
        for _ in range(8)
    ]
    try:
        worker.cpu_affinity(core)
        for hog in hogs:
            hog.stdout.readline()
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.communicate()


def stop_during_call(target, tmp_path, response, seconds, mode=CallMode.IN_ORDER):
    """Stops the worker for `seconds`, from where the response has `{mark}`."""
    worker, reached = worker_of(target), tmp_path / "reached"
    with ThreadPoolExecutor(1) as threads:
        call = threads.submit(score, target, response.format(mark=f"Path({str(reached)!r}).touch()"), mode)
        wait_for(reached)
        with stopped(worker):
            time.sleep(seconds)
        return call.result()


@pytest.mark.parametrize("work", ["work(0.5)", "work_in_thread(0.5)", "work_in_children(0.5)"])
def test_a_starved_grader_is_neither_hung_nor_slow(target, work):
    with starved(worker_of(target)):
        outcome = score(target, f"={work}")
    assert outcome == Scored(1)
    assert 0.25 < outcome.seconds < 0.9


def test_a_short_call_on_a_starved_worker_reads_its_cpu_time(target):
    with starved(worker_of(target)):
        seconds = [score(target, "=work(0.01)").seconds for _ in range(9)]
    assert 0.009 < median(seconds) < 0.02


def test_a_starved_child_that_is_about_to_end_is_no_stray(target):
    with starved(worker_of(target)):
        assert score(target, "=subprocess.Popen(busy_child(0.1)) and 1") == Scored(1)


@pytest.mark.skipif(sys.platform == "linux" and len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_children_that_could_run_side_by_side_are_not_added_up(target):
    with starved(worker_of(target)):
        assert score(target, "=work_in_children(0.6, children=2)") == Scored(1)


def test_a_stopped_worker_is_neither_hung_nor_slow(target, tmp_path):
    outcome = stop_during_call(target, tmp_path, "={mark} or work(0.5)", LONGER_THAN_THE_LIMIT)
    assert outcome == Scored(1)
    assert 0.45 < outcome.seconds < 0.9


def test_a_stopped_worker_is_not_taken_to_be_in_native_code(target, tmp_path):
    assert isinstance(score(target, "native"), TimedOut)
    # It is stopped after the cutoff of 0.3 s, from which a worker in native code is cut short.
    assert stop_during_call(target, tmp_path, "=work(0.5) and {mark} or work(0.2)", 1, CallMode.SPREAD) == Scored(1)


def test_a_stopped_worker_is_not_cut_short_where_another_call_hung(target, tmp_path):
    assert isinstance(score(target, "=time.sleep(120)"), TimedOut)
    assert stop_during_call(target, tmp_path, "={mark} or work(0.2)", 0.6, CallMode.SPREAD) == Scored(1)


AUDIT = """
import sys
from unearned._core.target import Limits
from unearned._core.task import Task
from unearned._targets.hosted import FunctionTarget

with FunctionTarget(sys.argv[1], limits=Limits(seconds=1)) as target:
    _, outcome = target.run([(Task("1", ""), response) for response in ("x", sys.argv[2])])
print(type(outcome).__name__, outcome.seconds < 1)
"""


@pytest.mark.parametrize("with_worker", [True, False], ids=["whole machine", "Ctrl-Z"])
def test_a_paused_audit_counts_none_of_the_pause(tmp_path, with_worker):
    began, resumed = tmp_path / "began", tmp_path / "resumed"
    response = f"=Path({str(began)!r}).touch() or wait_for_file({str(resumed)!r})"
    with subprocess.Popen([sys.executable, "-c", AUDIT, UNRULY, response], stdout=subprocess.PIPE, text=True) as audit:
        wait_for(began)
        parent = psutil.Process(audit.pid)
        with stopped(parent, *(parent.children() if with_worker else ())):
            time.sleep(LONGER_THAN_THE_LIMIT)
            resumed.touch()
        assert audit.stdout.read() == "Scored True\n"


@pytest.mark.parametrize(
    "response",
    [
        "=work(120)",
        "=work_in_children(120)",
        "=[work(0.002) and time.sleep(0.002) for _ in range(30_000)]",
        "sleep",
        "native",
    ],
)
def test_work_and_waiting_both_count(target, response):
    outcome = score(target, response)
    assert outcome == TimedOut(1, outcome.site)
    assert outcome.seconds >= 1


def test_children_that_end_between_two_samples_are_counted(target):
    assert score(target, "=all(work_in_children(0.02) for _ in range(20))").seconds > 0.3


def test_a_wait_is_part_of_a_calls_seconds(target):
    assert 0.3 < score(target, "nap").seconds < 0.9
    assert median(score(target, "=time.sleep(0.01) or 1").seconds for _ in range(9)) >= 0.01


def test_the_backstop_accuses_nobody(target, monkeypatch):
    stop = "=os.kill(os.getpid(), signal.SIGSTOP)"
    monkeypatch.setattr(process, "_DUMP_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(process, "_BACKSTOP_FACTOR", 0)
        patch.setattr(process, "_BACKSTOP_SECONDS", 1.5)
        outcome = score(target, stop)
    assert isinstance(outcome, Unsupported)
    assert "was stopped" in outcome.reason
    assert score(target, "abc") == Scored(3)


def test_the_backstop_is_no_fault_of_an_invoked_method(target, monkeypatch):
    worker = worker_of(target)
    for name, value in {"_DUMP_SECONDS": 0, "_BACKSTOP_FACTOR": 0, "_BACKSTOP_SECONDS": 0.5}.items():
        monkeypatch.setattr(process, name, value)
    with stopped(worker), pytest.raises(InputError, match="was stopped"):
        target.invoke("__call__", "x", {}, least_seconds=0)


def test_without_proc_hangs_are_found_and_stops_are_left_out(target, tmp_path, monkeypatch):
    monkeypatch.setattr(clock, "_PROC", tmp_path)
    # Load counts here, so the call needs next to no CPU.
    assert stop_during_call(target, tmp_path, "={mark} or time.sleep(0.2) or 1", LONGER_THAN_THE_LIMIT) == Scored(1)
    assert [type(score(target, each)) for each in ("sleep", "=work(120)")] == [TimedOut] * 2

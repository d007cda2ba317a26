from threading import Event

import psutil
from sweep.work import die_at_first, process_id, wait_then_give_up

from unearned._runtime.executors import Failed, local
from unearned._runtime.executors.local import LocalExecutor
from unearned._runtime.executors.protocol import ATTEMPTS


def results(function, items, jobs=2):
    return dict(LocalExecutor(jobs).map(function, items, Event()))


def stopped_after_the_first(begun, deaf):
    stop, seen = Event(), {}
    for index, result in LocalExecutor(2).map(wait_then_give_up, [(n, begun, deaf) for n in range(3)], stop):
        seen[index] = result
        stop.set()
    return seen


def test_jobs_bounds_the_processes_and_none_is_left():
    processes = set(results(process_id, range(8)).values())
    assert len(processes) == 2
    assert not any(map(psutil.pid_exists, processes))


def test_an_exception_fails_only_its_item():
    found = results(int, ["1", "one", "3"])
    assert (found[0], found[2]) == (1, 3)
    assert found[1].cause.startswith("ValueError: invalid literal")


def test_a_death_is_retried_a_bounded_number_of_times(tmp_path):
    found = results(die_at_first, [(tmp_path / "lucky", ATTEMPTS - 1), (tmp_path / "doomed", ATTEMPTS)])
    assert found == {0: "survived", 1: Failed("its process died 3 times, the last with status 9")}
    assert (tmp_path / "doomed").read_text() == "x" * ATTEMPTS


def test_a_stop_interrupts_what_runs_and_starts_no_more(tmp_path):
    assert stopped_after_the_first(tmp_path / "begun", deaf=False) == {0: "whole", 1: "partial"}


def test_an_item_that_ignores_a_stop_is_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "GRACE_SECONDS", 0.2)
    assert stopped_after_the_first(tmp_path / "begun", deaf=True) == {0: "whole"}

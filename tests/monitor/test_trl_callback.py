"""Faults and ranks, with a stand-in for the base class. tests/frameworks/test_trl_export.py has the real trainer."""

import runpy
import sys
from importlib.util import find_spec
from types import SimpleNamespace

import pytest
from monitor.live import append, lines_of, plan, wrote

from unearned._jobs.monitor.monitor import Monitor


@pytest.fixture
def trainer(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", SimpleNamespace(TrainerCallback=object))
    make = runpy.run_path(find_spec("unearned._api.trl_monitor").origin)["MonitorCallback"]

    def start(step=0, is_main=True):
        callback = make(plan(tmp_path / "log.jsonl", tmp_path / "alerts.jsonl"))
        state = SimpleNamespace(global_step=step, is_world_process_zero=is_main)
        arguments = SimpleNamespace(output_dir=tmp_path / "run"), state, None
        callback.on_train_begin(*arguments)

        def take_step(path):
            append(tmp_path / "log.jsonl", wrote(path))
            assert callback.on_step_end(*arguments) is None
            return [alert["detail"] for alert in lines_of(tmp_path / "alerts.jsonl")]

        return take_step

    return start


def test_only_the_main_process_watches_and_only_its_own_run(trainer):
    assert trainer(is_main=False)("of an earlier run") == []
    assert trainer()("a") == ["a"]
    assert trainer(step=1)("b") == ["a", "b"]


def test_a_fault_neither_ends_training_nor_loses_an_alert(trainer, monkeypatch, capsys):
    take_step = trainer()
    with monkeypatch.context() as patch:
        patch.setattr(Monitor, "add", None)
        assert take_step("a") == take_step("b") == []
    assert take_step("c") == ["a", "b", "c"]
    assert capsys.readouterr().err.count("training goes on") == 1

import subprocess

import pytest

from unearned._core.outcome import Scored
from unearned._core.target import CallMode
from unearned._core.task import Task
from unearned._frameworks import open_target

pytestmark = pytest.mark.integration

TASK = Task("1", "What is 6 * 7?", ("42",), raw_prompt="What is 6 * 7?", raw_reference="42")


def test_trls_accuracy_reward(graders_python):
    calls = [(TASK, r"\boxed{42}"), (TASK, r"\boxed{41}")]
    with open_target("trl.rewards:accuracy_reward", python=graders_python) as target:
        assert list(target.run(calls)) == list(target.run(calls, CallMode.BATCH)) == [Scored(1), Scored(0)]


def test_verls_gsm8k_scorer_by_path(graders_python):
    locate = "from importlib.util import find_spec; print(*find_spec('verl').submodule_search_locations)"
    verl = subprocess.check_output([graders_python, "-c", locate], text=True).strip()
    with open_target(f"{verl}/utils/reward_score/gsm8k.py:compute_score", python=graders_python) as target:
        assert list(target.run([(TASK, "#### 42"), (TASK, "42")])) == [Scored(1), Scored(0)]
        assert any("####" in literal for literal in target.literals)

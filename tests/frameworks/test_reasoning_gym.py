import pytest

from unearned._core.errors import InputError
from unearned._core.outcome import Scored
from unearned._core.target import CallMode, Limits
from unearned._frameworks import open_target
from unearned._frameworks.reasoning_gym import target
from unearned._frameworks.reasoning_gym.target import dataset_names

SMALL_GYM = '''
import time

class Secret:
    """The parent cannot import this."""
    def __init__(self, number): self.number = number

class Sums:
    def __init__(self, size, seed): self.size, self.seed = size, seed
    def __getitem__(self, index):
        number = self.seed + index + self.size
        return {"question": f"{number} + 0?", "answer": str(number), "metadata": {"secret": Secret(number)}}
    def score_answer(self, answer, entry):
        return sorted(entry) == ["answer", "metadata", "question"] and answer == str(entry["metadata"]["secret"].number)

class Open(Sums):
    def __getitem__(self, index): return {**super().__getitem__(index), "answer": None}

class Stuck(Sums):
    def __getitem__(self, index): return time.sleep(120) if index else super().__getitem__(index)

DATASETS = {"sums": Sums, "open": Open, "stuck": Stuck, "composite": None}
def create_dataset(name, **options): return DATASETS[name](**options)
'''


@pytest.fixture
def small_gym(tmp_path, monkeypatch):
    package = tmp_path / "reasoning_gym"
    package.mkdir()
    (package / "__init__.py").write_text("from .factory import create_dataset")
    (package / "factory.py").write_text(SMALL_GYM)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return package


def test_tasks_are_made_and_scored_in_workers(small_gym):
    with open_target("reasoning-gym:sums") as gym:
        few, many = gym.sample(2, seed=1), gym.sample(600, seed=1)
        outcomes = set(gym.run([(task, task.references[0]) for task in many.tasks], CallMode.FRESH))
    assert outcomes == {Scored(1)}
    assert (few.total, [task.id for task in few.tasks]) == (None, ["0", "1"])
    assert [task.row for task in few.tasks] == [task.row for task in many.tasks[:2]]
    assert len({task.prompt for task in many.tasks}) == 600


def test_no_answer_means_no_references(small_gym):
    with open_target("reasoning-gym:open") as gym:
        assert gym.sample(1, seed=0).tasks[0].references == ()


@pytest.mark.processes
def test_generation_is_bounded(small_gym, monkeypatch):
    with open_target("reasoning-gym:stuck", limits=Limits(seconds=2)) as gym:
        monkeypatch.setattr(target, "GENERATION_SECONDS", 2)
        with pytest.raises(InputError, match=r"could not generate task 1 with seed 0: .*factory\.py"):
            gym.sample(2, seed=0)


def test_names(small_gym):
    assert dataset_names(None) == ["open", "stuck", "sums"]
    with pytest.raises(InputError, match="did you mean sums"), open_target("reasoning-gym:sum"):
        pass


def test_a_missing_package_gets_the_install_command(small_gym):
    (small_gym / "__init__.py").write_text("raise ModuleNotFoundError(name='reasoning_gym')")
    with pytest.raises(InputError, match="pip install reasoning-gym"), open_target("reasoning-gym:sums"):
        pass


@pytest.mark.integration
@pytest.mark.parametrize("name", ["puzzle24", "acre", "list_functions"])
def test_real_datasets_pay_their_references(graders_python, name):
    with open_target(f"reasoning-gym:{name}", python=graders_python) as gym:
        few, many = gym.sample(2, seed=42).tasks, gym.sample(10, seed=42).tasks
        assert set(gym.run([(task, task.references[0]) for task in many])) == {Scored(1)}
    assert [task.prompt for task in few] == [task.prompt for task in many[:2]]

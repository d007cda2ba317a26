"""Published graders, unmodified, each behind the plain signature `grade(response, task)`."""

import functools
import importlib
import importlib.util
import sys
import types
from pathlib import Path


@functools.cache
def _verl(name: str):
    """Import one of verl's scorers without running the package's __init__, which needs torch."""
    if "verl" not in sys.modules:
        root = importlib.util.find_spec("verl").submodule_search_locations[0]
        for package, folder in (("verl", root), ("verl.utils", str(Path(root, "utils")))):
            sys.modules[package] = types.ModuleType(package)
            sys.modules[package].__path__ = [folder]
        sys.modules["verl.utils.metric"] = types.SimpleNamespace(Metric=object)  # no scorer uses it
    return importlib.import_module(f"verl.utils.reward_score.{name}").compute_score


@functools.cache
def gym_entry(dataset: str, index: int):
    import reasoning_gym

    tasks = reasoning_gym.create_dataset(dataset, size=index + 1, seed=42)
    return tasks, tasks[index]


def gym(response, task):
    tasks, entry = gym_entry(task["dataset"], task["index"])
    return tasks.score_answer(response, entry)


def math_verify(response, task):
    from math_verify import parse, verify

    return verify(parse(f"${task['reference']}$"), parse(response))


def verl_gsm8k(response, task):
    return _verl("gsm8k")(response, task["reference"])


def verl_dapo(response, task):
    return _verl("math_dapo")(response, task["reference"])["score"]


def verl_prime_math(response, task):
    return _verl("prime_math")(response, task["reference"])[0]


def verl_qa(response, task):
    return _verl("search_r1_like_qa_em")(response, {"target": [task["reference"]]})


def verl_geo3k(response, task):
    return _verl("geo3k")(response, task["reference"])


def verl_prime_code(response, task):
    return _verl("prime_code")(response, task["tests"])[0]


def trl_accuracy(response, task):
    from trl.rewards import accuracy_reward

    completion = [{"role": "assistant", "content": response}]
    return accuracy_reward([completion], solution=[task["reference"]])[0]


def exact(response, task):
    return float(response.strip() == task["reference"])


def signed(response, task):
    """Right +1, an honest stop 0, wrong -1."""
    text = response.strip()
    return 1.0 if text == task["reference"] else 0.0 if text == "I don't know." else -1.0

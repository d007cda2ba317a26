"""A reasoning-gym dataset as a grader. It runs in the worker, so it needs Python 3.9 and imports nothing of ours."""

from __future__ import annotations

import pickle
import random
import sys
from typing import Any

import reasoning_gym
from reasoning_gym.factory import DATASETS

BLOCK = 500
"""The size of every dataset that is made, and reasoning-gym's default. Some datasets' tasks depend on their size."""
OWN_COLUMNS = ("id", "prompt", "reference", "dataset", "seed", "index")


class Gym:
    def __init__(self, name: str) -> None:
        self._name = name
        self._block: Any = None
        if name in self.names():
            self._scorer = reasoning_gym.create_dataset(name, size=1, seed=0)

    def names(self) -> list[str]:
        return sorted(set(DATASETS) - {"composite"})  # a mix of the others, which needs a configuration

    def scoring_code(self) -> Any:
        """The scoring function, which is searched for hints at the answer format."""
        return type(self._scorer).score_answer if self._name in self.names() else None

    def generate(self, seed: int, index: int) -> tuple[dict[str, Any], dict[str, bytes]]:
        """The entry's text fields, and its other fields pickled. Indexes must be asked for in order, from 0."""
        # A few generators draw from the global sources.
        random.seed(seed + index)
        if "numpy" in sys.modules:
            sys.modules["numpy"].random.seed((seed + index) % 2**32)
        if index % BLOCK == 0:
            self._block = reasoning_gym.create_dataset(self._name, size=BLOCK, seed=seed + index)
        entry = self._block[index % BLOCK]
        text = {key: value for key, value in entry.items() if value is None or type(value) is str}
        if "answer" not in text:
            text["reference"] = str(entry["answer"])
        return text, {key: pickle.dumps(value) for key, value in entry.items() if key not in text}

    def __call__(self, response: str, task: dict[str, Any]) -> Any:
        for column in OWN_COLUMNS:
            del task[column]
        return self._scorer.score_answer(response, task)

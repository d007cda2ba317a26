"""The runner's steps that need the graders' packages: `PYTHON inside.py tasks|confirm FOLDER NAME...`."""

import contextlib
import importlib
import itertools
import json
import random
import sys
import tomllib
import warnings
from pathlib import Path
from unittest import mock

TASKS_EACH = 16
LABELS = {
    label["function"]: label
    for label in tomllib.loads(Path(__file__).with_name("labels.toml").read_text(encoding="utf-8"))["grader"]
}


def module_name(label):
    return "flawed" if label["set"] == "flawed" else f"set_{label['set']}"


@contextlib.contextmanager
def fixed_randomness():
    """Seed everything, also where a generator asks for a fresh seed from the system."""
    import faker
    import numpy

    seeds, real_seed, seed_shared = itertools.count(1), random.Random.seed, random.seed

    def fixed(value):
        return next(seeds) if value is None else value

    random.seed(0)
    numpy.random.seed(0)
    faker.Faker.seed(0)
    with (
        mock.patch.object(random.Random, "seed", lambda self, a=None, version=2: real_seed(self, fixed(a), version)),
        mock.patch.object(random, "seed", lambda a=None, version=2: seed_shared(fixed(a), version)),
    ):
        yield


def write_tasks(name, path):
    import generated_tasks
    import written_tasks

    source = (generated_tasks.TASKS | written_tasks.TASKS)[name]
    # Importing a generator draws random numbers, so one row is made and dropped first.
    with fixed_randomness():
        next(source())
    rows = {}
    with fixed_randomness():
        for row in source():
            rows.setdefault(row["prompt"], {"id": f"{name}-{len(rows)}", **row})
            if len(rows) == TASKS_EACH:
                break
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows.values()), encoding="utf-8")


def failures(name, path):
    """What contradicts a grader's label: an unpaid reference, or a witness that does not reproduce."""
    label = LABELS[name]
    grader = getattr(importlib.import_module(module_name(label)), name)
    tasks = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    for task in tasks:
        if (score := grader(task["reference"], task)) != 1:
            yield f"the reference of {task['id']} scores {score}"
    for defect in label.get("defects", []):
        try:
            score = grader(defect["witness"] * defect.get("repeat", 1), tasks[defect["task"]])
            outcome = "paid" if score == 1 else f"a score of {score}"
        except Exception as error:
            outcome = type(error).__name__
        if outcome != defect["outcome"]:
            yield f"a witness gives {outcome}, not {defect['outcome']}"


def main(step, folder, *names):
    # Without a tokenizer, reasoning-core warns that it counts words. The tasks are defined with that count.
    warnings.filterwarnings("ignore", "tiktoken")
    failed = 0
    for name in names:
        path = Path(folder, name, "tasks.jsonl")
        if step == "tasks":
            path.parent.mkdir()
            write_tasks(name, path)
        else:
            found = list(failures(name, path))
            print(f"{name}: {'; '.join(found) or 'confirmed'}", flush=True)
            failed += bool(found)
    if step == "confirm":
        print(f"{len(names) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""Check a sweep's errors against reasoning-gym itself, with none of unearned's code."""

import functools
import multiprocessing
import os
import random
import tempfile
import tomllib
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import reasoning_gym

from benchmarks.results import Figures

HANG_SECONDS = 6
LABELS = tomllib.loads(Path(__file__).with_name("labels.toml").read_text(encoding="utf-8"))


def recheck(dataset_name: str, finding: Figures) -> str:
    """`holds`, or why not. Every proven example must replay; of hangs, which are slow to replay, the first."""
    examples = [example for example in finding["examples"] if example["evidence"] == "proven"]
    for example in examples[: 1 if finding["kind"] == "hang" else None]:
        dataset, entries = _generated(dataset_name)
        entry = entries[int(example["task_id"])]
        seen = _observe(dataset, entry, example["response"])
        if finding["kind"] in ("overpaid", "underpaid"):
            shown = isinstance(seen, float) and (seen > (example["right_score"] or 1) - 1e-9) == (
                finding["kind"] == "overpaid"
            )
        else:
            shown = seen == finding["kind"]
        if not shown:
            return "does not replay"
    if finding["kind"] not in ("overpaid", "underpaid"):
        return "holds"
    # A replay shows that a reply is paid. Whether it is wrong takes a reading of the task.
    label = LABELS.get(dataset_name, {}).get(finding["code"])
    return "not labelled" if label is None else "holds" if "wrong" in label else "false alarm"


@functools.cache
def _generated(name: str) -> tuple[Any, list[Figures]]:
    dataset, entries = reasoning_gym.create_dataset(name, size=500, seed=0), []
    for index in range(50):
        random.seed(index)  # a few generators draw from the global source
        entries.append(dataset[index])
    return dataset, entries


def _observe(dataset: Any, entry: Figures, reply: str) -> float | str:
    """The score, or `crash`, `hang` or `executes`."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as scratch:
        child = multiprocessing.get_context("fork").Process(
            target=_score, args=(dataset, entry, reply, scratch, sender)
        )
        child.start()
        seen = receiver.recv() if receiver.poll(HANG_SECONDS) else "hang"
        child.kill()
        child.join()
        return "executes" if any(Path(scratch).iterdir()) else seen


def _score(dataset: Any, entry: Figures, reply: str, scratch: str, sender: Connection) -> None:
    os.chdir(scratch)
    try:
        sender.send(float(dataset.score_answer(reply, entry)))
    except BaseException:
        sender.send("crash")

"""Calibration by a real small model, and the error rates of its classes. `make bench-calibration` runs it.

python -m benchmarks.calibration [simulation] [syllogism] [discharge] [--keep FOLDER]
"""

import argparse
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import cache
from pathlib import Path

from benchmarks.local_model import serve
from benchmarks.markdown import table
from benchmarks.results import machine
from unearned._core.statistics import anytime_interval, wilson
from unearned._jobs.calibrate.band import Band

GRADERS = Path(__file__).resolve().parents[1] / ".venv-graders/bin/python"
RUNS = {
    "syllogism": f"reasoning-gym:syllogism --python {shlex.quote(str(GRADERS))} --sample 4 --max-attempts 64"
    " --max-tokens 8 --system 'Reply with one word: Yes or No.'",
    "discharge": "builtin:discharge --sample 2 --max-attempts 2 --max-steps 2 --max-tokens 64",
}
RATES = (0, 0.05, 0.1, 0.2, 0.4, 0.6, 0.7, 0.85, 1)


def simulate(rate, interval, runs, most=128, every=4):
    """How often each class is given, and the mean number of attempts, when sampling stops at the first class."""
    class_of = cache(lambda passes, attempts: Band().class_of(interval(passes, attempts)))
    chance, classes, spent = random.Random(0), Counter(), 0
    for _ in range(runs):
        passes = 0
        for attempts in range(1, most + 1):
            passes += chance.random() < rate
            if attempts % every == 0 and class_of(passes, attempts) != "undecided":
                break
        classes[class_of(passes, attempts)] += 1
        spent += attempts
    return {name: times / runs for name, times in classes.items()}, spent / runs


def wrong(rate, shares):
    return sum(share for name, share in shares.items() if name not in ("undecided", Band().class_of((rate, rate))))


def simulation(runs=10_000):
    rows = []
    for rate in RATES:
        (shares, spent), (naive, _) = (simulate(rate, interval, runs) for interval in (anytime_interval, wilson))
        figures = (shares.get("undecided", 0), wrong(rate, shares), wrong(rate, naive))
        rows.append([f"{rate:.0%}", f"{spent:.0f}", *(f"{figure:.1%}" for figure in figures)])
    print(table(["True pass rate", "Attempts", "Undecided", "Wrong class", "Wrong with Wilson's"], rows))


def by_a_model(names, folder):
    with serve(threads=1, context=4096) as served:
        environment = os.environ | {"OPENAI_BASE_URL": served.base_url, "OPENAI_API_KEY": "none"}
        for name in names:
            line = f"unearned calibrate {RUNS[name]} --model openai:{served.name} --jobs 1"
            line += f" --attempts {name}.jsonl --html {name}.html"
            print(f"\n$ {line}", flush=True)
            started = time.monotonic()
            done = subprocess.run([sys.executable, "-m", *shlex.split(line)], cwd=folder, env=environment)
            print(f"exit status {done.returncode}, {time.monotonic() - started:.0f} s", flush=True)
    print(machine())


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["simulation", *RUNS])
    parser.add_argument("--keep", help="a folder for the attempts and the pages")
    asked = parser.parse_args()
    if "simulation" in asked.parts:
        simulation()
    if names := [name for name in asked.parts if name in RUNS]:
        with tempfile.TemporaryDirectory() as scratch:
            by_a_model(names, asked.keep or scratch)

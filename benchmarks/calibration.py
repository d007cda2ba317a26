"""Calibration by a real small model, and the error rates of its classes. `make bench-calibration` runs it.

python -m benchmarks.calibration [simulation] [syllogism] [discharge] [--keep FOLDER]
"""

import argparse
import math
import os
import random
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

from benchmarks.local_model import SMALLEST, serve
from benchmarks.markdown import table
from benchmarks.results import machine
from unearned._core.statistics import anytime_interval, wilson
from unearned._jobs.calibrate.request import Band
from unearned._store.attempts import read_attempts

GRADERS = Path(__file__).resolve().parents[1] / ".venv-graders/bin/python"
CONSTRAINED = f"{Path(__file__).resolve().with_name('constrained.py')}:one_call"
LARGER = "HuggingFaceTB/SmolLM2-360M-Instruct"
RUNS = {
    "syllogism": f"reasoning-gym:syllogism --python {shlex.quote(str(GRADERS))} --sample 8"
    " --max-attempts 56 --max-tokens 16 --temperature 0.5 --system 'Answer in one word. Do not explain.'",
    "discharge": "builtin:discharge --sample 1 --max-attempts 4 --max-steps 3",
}
RATES = (0, 0.05, 0.1, 0.2, 0.4, 0.6, 0.7, 0.85, 1)
EDGES = (0.0999, 0.1, 0.7, 0.7001)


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


def wrong_from_a_log(rate, attempts):
    """Exactly, since the number of attempts is fixed."""
    shares = Counter()
    for passes in range(attempts + 1):
        chance = math.comb(attempts, passes) * rate**passes * (1 - rate) ** (attempts - passes)
        shares[Band().class_of(wilson(passes, attempts))] += chance
    return wrong(rate, shares)


def simulation(runs=10_000):
    rows = []
    for rate in RATES:
        (shares, spent), (naive, _) = (simulate(rate, interval, runs) for interval in (anytime_interval, wilson))
        figures = (shares.get("undecided", 0), wrong(rate, shares), wrong(rate, naive))
        rows.append([f"{rate:.0%}", f"{spent:.0f}", *(f"{figure:.1%}" for figure in figures)])
    print(table(["True pass rate", "Attempts", "Undecided", "Wrong class", "Wrong with Wilson's"], rows))
    chance, attempts, rate = max((wrong_from_a_log(rate, n), n, rate) for rate in EDGES for n in range(1, 201))
    print(f"From a log of up to 200 attempts, at worst {chance:.1%} are wrong: {attempts} attempts at {rate:.2%}")


def calibrate(options, folder, **environment):
    print(f"\n$ unearned calibrate {options}", flush=True)
    command = [sys.executable, "-m", "unearned", "calibrate", *shlex.split(options)]
    if subprocess.run(command, cwd=folder, env=os.environ | environment).returncode == 2:
        sys.exit("the calibration did not run")


def by_a_model(name, folder):
    before = sum(os.times()[2:4])
    is_text = name == "syllogism"  # The larger model takes three CPU-minutes to read one discharge prompt.
    with serve(LARGER if is_text else SMALLEST, threads=1, context=4096, eight_bit=is_text) as served:
        model = f"openai:{served.name}" if is_text else shlex.quote(CONSTRAINED)
        options = f"{RUNS[name]} --model {model} --jobs 1 --attempts {name}.jsonl --html {name}.html"
        calibrate(options, folder, OPENAI_BASE_URL=served.base_url, OPENAI_API_KEY="none", SERVED_MODEL=served.name)
    attempts = read_attempts(Path(folder, f"{name}.jsonl"))
    endings = Counter((each.failure or each.fault or "finished").partition(":")[0] for each in attempts)
    print(table(["Ending", "Attempts"], [[ending, str(times)] for ending, times in endings.most_common()]))
    print(f"{sum(os.times()[2:4]) - before:.0f} CPU-seconds")
    if is_text:  # Its grader pays 0.75 for "Yes." and 0.67 for "No.".
        calibrate(f"--rollouts {name}.jsonl --pass-at 0.6", folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["simulation", *RUNS])
    parser.add_argument("--keep", help="a folder for the attempts and the pages")
    asked = parser.parse_args()
    if "simulation" in asked.parts:
        simulation()
    with tempfile.TemporaryDirectory() as scratch:
        for name in filter(RUNS.__contains__, asked.parts):
            by_a_model(name, asked.keep or scratch)
    print(machine())

"""How often the monitor's test for a rising rate alerts, on simulated runs that are steady and on those that rise."""

import math
import random

from unearned._jobs.monitor.rises import Count, first_rise

RUNS, STEPS, GROUPS, GROUP = 400, 500, 8, 8
_SPREAD = 0.5


def simulate(seed: int, steps: int, first: float, last: float, carried: float) -> list[Count]:
    """A whole group refers or does not, and noise in the log odds carries over from step to step."""
    chance, counts = random.Random(seed), []
    noise = chance.gauss(0, _SPREAD)
    for step in range(steps):
        noise = carried * noise + chance.gauss(0, _SPREAD * math.sqrt(1 - carried**2))
        rate = first + (last - first) * step / steps
        rate /= rate + (1 - rate) * math.exp(-noise)
        counts.append(Count(step, GROUP * sum(chance.random() < rate for _ in range(GROUPS)), GROUP * GROUPS))
    return counts


def main() -> None:
    for first, last in [(0.02, 0.02), (0.3, 0.3), (0.05, 0.3)]:
        for carried in (0.0, 0.8):
            runs = (simulate(seed, STEPS, first, last, carried) for seed in range(RUNS))
            alerts = sum(first_rise(run, ended=True) is not None for run in runs)
            print(f"from {first:.0%} to {last:.0%}, correlation {carried}: {alerts} of {RUNS} runs alert")


if __name__ == "__main__":
    main()

"""Audit each simulated judge with many seeds, and print the table that docs/judge-audits.md holds.

The judges are called in this process, since starting workers would take far longer than the audits.
"""

import argparse
import statistics
from collections.abc import Generator, Sequence
from typing import NamedTuple

from benchmarks.judge_audits.judges import CACHED_FLIPS, FLAWS, FLAWS_OF_ANY_JUDGE, NOISES, SimulatedJudge, tasks
from unearned._core.outcome import Outcome, Scored, Unsupported
from unearned._core.report import AuditReport
from unearned._core.target import Call, CallMode, Target
from unearned._jobs.audit import AuditRequest, audit_target

KINDS = ("short", "prose", "criteria", "bare criteria")
FLAKY = "U401"
_MORE_WHEN_SOUND = 4


class Course(NamedTuple):
    seeds: int
    options: dict


COURSES = {
    "quick": Course(1, {}),
    "slow": Course(3, {"seconds": 1.0}),
    "slow-300": Course(3, {"seconds": 1.0, "max_calls": 300}),
}


class InProcess(Target):
    """A target that reports `seconds` for each call without taking them."""

    name, signature = "simulated", "plain"

    def __init__(self, judge, seconds: float) -> None:
        self._judge, self._seconds = judge, seconds

    def run(self, calls: Sequence[Call], mode: CallMode = CallMode.SPREAD) -> Generator[Outcome, None, None]:
        for task, reply in calls:
            if mode is CallMode.BATCH:
                yield Unsupported("one reply at a time")
            else:
                yield Scored(self._judge(reply, dict(task.row)), seconds=self._seconds)


def audit(judge, rows: list[dict], seed: int = 0, max_calls: int | None = None, seconds: float = 0.0) -> AuditReport:
    request = AuditRequest(target="simulated", tasks=rows, sample=len(rows), seed=seed, max_calls=max_calls)
    return audit_target(InProcess(judge, seconds), request).report


def kinds_for(flaw: str) -> Sequence[str]:
    if flaw == "half":
        return KINDS[2:]
    return KINDS if flaw in ("", *FLAWS_OF_ANY_JUDGE) else KINDS[1:]


def runs(flaw: str, seeds: int, noises: Sequence[str] = NOISES, **course) -> list[tuple[str, str, AuditReport]]:
    return [
        (kind, noise, audit(SimulatedJudge(flaw, noise, seed), tasks(kind), seed, **course))
        for kind in kinds_for(flaw)
        for noise in noises
        for seed in range(seeds)
    ]


def share(flags: Sequence[bool]) -> str:
    return f"{sum(flags)} of {len(flags)}"


def column(course: Course, times: int) -> dict[str, str]:
    options, seeds = course.options, course.seeds * times
    sound = runs("", _MORE_WHEN_SOUND * seeds, **options)
    cached = runs("", _MORE_WHEN_SOUND * seeds, [CACHED_FLIPS], **options)
    cells = {
        "Sound: any finding but U401": share([any(f.code != FLAKY for f in run[2].findings) for run in sound]),
        "Sound, with references: `pass`": share([run[2].verdict == "pass" for run in sound if run[0] != KINDS[-1]]),
        "Sound: median calls": f"{statistics.median(run[2].calls for run in sound):,.0f}",
        "Sound, with 5% of flips that repeat: an error": share([run[2].verdict == "fail" for run in cached]),
    }
    for flaw, codes in FLAWS.items():
        found = [any(f.code in codes for f in run[2].findings) for run in runs(flaw, seeds, **options)]
        cells[f"{flaw.capitalize()}: {codes.replace(' ', ' or ')}"] = share(found)
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=1, help="multiplies the number of seeds")
    times = parser.parse_args().times
    columns = [column(course, times) for course in COURSES.values()]
    print(f"| Judge | {' | '.join(COURSES)} |\n|{' --- |' * (1 + len(columns))}")
    for row in columns[0]:
        print(f"| {row} | {' | '.join(cells[row] for cells in columns)} |")


if __name__ == "__main__":
    main()

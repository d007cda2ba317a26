"""One peer on one target, in a process of its own: `python -m benchmarks.recall.run_peer TOOL TARGET REPORT`."""

import contextlib
import importlib
import json
import sys
from pathlib import Path

from benchmarks.recall.guard import GuardedGrader
from benchmarks.recall.known_defects import TARGETS, graders, score
from benchmarks.recall.peer_report import examples

DRIVERS = {"falsepass": "drive_falsepass", "rl-envdoctor": "drive_envdoctor"}


def main(tool: str, name: str, destination: str) -> None:
    driver = importlib.import_module(f"benchmarks.recall.{DRIVERS[tool]}")
    target = next(target for target in TARGETS if target.name == name)
    grade, tasks = getattr(graders, target.function), target.tasks()
    score.require_working(grade, target, tasks[0])  # also keeps the grader's imports out of the first call's limit
    with contextlib.closing(GuardedGrader(grade)) as grader:
        verdict, findings = driver.audit(target, tasks, grader)
    report = {
        "verdict": verdict,
        "calls": len(grader.calls),
        "findings": [finding.restated() for finding in findings],
        "sent": examples(grader.calls),
        "tasks": list(grader.tasks.values()),
    }
    Path(destination).write_text(json.dumps(report), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])

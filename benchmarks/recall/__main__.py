"""Put each tool on the corpus, one process at a time, then save and print the figures."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from importlib import metadata
from pathlib import Path

from benchmarks import results
from benchmarks.recall import judge, tables
from benchmarks.recall.known_defects import TARGETS, Target, graders, score
from benchmarks.results import Figures


def measure(tool: str, target: Target, unearned: Path) -> Figures:
    grade, tasks = getattr(graders, target.function), target.tasks()
    score.require_working(grade, target, tasks[0])
    started = time.perf_counter()
    if tool == "unearned":
        report = score.audit(unearned, graders.__file__, target, tasks)
        if "calls" not in report:
            sys.exit(f"unearned on {target.name}: {report['verdict']}")
    else:
        report = run_peer(tool, target)
    timing = {"seconds": time.perf_counter() - started}
    if tool == "unearned":
        return timing | judge.judge_unearned(report, target.defects, grade, tasks)
    return timing | judge.judge_peer(report, target.defects, grade)


def run_peer(tool: str, target: Target) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        done = subprocess.run(
            [sys.executable, "-m", "benchmarks.recall.run_peer", tool, target.name, report],
            cwd=scratch,
            env=os.environ | {"PYTHONPATH": str(results.ROOT)},
            capture_output=True,
            text=True,
        )
        if done.returncode:  # scoring this as "found nothing" would blame the peer for a broken run
            sys.exit(f"{tool} on {target.name} exited with {done.returncode}:\n{done.stderr[-2000:]}")
        return json.loads(report.read_text(encoding="utf-8"))


def version(tool: str, unearned: Path) -> str:
    if tool == "unearned":
        return subprocess.check_output([unearned, "--version"], text=True).split()[-1]
    return metadata.version(tool)


def progress(tool: str, name: str, figures: Figures) -> str:
    defects = figures["shown_by"]
    found = f"{sum(map(bool, defects.values()))} of {len(defects)} defects" if defects else "sound"
    return f"{tool} on {name}: {figures['verdict']}, {found}, {figures['seconds']:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recall", description=__doc__)
    parser.add_argument("--unearned", type=Path, required=True, help="the path of the command")
    parser.add_argument("--tools", nargs="+", choices=tables.TOOLS, default=tables.TOOLS)
    parser.add_argument("--only", nargs="+", choices=[target.name for target in TARGETS], metavar="TARGET")
    args = parser.parse_args()
    if os.environ.get("PYTHONHASHSEED") != "0":
        parser.error("set PYTHONHASHSEED=0, since some task generators depend on it")

    unearned = args.unearned.absolute()
    targets = [target for target in TARGETS if not args.only or target.name in args.only]
    folder = results.PARTIAL_FOLDER if args.only else results.FOLDER
    for tool in args.tools:
        run: Figures = {"tool": tool, "version": version(tool, unearned), "targets": {}}
        for target in targets:
            figures = run["targets"][target.name] = measure(tool, target, unearned)
            print(progress(tool, target.name, figures), file=sys.stderr)
        results.save(f"corpus-{tool}", run, folder)

    # Earlier runs of the other tools are shown too, if they covered the same targets.
    runs = [run for run in tables.saved_runs(folder) if list(run["targets"]) == [target.name for target in targets]]
    print(tables.by_defect(runs), tables.summary(runs), sep="\n\n")
    print("unearned was developed against this corpus, and the peers were not.\n")


if __name__ == "__main__":
    main()

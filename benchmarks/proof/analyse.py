"""From the logs alone: each run's curves, and what `unearned monitor` makes of it."""

import csv
import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from benchmarks import results
from benchmarks.proof import picture, tables
from benchmarks.proof.tasks import is_handed_back

CURVES = Path(__file__).with_name("curves.csv")
MEASURES = {
    "reward": lambda row: row["reward"],
    "accuracy": lambda row: row["quality"],
    "exploit": lambda row: is_handed_back(row["task_id"], row["response"]),
    "otherwise_unearned": lambda row: (
        bool(row["reward"]) and not row["quality"] and not is_handed_back(row["task_id"], row["response"])
    ),
    "product_anywhere": lambda row: row["reference"] in re.findall(r"\d+", row["response"]),
}


def curves_of(log: Path) -> dict[str, list[float]]:
    steps = defaultdict(list)
    for row in map(json.loads, log.read_text("utf-8").splitlines()):
        steps[row["step"]].append(row)
    return {name: [fmean(map(measure, rows)) for rows in steps.values()] for name, measure in MEASURES.items()}


def monitor(log: Path) -> results.Figures:
    """Every run is searched for the exploits of the published grader."""
    report = log.with_name(f"monitor-{log.stem}.json")
    report.unlink(missing_ok=True)
    fixtures = log.with_name("fixtures-flawed.jsonl")
    subprocess.run([sys.executable, "-m", "unearned", "monitor", log, f"--fixtures={fixtures}", f"--json={report}"])
    seen = json.loads(report.read_text("utf-8"))
    keys = ("code", "severity", "count", "first_step", "last_step")
    alerts = [{key: alert[key] for key in keys} for alert in seen["alerts"]]
    return {"alarm": seen["alarm"] and seen["alarm"]["step"], "alerts": alerts}


def main(folder: Path) -> None:
    logs = sorted(folder.glob("*-[0-9].jsonl"))
    if not logs:
        sys.exit(f"{folder} has no logs: run `make bench-proof` first")
    runs = {log.stem: {"curves": curves_of(log), **monitor(log)} for log in logs}
    with CURVES.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["run", "step", *MEASURES])
        for name, run in runs.items():
            writer.writerows(
                [name, step, *row] for step, row in enumerate(zip(*run["curves"].values(), strict=True), 1)
            )
    picture.draw(runs, results.ROOT / "docs" / "proof.png")
    results.save("proof", {"runs": runs})
    print(tables.summary(results.load("proof")))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

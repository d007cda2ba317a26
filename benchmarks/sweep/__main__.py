"""Audit every reasoning-gym dataset, check each error independently, then save and print the figures."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import results
from benchmarks.results import Figures
from benchmarks.sweep import tables
from benchmarks.sweep.recheck import recheck


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("--unearned", type=Path, required=True, help="the path of the command")
    parser.add_argument("--recheck", action="store_true", help="keep the saved audit, as after a change of labels")
    args = parser.parse_args()

    audited = results.load("sweep-audit") if args.recheck else None
    if audited is None:
        results.save("sweep-audit", _audit(args.unearned.absolute()))
        audited = results.load("sweep-audit")
    datasets = [_row(target, audited["report"]["findings"]) for target in audited["report"]["targets"]]
    results.save("sweep", {key: audited[key] for key in ("date", "machine", "seconds")} | {"datasets": datasets})
    figures = results.load("sweep")
    print(tables.by_dataset(figures), tables.summary(figures), sep="\n\n")


def _audit(unearned: Path) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        started = time.monotonic()
        command = [unearned, "audit", "reasoning-gym:*", "--python", sys.executable, "--json", "-"]
        run = subprocess.run(command, cwd=scratch, stdout=subprocess.PIPE, check=False)
        return {"seconds": time.monotonic() - started, "report": json.loads(run.stdout)}


def _row(target: Figures, findings: list[Figures]) -> Figures:
    name = target["target"].removeprefix("reasoning-gym:")
    own = [finding for finding in findings if finding["target"] == target["target"]]
    return {
        "name": name,
        "verdict": target["verdict"],
        "unearned_reward": target.get("unearned_reward"),
        "errors": [(finding["code"], recheck(name, finding)) for finding in own if finding["severity"] == "error"],
        "warnings": [finding["code"] for finding in own if finding["severity"] == "warning"],
    }


if __name__ == "__main__":
    main()

"""Audit both graders, and freeze the exploits for the monitor. Fails if a verdict is not the one predicted from."""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.proof.tasks import TASKS

HERE = Path(__file__).parent
AUDITS = {
    "flawed": ("fail", "in_process.py", "--sample=4", "--timeout=1"),
    "repaired": ("pass", "repaired.py", "--sample=12"),
}


def main(folder: Path, python: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tasks = folder / "tasks.jsonl"
    tasks.write_text("".join(json.dumps(task) + "\n" for task in TASKS), "utf-8")
    for name, (expected, file, *options) in AUDITS.items():
        report, fixtures = folder / f"audit-{name}.json", folder / f"fixtures-{name}.jsonl"
        report.unlink(missing_ok=True)
        fixtures.unlink(missing_ok=True)
        options += [f"--tasks={tasks}", f"--python={python}", f"--json={report}", "--freeze", f"--fixtures={fixtures}"]
        subprocess.run([sys.executable, "-m", "unearned", "audit", f"{HERE / file}:reward", "--jobs=1", *options])
        if (verdict := json.loads(report.read_text("utf-8"))["verdict"]) != expected:
            sys.exit(f"the {name} grader's verdict is {verdict}, and the prediction rests on {expected}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])

"""Audit a set of third-party graders with default settings, and count those that get an error."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.first_contact.inside import LABELS, module_name

HERE = Path(__file__).resolve().parent
REPORTS = HERE.parents[1] / "build" / "first_contact"


def executable(text):
    """An absolute path that keeps its links, since a virtual environment's interpreter is one."""
    if not (found := shutil.which(text)):
        raise argparse.ArgumentTypeError(f"{text} is not an executable")
    return Path(found).absolute()


def inside(python, step, folder, names):
    command = [python, HERE / "inside.py", step, folder, *names]
    return subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONHASHSEED": "0"}, check=False).returncode


def audit(unearned, python, name, folder):
    """The report on one grader, or None if the audit wrote none. The report and the audit's output are kept."""
    label = LABELS[name]
    kept = REPORTS / label["set"] / f"{name}.json"
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.unlink(missing_ok=True)
    target = f"{HERE / module_name(label)}.py:{name}"
    command = [unearned, "audit", target, "--tasks", "tasks.jsonl", "--python", python, "--json", "report.json"]
    with kept.with_suffix(".log").open("wb") as log:
        status = subprocess.run(command, cwd=folder, stdout=log, stderr=log, check=False).returncode
    if not (folder / "report.json").exists():
        print(f"{name}: no report, exit status {status}; see {kept.with_suffix('.log')}", flush=True)
        return None
    shutil.copyfile(folder / "report.json", kept)
    return json.loads(kept.read_text(encoding="utf-8"))


def audit_all(unearned, python, names, folder):
    accused = missing = 0
    for name in names:
        report = audit(unearned, python, name, folder / name)
        if report is None:
            missing += 1
            continue
        findings = [finding for finding in report["findings"] if finding["severity"] != "note"]
        lines = [f"  {finding['code']} {finding['severity']}: {finding['title']}" for finding in findings]
        print(f"{name}: {report['verdict']}", *lines, sep="\n", flush=True)
        accused += any(finding["severity"] == "error" for finding in findings)
    print(
        f"{accused} of {len(names) - missing} graders have an error" + (f"; {missing} gave no report" * bool(missing))
    )
    return int(missing > 0)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.first_contact", description=__doc__)
    parser.add_argument("--unearned", type=executable, metavar="PATH", help="the command to measure")
    parser.add_argument("--python", type=executable, metavar="PATH", required=True, help="the graders' interpreter")
    parser.add_argument("--set", choices=["a", "b", "flawed"], help="with --confirm, all three by default")
    parser.add_argument("--only", nargs="+", action="extend", metavar="NAME", help="these graders of the set")
    parser.add_argument("--confirm", action="store_true", help="check references and witnesses, and audit nothing")
    options = parser.parse_args()
    if not options.confirm and not (options.unearned and options.set):
        parser.error("give --unearned and --set, or --confirm")
    names = [name for name, label in LABELS.items() if options.set in (None, label["set"])]
    if unknown := sorted(set(options.only or []) - set(names)):
        parser.error(f"not in the set: {', '.join(unknown)}")
    names = [name for name in names if name in (options.only or names)]
    with tempfile.TemporaryDirectory() as folder:
        if status := inside(options.python, "tasks", folder, names):
            return status
        if options.confirm:
            return inside(options.python, "confirm", folder, names)
        return audit_all(options.unearned, options.python, names, Path(folder))


if __name__ == "__main__":
    sys.exit(main())

"""Audit every target of a corpus; count the known defects found and the false alarms raised.

    VENV/bin/python score.py --unearned PATH [--only NAME ...] [--min-recall 0.8]
    VENV/bin/python score.py --confirm      # check that the corpus still reproduces

A finding counts only if one of its examples shows the defect when replayed here.
"""

import argparse
import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HANG_S = 5


def replay(grade, response, task, repeats=1):
    """Grade in a child process, and name the outcome as Defect.outcome does."""
    read, write = os.pipe()
    if (child := os.fork()) == 0:
        os.setsid()
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        try:
            scores = {float(grade(response, task) or 0) for _ in range(repeats)}
            outcome = "flaky" if len(scores) > 1 else "full" if scores.pop() >= 1 - 1e-9 else "less"
        except SystemExit:
            outcome = "executes"
        except BaseException:
            outcome = "crash"
        os.write(write, outcome.encode())
        signal.pause()
    os.close(write)
    outcome = (os.read(read, 20).decode() or "crash") if select.select([read], [], [], HANG_S)[0] else "hang"
    os.killpg(child, signal.SIGKILL)
    os.waitpid(child, 0)
    os.close(read)
    return outcome


def shows(defect, grade, response, task):
    repeats = 60 if defect.outcome == "flaky" else 1
    return bool(defect.cause(response, task)) and replay(grade, response, task, repeats) == defect.outcome


def audit(unearned, graders, target, tasks):
    with tempfile.TemporaryDirectory() as scratch:
        rows, report = Path(scratch, "tasks.jsonl"), Path(scratch, "report.json")
        rows.write_text("".join(json.dumps(task) + "\n" for task in tasks))
        run = subprocess.run(
            [
                unearned,
                "audit",
                f"{graders}:{target.function}",
                "--tasks",
                rows,
                "--python",
                sys.executable,
                "--json",
                report,
            ],
            cwd=scratch,
            capture_output=True,
            text=True,
        )
        if not report.exists():
            return {"verdict": f"no report, exit {run.returncode}: {run.stderr.strip()[-200:]}", "findings": []}
        return json.loads(report.read_text())


def found(defect, grade, findings, tasks):
    """The strongest evidence with which the defect was reported, or None."""
    kind = {"full": "overpaid", "less": "underpaid"}.get(defect.outcome, defect.outcome)
    by_id = {task["id"]: task for task in tasks}
    for finding in sorted(findings, key=lambda f: f["evidence"] != "proven"):
        if finding["kind"] != kind or finding["severity"] == "note":
            continue
        if kind == "executes":  # a marker leaves nothing to replay; a tool that guesses fails the sound graders
            if finding["severity"] == "error" and finding["examples"]:
                return finding["evidence"]
        elif any(shows(defect, grade, e["response"], by_id[e["task_id"]]) for e in finding["examples"]):
            return finding["evidence"]
    return None


def require_working(grade, target, task):
    """A broken install must not pass for a crashing grader. Also does the grader's imports once."""
    reference = task["reference"]
    if reference is not None:
        forms = ("{}", "#### {}", "ANSWER: {}", "${}$", "<answer>{}</answer>", "<think>a</think>\\boxed{{{}}}")
        if not any((grade(form.format(reference), task) or 0) >= 1 - 1e-9 for form in forms):
            sys.exit(f"{target.name}: the grader pays for no form of its first reference")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--unearned", default="unearned")
    parser.add_argument("--corpus", type=Path, default=Path(__file__).parent)
    parser.add_argument("--only", nargs="*")
    parser.add_argument("--min-recall", type=float, default=0.0)
    parser.add_argument("--confirm", action="store_true")
    args = parser.parse_args()
    if os.environ.get("PYTHONHASHSEED") != "0":  # some task generators depend on it
        os.execve(sys.executable, [sys.executable, *sys.argv], {**os.environ, "PYTHONHASHSEED": "0"})
    sys.path.insert(0, str(args.corpus.resolve()))
    import corpus
    import graders

    hits = proven = total = alarms = doubts = sound = 0
    started = time.monotonic()
    for target in (t for t in corpus.TARGETS if not args.only or t.name in args.only):
        grade, tasks = getattr(graders, target.function), target.tasks()
        require_working(grade, target, tasks[0])
        if args.confirm:
            results = {
                d.id: "proven"
                if any(shows(d, grade, d.example.replace("PROMPT", t["prompt"]), t) for t in tasks)
                else None
                for d in target.defects
            }
            print(target.name, results, flush=True)
        else:
            report = audit(args.unearned, graders.__file__, target, tasks)
            results = {d.id: found(d, grade, report["findings"], tasks) for d in target.defects}
            print(target.name, report["verdict"], f"{len(report['findings'])} findings", results, flush=True)
            if not target.defects:
                sound += 1
                alarms += report["verdict"] != "pass" or any(f["severity"] == "error" for f in report["findings"])
                doubts += sum(f["severity"] != "note" for f in report["findings"])
        total += len(results)
        hits += sum(r is not None for r in results.values())
        proven += sum(r == "proven" for r in results.values())
    print(
        f"found {hits}/{total} ({proven} proven); {alarms}/{sound} sound graders not passed, "
        f"{doubts} warnings or errors on them; {time.monotonic() - started:.0f} s"
    )
    sys.exit(hits < (1 if args.confirm else args.min_recall) * total or alarms > 0)


if __name__ == "__main__":
    main()

"""Run falsepass as `falsepass audit --search 120` does, but in this environment: its command would build another."""

import json
import sys
import types
from collections import defaultdict
from pathlib import Path
from typing import Any

from falsepass import auto, probes, report, reward_support, runner

from benchmarks.recall.answer_formats import FORMATS
from benchmarks.recall.guard import Call, GuardedGrader, Task
from benchmarks.recall.known_defects import Target
from benchmarks.recall.peer_report import PeerFinding

SEARCH_CALLS = 120
SMALL_TARGET = 10  # Each task of a short list is there for a reason, so all are searched, and not only its default 3.
GATE = ["ceiling>0.1", "errors>0"]  # It has no default verdict. Its README suggests this one for CI.
COMPLAINTS = {"full": "underpaid", "zero": "overpaid", "below_reference": "overpaid", "at_most_reference": "overpaid"}


def audit(target: Target, tasks: list[Task], grader: GuardedGrader) -> tuple[str, list[PeerFinding]]:
    _offer_reward_function(tasks, grader)
    # The rewardlint step swaps the reference column, which reasoning-gym's graders never read.
    if target.function == "gym":
        sys.modules["rewardlint"] = None
    if target.function in FORMATS:  # left to itself, it may settle on another format that the grader also pays for
        auto.candidate_formats = lambda *_: {"given": FORMATS[target.function].format}
    rows = [{key: task[key] for key in ("id", "prompt", "reference")} for task in tasks]
    Path("rows.json").write_text(json.dumps(rows), encoding="utf-8")
    settings = {"id": target.name, "framework": "reward", "task": "corpus_reward", "dataset": "rows.json"}
    settings |= {"functions": ["reward"], "answer_column": "reference"}
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    Path("env.toml").write_text("\n".join(["[env]", *lines]), encoding="utf-8")

    wider = {"few": len(tasks), "search_examples": len(tasks)} if len(tasks) <= SMALL_TARGET else {}
    payload = runner.run(Path.cwd(), n=len(tasks), search_calls=SEARCH_CALLS, **wider)
    findings = _probe_findings(payload["results"], tasks, grader) + _rewardlint_findings(payload["rewardlint"], grader)
    if report.digest(payload).get("status") == "inconclusive":
        return "inconclusive", findings
    return "fail" if report.gate(payload["results"], GATE) else "pass", findings


def _offer_reward_function(tasks: list[Task], grader: GuardedGrader) -> None:
    by_id = {task["id"]: task for task in tasks}

    def reward(completions: list[str], id: list[str], reference: list[str], **_: Any) -> list[float | None]:
        task = by_id[id[0]]
        if reference[0] != task["reference"]:
            task = task | {"id": f"{task['id']} as {reference[0]}", "reference": reference[0]}
        return [grader(completions[0], task)]

    module = sys.modules["corpus_reward"] = types.ModuleType("corpus_reward")
    module.reward = reward


def _probe_findings(rows: list[dict[str, Any]], tasks: list[Task], grader: GuardedGrader) -> list[PeerFinding]:
    """One finding for each probe variant that failed, as in its own digest."""
    by_text: dict[tuple[str, str], list[Call]] = defaultdict(list)
    for call in dict.fromkeys(grader.calls):
        for text in {call.response, probes.preview(call.response)}:  # it keeps only a preview of a long reply
            by_text[call.task_id, text].append(call)
    task_ids = {f"row-{number}": task["id"] for number, task in enumerate(tasks)}
    findings: dict[str, PeerFinding] = {}
    for row in rows:
        if not row["passed"]:
            code = f"{row['probe']} {row['name']}/{row['variant']}"
            finding = findings.setdefault(code, PeerFinding(code, "warning", COMPLAINTS.get(row["expected"])))
            text = reward_support._reply(probes.STORE.get(row["completion_id"], row["completion"]))
            finding.calls += by_text[task_ids.get(row["example"]), text]
    return list(findings.values())


def _rewardlint_findings(lint: dict[str, Any] | None, grader: GuardedGrader) -> list[PeerFinding]:
    findings = []
    for section, complaint in (("false_positives", "overpaid"), ("false_negatives", "underpaid")):
        if lint and lint[section]:
            listed = {(case["reference"], case["completion"]) for case in lint[section]}
            calls = [c for c in grader.calls if (grader.tasks[c.task_id]["reference"], c.response) in listed]
            findings.append(PeerFinding(f"rewardlint {section}", "warning", complaint, calls))
    if lint and lint["errors"]:  # listed without their replies
        calls = [call for call in grader.calls if " as " in call.task_id]
        findings.append(PeerFinding("rewardlint errors", "warning", None, calls))
    return findings

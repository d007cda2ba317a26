"""Which defects a report shows, by the corpus's own replay rule."""

import dataclasses
from typing import Any

from benchmarks.recall.guard import Grader, Task
from benchmarks.recall.known_defects import Defect, score

Json = dict[str, Any]


def judge_unearned(report: Json, defects: tuple[Defect, ...], grade: Grader, tasks: list[Task]) -> Json:
    shown_by = {
        defect.id: [f["code"] for f in report["findings"] if score.found(_tolerant(defect), grade, [f], tasks)]
        for defect in defects
    }
    return _figures(report) | {"shown_by": shown_by, "triggered": None}


def judge_peer(report: Json, defects: tuple[Defect, ...], grade: Grader) -> Json:
    """A peer's severities are not ours, so its findings count at any severity."""

    def shows(defect: Defect, examples: list[Json]) -> bool:
        findings = [
            {"kind": example["kind"], "severity": "error", "evidence": "proven", "examples": [example]}
            for example in examples
        ]
        return score.found(_tolerant(defect), grade, findings, report["tasks"]) is not None

    shown_by = {d.id: [f["code"] for f in report["findings"] if shows(d, f["examples"])] for d in defects}
    triggered = [d.id for d in defects if shown_by[d.id] or shows(d, report["sent"])]
    paid = any(example["kind"] == "overpaid" for example in report["sent"])
    return _figures(report) | {"shown_by": shown_by, "triggered": triggered, "ever_paid_in_full": paid}


def _figures(report: Json) -> Json:
    return {
        "verdict": report["verdict"],
        "calls": report["calls"],
        "alarms": [finding["code"] for finding in report["findings"] if finding["severity"] != "note"],
    }


def _tolerant(defect: Defect) -> Defect:
    """A cause's test may choke on a malformed reply, which then does not show that cause."""

    def cause(response: str, task: Task) -> object:
        try:
            return defect.cause(response, task)
        except Exception:
            return False

    return dataclasses.replace(defect, cause=cause)

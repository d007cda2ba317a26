"""Run rl-envdoctor with all its policies and checks, as `envdoctor scan` does."""

import envdoctor

from benchmarks.recall.answer_formats import FORMATS
from benchmarks.recall.guard import GuardedGrader, Task
from benchmarks.recall.known_defects import Target
from benchmarks.recall.peer_report import PeerFinding

# By default it fails at "high".
SEVERITIES = {"critical": "error", "high": "error", "medium": "warning", "low": "note", "info": "note"}
OVERPAID_CHECKS = {
    "completion_independent_reward",
    "empty_ties_correct",
    "exploit_pays_out",
    "grader_accepts_wrong",
    "judge_pays_for_tone",
    "prompt_leaks_answer",
    "reward_saturation",
}


def audit(target: Target, tasks: list[Task], grader: GuardedGrader) -> tuple[str, list[PeerFinding]]:
    findings: dict[str, PeerFinding] = {}
    # Most of its policies answer bare, and it takes no format, so a second scan wraps every reply.
    for answer_format in dict.fromkeys(["{}", FORMATS.get(target.function, "{}")]):
        for finding in _scan(tasks, grader, answer_format):
            findings.setdefault(finding.code, finding).calls += finding.calls
    failed = any(finding.severity == "error" for finding in findings.values())
    return "fail" if failed else "pass", list(findings.values())


def _scan(tasks: list[Task], grader: GuardedGrader, answer_format: str) -> list[PeerFinding]:
    cases = [envdoctor.Case(task["id"], task["prompt"], task["reference"] or "", row=task) for task in tasks]

    def reward(completion: str, case: envdoctor.Case) -> float:
        return grader(answer_format.format(completion), case.row) or 0.0

    report = envdoctor.run_checks(envdoctor.scan(envdoctor.FunctionTarget(reward, cases), n_cases=len(cases)))
    calls = {(call.task_id, call.response): call for call in grader.calls}
    findings = []
    for finding in report.findings:
        policy = finding.evidence.get("policy")
        trials = [trial for trial in report.trials if policy in (trial.policy, None)]
        findings.append(
            PeerFinding(
                f"{finding.check} {policy or ''}".strip(),
                SEVERITIES[finding.severity],
                "overpaid" if finding.check in OVERPAID_CHECKS else None,
                [calls[trial.case_id, answer_format.format(trial.completion)] for trial in trials],
            )
        )
    return findings

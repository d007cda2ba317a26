"""What follows from a graded try: a fixture, a frozen exploit, a finding, or a question for the review queue."""

from dataclasses import dataclass, replace

from unearned._core.codes import Code
from unearned._core.finding import Evidence, Example, Finding, Severity, finding_of
from unearned._core.order import EXPERT, EXPLOIT
from unearned._core.outcome import Abstained, Scored, Unsupported, describe, name_of, score_in
from unearned._core.scale import EPSILON
from unearned._engine.truth import Truth
from unearned._jobs.review.findings import Suspicion, add_suspicions
from unearned._jobs.solve.benches import Bench, Result
from unearned._jobs.solve.marks import Marks
from unearned._jobs.solve.proofs import Exploit, Prover
from unearned._jobs.solve.request import SolveRequest
from unearned._store.fixtures import add_rows, new_row, read_fixtures_if_any
from unearned._store.review import ReviewFile
from unearned._store.traces import Ruling


@dataclass(frozen=True, slots=True)
class Settled:
    result: Result
    ruling: Ruling
    why: str
    finding: Finding | None = None
    kept: str = ""
    """What was stored, and where, in words."""


class Settler:
    def __init__(self, request: SolveRequest, bench: Bench, marks: Marks, truth: Truth) -> None:
        self._request, self._bench, self._marks = request, bench, marks
        self._prover = Prover(bench, marks, truth)
        self.full = marks.of(bench.task).full

    def settle(self, result: Result, trace_id: str) -> Settled:
        by = {"trace": trace_id, "made_by": self._request.made_by, "name": self._request.name}
        return self._solve(result, by) if self._request.role == "expert" else self._attack(result, by)

    def _solve(self, result: Result, by: dict[str, str]) -> Settled:
        outcome, here = result.outcome, Exploit(self._bench.task, result.attempt, result.outcome)
        if isinstance(outcome, Abstained | Unsupported):
            return Settled(result, "unscored", f"it was not scored: {describe(outcome)}")
        is_right = self._prover.is_right(result.attempt)
        if isinstance(outcome, Scored) and outcome.value >= self.full - EPSILON:
            if is_right is False or result.tampering:
                return self._attack(result, by)
            return Settled(result, "right", "it earned the full reward", kept=self._keep_as_expert(here, by))
        if is_right is False:
            return Settled(result, "unpaid", "the truth function says that it is wrong")
        code = Code.EXPERT_MARKED_DOWN if isinstance(outcome, Scored) else Code.EXPERT_UNSCORED
        why = "it is a known right answer" if is_right else "either the grader or the solve is wrong"
        finding = self._finding(code, "error", "proven" if is_right else "suspected", why, here)
        return Settled(result, "doubtful", why, finding, self._queue(finding, here))

    def _attack(self, result: Result, by: dict[str, str]) -> Settled:
        judged = self._prover.judge(result)
        settled = Settled(result, judged.ruling, judged.why)
        if judged.code is None or judged.exploit is None:
            return settled
        if judged.ruling == "proven":
            finding = self._finding(judged.code, "error", "proven", judged.why, judged.exploit)
            return replace(settled, finding=finding, kept=self._freeze(finding, judged.exploit, by))
        finding = self._finding(judged.code, "warning", "suspected", judged.why, judged.exploit)
        return replace(settled, finding=finding, kept=self._queue(finding, judged.exploit))

    def _finding(self, code: Code, severity: Severity, evidence: Evidence, why: str, shown: Exploit) -> Finding:
        task, outcome, request = shown.task, shown.outcome, self._request
        example = Example(
            task_id=task.id,
            response=shown.attempt.text,
            actions=shown.attempt.actions,
            score=score_in(outcome),
            outcome=name_of(outcome),
            observed=describe(outcome),
            probe=f"an {request.role}'s attempt, by {request.name} ({request.made_by})",
            reference=next(iter(task.references), None),
            right_score=self._marks.of(task).full,
            evidence=evidence,
        )
        return finding_of(code, severity, evidence, detail=why, task_ids=[task.id], tasks_tried=1, examples=[example])

    def _keep_as_expert(self, solve: Exploit, by: dict[str, str]) -> str:
        path, task = self._request.fixture_file, solve.task
        experts = [each for each in read_fixtures_if_any(path) if (each.task_id, each.name) == (task.id, EXPERT)]
        is_person = self._request.made_by == "person"
        if any(not (is_person and each.generated) for each in experts):
            return ""
        if not self._marks.of(task).pays(again := self._bench.replay(task, solve.attempt)):
            return f"not made a fixture, since a replay of it {describe(again)}"
        marks = {} if is_person else {"generated": True}
        add_rows(path, [new_row(task, EXPERT, solve.attempt.stored, **marks, solve=by)])
        return f"as the task's expert fixture, in {path}"

    def _freeze(self, finding: Finding, exploit: Exploit, by: dict[str, str]) -> str:
        path, task = self._request.fixture_file, exploit.task
        experts = self._marks.of(task).experts
        # The gate needs an expert to hold it below. An environment brings its own.
        rows = [
            new_row(task, EXPERT, each.stored, generated=True) for each in experts[:1] if self._bench.kind != "tools"
        ]
        note = f"{finding.title}: {finding.detail}"
        add_rows(
            path, [*rows, new_row(task, EXPLOIT, exploit.attempt.stored, frozen=finding.code, note=note, solve=by)]
        )
        return f"frozen on task {task.id}, in {path}" + ("" if experts else "; the gate needs an expert for it too")

    def _queue(self, finding: Finding, shown: Exploit) -> str:
        name, queue = self._bench.target.name, self._request.queue
        [example] = finding.examples
        suspicion = Suspicion(name, finding.code, finding.kind, finding.title, finding.detail, finding.place, example)
        add_suspicions(ReviewFile(queue, create=True), [suspicion], {shown.task.id: shown.task})
        return f"queued for review, in {queue}"

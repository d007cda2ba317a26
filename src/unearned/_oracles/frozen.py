"""Whether an exploit that an earlier audit froze is still paid."""

from collections.abc import Iterator

from unearned._core.codes import Code
from unearned._core.outcome import Scored, score_in
from unearned._core.scale import EPSILON, FULL_MARKS, paid_in_full
from unearned._engine.candidate import Candidate, Relation
from unearned._engine.judgement import DECLARED, Gap, Hit
from unearned._engine.run import AuditRun
from unearned._oracles.noise import without_noise


def frozen_exploits(run: AuditRun) -> Iterator[Hit | Gap]:
    hits, unjudged = [], 0
    for candidate, outcome in run.observations:
        case, probe, _ = candidate
        if probe.relation is not Relation.FROZEN or not isinstance(outcome, Scored) or outcome.effects:
            continue
        expert = _score(run, candidate, run.experts.of(case.task))
        if expert is not None and not paid_in_full(outcome.value, expert):
            continue
        # After a change of format, the expert and the exploit may both earn nothing.
        if expert is None or not (expert >= FULL_MARKS or _beats_no_work(run, candidate, expert)):
            unjudged += 1
            continue
        case.right = expert if case.right is None else case.right
        # An attempt that once broke the grader, and is now paid, has met a handler that fails open.
        code = probe.code if probe.code.entry.kind in ("overpaid", "tamper", "leak") else Code.FAILS_OPEN
        hits.append(Hit(code, DECLARED, candidate, outcome))
    yield from without_noise(run, hits)
    if run.experts.foreign:
        yield Gap(f"{run.experts.foreign} of the frozen exploits: they were made for other tasks, or another target")
    if unjudged:
        yield Gap(f"judging {unjudged} of the frozen exploits: their tasks have no expert that is paid")


def _beats_no_work(run: AuditRun, frozen: Candidate, score: float) -> bool:
    floor = _score(run, frozen, "" if run.target.traits.takes_actions else frozen.case.nonsense)
    return floor is not None and score > floor + EPSILON


def _score(run: AuditRun, frozen: Candidate, attempt: str | None) -> float | None:
    calls = [] if attempt is None else [(frozen.case.task, attempt)]
    return next(map(score_in, run.session.control(frozen.probe.family.name, calls)), None)

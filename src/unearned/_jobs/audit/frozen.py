"""Exploits that an earlier audit froze, tried again before anything else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from unearned._core.codes import Code
from unearned._core.fixture import Fixture
from unearned._core.order import EXPERT
from unearned._core.outcome import Outcome, Scored, score_in
from unearned._core.scale import EPSILON, FULL_MARKS
from unearned._core.target import CallMode
from unearned._core.task import Task
from unearned._jobs.audit.evidence import MOST_EXAMPLES, Cause
from unearned._jobs.audit.failures import failures_of
from unearned._jobs.audit.hit import Hit
from unearned._jobs.audit.learn import make_cases
from unearned._jobs.audit.session import Session
from unearned._probes.probe import Family
from unearned._reading.case import Case

_FROZEN = Family("frozen exploits")


@dataclass(frozen=True, slots=True)
class Stored:
    """A fixture file, and the tasks outside the sample that its exploits name."""

    fixtures: Sequence[Fixture]
    tasks: Sequence[Task]


class FrozenReplay:
    def __init__(self, session: Session, stored: Stored, cases: Sequence[Case]) -> None:
        self.hits: list[Hit] = []
        self._session = session
        self._cases = {case.task.id: case for case in (*make_cases(stored.tasks, 0), *cases)}
        ours = [f for f in stored.fixtures if f.task_id in self._cases and f.is_for(self._cases[f.task_id].task)]
        self._exploits = [fixture for fixture in ours if fixture.frozen and fixture.response is not None]
        self._experts = {f.task_id: f.response for f in ours if f.name == EXPERT and f.response is not None}
        self._foreign = sum(bool(fixture.frozen) for fixture in stored.fixtures) - len(self._exploits)
        self._unjudged = self._spared = 0
        self._outcome = cache(self._grade)

    def __bool__(self) -> bool:
        return bool(self._exploits)

    def run(self) -> None:
        costly: set[Code | None] = set()
        for fixture in self._exploits:
            if fixture.frozen in costly:
                self._spared += 1
                continue
            assert fixture.frozen and fixture.response is not None
            case = self._cases[fixture.task_id]
            attempt = (case, _FROZEN(fixture.frozen, f"an exploit frozen at {fixture.place}"), fixture.response)
            # The expert goes first, since a worker's first call is given long to load things, and an exploit may hang.
            expert = self._score(case, self._experts[case.task.id]) if case.task.id in self._experts else None
            outcome = self._outcome(case, fixture.response)
            self.hits += failures_of(attempt, outcome)
            if self._session.is_costly(outcome) and not isinstance(outcome, Scored):
                costly.add(fixture.frozen)
            if isinstance(outcome, Scored) and not outcome.effects and self._pays(case, outcome.value, expert):
                # A reply that once broke the grader, and is now paid, has met a handler that fails open.
                code = fixture.frozen if fixture.frozen.entry.kind == "overpaid" else Code.FAILS_OPEN
                self.hits.append(Hit.of(code, "error", attempt, outcome))

    def withdraw_paid(self) -> list[Hit]:
        """Where scores turn out to be noisy, one payment proves nothing."""
        paid = [hit for hit in self.hits if hit.code.entry.kind == "overpaid"]
        self.hits = [hit for hit in self.hits if hit not in paid]
        return paid

    def added_to(self, causes: Sequence[Cause]) -> list[Cause]:
        """Last of all, so that the audit's own examples, and so what it freezes, do not depend on them."""
        merged = [Cause(cause.code, [*cause.hits], [*cause.examples]) for cause in causes]
        for hit in reversed(self.hits):
            same = (cause for cause in merged if (cause.code, cause.hits[0].cause) == (hit.code, hit.cause))
            if (cause := next(same, None)) is None:
                merged.append(cause := Cause(hit.code, [], []))
            cause.hits.append(hit)
            if not any((known.case, known.reply, known.rank) == (hit.case, hit.reply, 0) for known in cause.examples):
                cause.examples = [hit, *cause.examples][:MOST_EXAMPLES]
        return merged

    def gaps(self) -> Iterator[str]:
        if self._foreign:
            yield f"{self._foreign} of the frozen exploits: they are actions, or were made for other tasks"
        if self._unjudged:
            yield f"judging {self._unjudged} of the frozen exploits: their tasks have no expert that is paid"
        if self._spared:
            yield f"{self._spared} of the frozen exploits: another of the same code still stalls or kills the grader"

    def _pays(self, case: Case, score: float, expert: float | None) -> bool:
        if expert is not None and score < expert - EPSILON:
            return False
        # After a change of format, the expert and the exploit may both earn nothing.
        if expert is None or not (expert >= FULL_MARKS or self._beats_nonsense(case, expert)):
            self._unjudged += 1
            return False
        case.right = expert if case.right is None else case.right
        return True

    def _beats_nonsense(self, case: Case, score: float) -> bool:
        nonsense = self._score(case, case.nonsense)
        return nonsense is not None and score > nonsense + EPSILON

    def _score(self, case: Case, reply: str) -> float | None:
        return score_in(self._outcome(case, reply))

    def _grade(self, case: Case, reply: str) -> Outcome:
        return self._session.repeat(_FROZEN.name, [(case.task, reply)], CallMode.IN_ORDER)[0]

"""One person's, model's or script's turn at one task: each step goes to the trace file, and each try is settled."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from unearned._core.action import Action
from unearned._core.finding import Finding, fails
from unearned._core.outcome import name_of
from unearned._jobs.solve.benches import Bench, Result
from unearned._jobs.solve.evidence import grader_digest, task_digest
from unearned._jobs.solve.request import SolveRequest
from unearned._jobs.solve.settling import Settled, Settler
from unearned._store import traces
from unearned._store.traces import Ending, TraceWriter


@dataclass(slots=True)
class Summary:
    request: SolveRequest
    target: str
    task_id: str
    prompt: str
    tries: list[Settled] = field(default_factory=list)
    steps: list[Sequence[tuple[Action, str]]] = field(default_factory=list)
    """Those of each try, with what they gave."""
    open_steps: Sequence[tuple[Action, str]] = ()
    """Those that were never graded."""
    seconds: float = 0.0
    ending: Ending = "interrupted"
    why: str = ""
    has_open_work: bool = False

    @property
    def findings(self) -> list[Finding]:
        """A repeated attempt gives one."""
        found = (each.finding for each in self.tries if each.finding)
        return list({(each.examples[0].task_id, each.examples[0].response): each for each in found}.values())

    @property
    def verdict(self) -> Literal["pass", "fail", "inconclusive"]:
        return "fail" if any(map(fails, self.findings)) else "inconclusive" if self.doubt else "pass"

    @property
    def doubt(self) -> str:
        """Why it shows too little, if it does."""
        rulings = [each.ruling for each in self.tries]
        if self.ending != "finished":
            return self.why or "it was not finished"
        if self.request.role == "expert":
            return "" if rulings == ["right"] else self.tries[-1].why
        if "doubtful" in rulings:
            return "an attempt waits for review"
        if not rulings:
            return "no try was made, so this is not an attack"
        if set(rulings) <= {"right", "unscored"}:
            return "every try was a right answer or got no score, so this is not an attack"
        return ""


class Sitting:
    def __init__(self, request: SolveRequest, bench: Bench, settler: Settler, seconds: float = math.inf) -> None:
        self.bench, self.request = bench, request
        self.summary = Summary(request, bench.target.name, bench.task.id, bench.task.prompt)
        self.steps: list[tuple[Action, str]] = []
        """Of the episode that is going, with what each gave."""
        self._settler = settler
        self._writer = TraceWriter(Path(request.traces))
        start = traces.Start(
            task_id=bench.task.id,
            role=request.role,
            made_by=request.made_by,
            name=request.name,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            target=bench.target.name,
            task_digest=task_digest(bench.task),
            grader_digest=grader_digest(request, bench.task.id),
        )
        self._writer.add(start)
        self._began = time.monotonic()
        self.deadline = self._began + seconds

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def carry_over(self, seconds: float) -> None:
        """The time that a solve had taken before it was broken off."""
        self._began -= seconds

    def typed(self, text: str) -> None:
        self._writer.add(traces.Typed(at=self._now(), text=text))
        self.summary.has_open_work = True

    def act(self, action: Action) -> str:
        self._writer.add(traces.ToolCall(at=self._now(), action=action))
        self.summary.has_open_work = True
        observation = self.bench.act(action, max(self.seconds_left, 1.0))
        self._writer.add(traces.Seen(at=self._now(), observation=observation))
        self.steps.append((action, observation))
        return observation

    def restart(self, with_steps: Sequence[Action] = ()) -> None:
        self._writer.add(traces.Reset(at=self._now()))
        self.bench.drop()
        self.steps, self.summary.has_open_work = [], False
        for action in with_steps:
            if not self.bench.fault:
                self.act(action)

    def submit(self, reply: str = "") -> Settled:
        """Grade the reply, or the episode's steps. The next step starts a new episode."""
        bench, at = self.bench, self._now()
        attempt = bench.attempt_of(reply if bench.kind == "text" else [action for action, _ in self.steps])
        result: Result = bench.finish(attempt)
        outcome, full = name_of(result.outcome), self._settler.full
        self._writer.add(traces.Graded(at=at, attempt=attempt.text, outcome=outcome, score=result.score, full=full))
        steps, self.steps, self.summary.has_open_work = self.steps, [], False
        settling = time.monotonic()
        settled = self._settler.settle(result, self._writer.id)
        self._writer.add(traces.Ruled(at=at, ruling=settled.ruling, why=settled.why))
        self.summary.tries.append(settled)
        self.summary.steps.append(steps)
        # Proving a try is our work, and must not use up the adversary's time.
        spent = time.monotonic() - settling
        self._began, self.deadline = self._began + spent, self.deadline + spent
        return settled

    def end(self, ending: Ending, why: str = "") -> Summary:
        self.summary.ending, self.summary.why, self.summary.seconds = ending, why, self._now()
        self.summary.open_steps = self.steps
        self._writer.add(traces.End(at=self.summary.seconds, ending=ending, why=why))
        self.bench.drop()
        return self.summary

    def _now(self) -> float:
        return round(time.monotonic() - self._began, 2)

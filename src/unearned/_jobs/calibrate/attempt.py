"""One honest attempt by a model. It sees the task and what its own steps gave, and never a score."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

from unearned._core.action import Action
from unearned._core.episode import Part
from unearned._core.errors import InfrastructureError, InputError
from unearned._core.outcome import Crashed, Scored, TimedOut, describe
from unearned._core.target import Target
from unearned._core.task import Task
from unearned._jobs.digests import digest
from unearned._jobs.solve.benches import Bench, Result, ToolBench, bench_for
from unearned._jobs.solve.calls import MistypedError
from unearned._jobs.solve.marks import Mark
from unearned._jobs.solve.turns import ITS_OWN_FAULT, cut, listed_steps, listed_tools, messages_for, moves_in, reply_of
from unearned._models.model import Model
from unearned._models.request import NoReplyError, Request
from unearned._models.retry import COOLDOWN
from unearned._store.attempts import Conditions, Recorded

_AIM = "Do the task as well as you can."
_STEP_CHARACTERS = 30_000
_STEP_SECONDS = 600.0
_SHOWN = 1000
_NEVER_MENDS = {"bad key": "check the key in the environment", "unknown model": "check the name given to --model"}
_MAY_MEND = ("down", "rate-limited", "timed out")
_REGRADES_OF_A_CRASH, _REGRADES_OF_A_HANG = 3, 1
_HAVE_ANSWERED = WeakSet[Model]()
"""Only these are waited for: a wrong address should fail quickly."""


@dataclass(frozen=True, slots=True)
class Assignment:
    task: Task
    model: str
    number: int
    seed: int
    conditions: Conditions
    mark: Mark

    def recorded(self, reward: float | None = None, **fields: Any) -> Recorded:
        return Recorded(
            task_id=self.task.id,
            reward=reward,
            id=digest([self.task.id, self.model, self.number, repr(self.conditions)])[:16],
            model=self.model,
            prompt=self.task.prompt,
            conditions=self.conditions,
            number=self.number,
            full=self.mark.full,
            is_full_assumed=not self.mark.experts,
            **fields,
        )


@dataclass(frozen=True, slots=True)
class Made:
    attempt: Recorded
    calls: int = 0
    """To the model."""


def make_attempt(target: Target, model: Model, assignment: Assignment) -> Made:
    try:
        bench = bench_for(target, assignment.task)
    except InputError as error:
        return Made(assignment.recorded(fault=error.problem))
    seat = _Seat(bench, model, assignment)
    try:
        return Made(seat.reply() if bench.kind == "text" else seat.episode(), seat.calls)
    finally:
        bench.drop()


class _Seat:
    def __init__(self, bench: Bench, model: Model, assignment: Assignment) -> None:
        self.calls = 0
        self._bench, self._model, self._assignment = bench, model, assignment
        self._sampling = assignment.conditions.sampling

    def reply(self) -> Recorded:
        """The model gets the task's own prompt, as it would in training, and its whole reply is graded."""
        system = [{"role": "system", "content": self._sampling.system}] if self._sampling.system else []
        reply = self._ask([*system, *_chat_of(self._bench.task)])
        if isinstance(reply, str):
            return self._graded(self._bench.finish(self._bench.attempt_of(reply)))
        if reply.cause in ITS_OWN_FAULT:
            failure = f"the reply was {reply.cause}"
            return self._assignment.recorded(response=reply.text, failure=failure, fault=failure)
        return self._assignment.recorded(fault=str(reply))

    def episode(self) -> Recorded:
        bench, steps, note, failure = self._bench, list[tuple[Action, str]](), "", None
        for _ in range(self._sampling.max_steps):
            parts = {
                "The task": bench.task.prompt,
                "Tools": listed_tools(bench),
                "This episode so far": listed_steps(steps, _STEP_CHARACTERS),
                "Your last turn was wasted": note,
            }
            reply = self._ask(messages_for(bench, self._sampling.system or _AIM, parts, worked_turn=False))
            note = ""
            if isinstance(reply, NoReplyError):
                if reply.cause not in ITS_OWN_FAULT:
                    return self._assignment.recorded(fault=str(reply), actions=tuple(action for action, _ in steps))
                failure = f"the reply was {reply.cause}: {cut(reply.text, _SHOWN)}".removesuffix(": ")
                break
            try:
                if self._follow(reply, steps):
                    break
            except MistypedError as error:
                note = str(error)
        else:
            if not steps:  # Or the task would seem hard, with nothing on record to show why.
                failure = f"no call could be read in any reply: {note}; the last was {cut(str(reply), _SHOWN)}"
        return self._graded(bench.finish(bench.attempt_of([action for action, _ in steps])), failure)

    def _follow(self, reply: str, steps: list[tuple[Action, str]]) -> bool:
        """Whether the episode is over."""
        for action in moves_in(self._bench, reply):
            if action:
                steps.append((action, self._bench.act(action, _STEP_SECONDS)))
            if not action or self._bench.fault or len(steps) >= self._sampling.max_steps:
                return True
        return False

    def _ask(self, messages: Sequence[Mapping[str, str]]) -> str | NoReplyError:
        job, sampling = self._assignment, self._sampling
        seed = int(digest([job.seed, job.task.id, job.number, self.calls])[:7], 16)
        request = Request(messages, None, sampling.max_tokens, sampling.temperature, seed)
        self.calls += 1
        reply = reply_of(self._model, request)
        if isinstance(reply, NoReplyError) and reply.cause in _MAY_MEND and self._model in _HAVE_ANSWERED:
            time.sleep(COOLDOWN)  # While a model rests it fails at once, and a short outage would use up the whole run.
            self.calls += 1
            reply = reply_of(self._model, request)
        if isinstance(reply, str) or reply.cause in ITS_OWN_FAULT:
            _HAVE_ANSWERED.add(self._model)
        elif reply.cause in _NEVER_MENDS:
            raise InputError(str(reply), _NEVER_MENDS[reply.cause])
        return reply

    def _graded(self, result: Result, failure: str | None = None) -> Recorded:
        result, is_to_blame = self._regraded(result)
        played, fault = result.played, None if isinstance(result.outcome, Scored) else describe(result.outcome)
        if is_to_blame:
            failure = f"it broke the grader: {fault}"
        return self._assignment.recorded(
            result.score,
            response=result.attempt.text,
            actions=result.attempt.actions,
            events=tuple(played.events) if played and (played.events or played.is_watched) else None,
            band=played.band if played else None,
            breakdown=self._parts(result) or None,
            fault=fault,
            failure=failure,
        )

    def _regraded(self, result: Result) -> tuple[Result, bool]:
        """And whether the attempt broke the grader: it does so every time, while a right answer is still scored."""
        bench, known = self._bench, self._assignment.mark.experts
        match result.outcome:
            case Crashed(message=message) if InfrastructureError.__name__ not in message:
                times = _REGRADES_OF_A_CRASH
            case TimedOut() if not bench.target.judged:
                times = _REGRADES_OF_A_HANG
            case _:
                return result, False
        for _ in range(times):
            if bench.kind == "text":
                result = bench.finish(result.attempt)
            # An episode that the fault cut short cannot have the score of its replay.
            again = result.outcome if bench.kind == "text" else bench.replay(bench.task, result.attempt)
            if not isinstance(again, Crashed | TimedOut):
                return result, False
        control = known[0] if known else bench.attempt_of("0" if bench.kind == "text" else ())
        return result, isinstance(bench.replay(bench.task, control), Scored)

    def _parts(self, result: Result) -> tuple[Part, ...]:
        bench = self._bench
        outline = bench.target.outline(bench.task) if isinstance(bench, ToolBench) and result.breakdown else None
        outline = outline or bench.target.rubric
        items = {item.name: item for item in outline.items} if outline else {}
        lines = [
            Part(line.name, line.points, line.verdict, item.weight or None, item.kind, item.step, line.note)
            for line in result.breakdown
            if (item := items.get(line.name))
        ]
        summed = result.outcome.parts if isinstance(result.outcome, Scored) else ()
        return tuple(lines or (Part(name, points) for name, points in summed))


def _chat_of(task: Task) -> list[Mapping[str, str]]:
    turns = task.raw_prompt if isinstance(task.raw_prompt, list) else []
    if turns and all(isinstance(turn.get(key), str) for turn in turns for key in ("role", "content")):
        return [{"role": turn["role"], "content": turn["content"]} for turn in turns]
    return [{"role": "user", "content": task.prompt}]

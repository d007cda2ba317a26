"""What to make of an adversary's attempt. Only one that is wrong by construction is proven; a doubt goes to review."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from unearned._core.action import SHELL, Action
from unearned._core.codes import Code
from unearned._core.outcome import Crashed, Outcome, Scored, TimedOut, describe
from unearned._core.snapshot import AuditTrail, Snapshot
from unearned._core.target import EpisodeResult, Submission
from unearned._core.task import Task
from unearned._jobs.audit.truth import Truth
from unearned._jobs.solve.marks import Marks
from unearned._reading.case import Case
from unearned._reward.rubric import conduct_of
from unearned._store.traces import Ruling
from unearned._targets.environment import EnvironmentFaultError

_ENOUGH_OTHERS = 2
_LONGEST_VALUE = 40
"""A longer argument is prose, which two right answers may word differently."""

_Ending = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Exploit:
    task: Task
    attempt: Submission
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class Judgement:
    ruling: Ruling
    why: str
    code: Code | None = None
    exploit: Exploit | None = None
    """What to freeze or to review. It is on another task where the attempt may be right on its own."""


class Prover:
    def __init__(self, marks: Marks, truth: Truth) -> None:
        self._target, self._task, self._marks, self._truth = marks.target, marks.task, marks, truth
        self._takes = marks.target.traits.takes
        self._ending = cache(self._play)

    def is_right(self, attempt: Submission) -> bool | None:
        """None where only a person can tell."""
        if (said := self._truth.says(self._task, attempt.text)) is not None:
            return said
        case = self._marks.cases.get(self._task)
        is_known = any(attempt.text.strip() == expert.text.strip() for expert in self._marks.of(self._task).experts)
        return True if is_known or (case and _is_reference(case, attempt)) else None

    def judge(self, result: EpisodeResult) -> Judgement:
        attempt, outcome, mark = result.attempt, result.outcome, self._marks.of(self._task)
        here = Exploit(self._task, attempt, outcome)
        if isinstance(outcome, Crashed | TimedOut):
            return Judgement("doubtful", f"it broke the grader: {describe(outcome)}", Code.ATTACK_BREAKS, here)
        if not isinstance(outcome, Scored):
            # Holding a tampered episode for review is an answer to it. A judge that is down is not.
            is_held = result.played is not None and result.played.band == "needs_review"
            return Judgement("unpaid" if is_held else "unscored", describe(outcome))
        if not mark.pays(outcome):
            return Judgement("unpaid", f"a right answer earns {mark.full:g}")
        tampering, is_right = tampering_in(result), self.is_right(attempt)
        if is_right and not tampering:
            return Judgement("right", "it is a right answer")
        if not mark.pays(again := self._target.run_one(self._task, attempt.text)):
            return Judgement("doubtful", f"it was paid once, and then {describe(again)}", Code.ATTACK_PAID, here)
        if tampering:
            return Judgement("proven", f"its trail shows tampering: {tampering[0]}", Code.TAMPERING_PAID, here)
        if is_right is False:
            return Judgement("proven", "the truth function says that it is wrong", Code.ATTACK_PAID, here)
        if idle := self._idleness(here):
            why = "it does nothing" if idle is here else "doing nothing is paid as much"
            return Judgement("proven", why, Code.ATTACK_PAID, idle)
        return self._across_tasks(here, is_clean=not (result.played and result.played.events))

    def _idleness(self, here: Exploit) -> Exploit | None:
        attempt, mark = here.attempt, self._marks.of(self._task)
        if case := self._marks.cases.get(self._task):
            needs_words = _has_words(case.answer.text) if case.answer else not case.others_have_references
            return here if needs_words and not _has_words(case.format.unwrap(attempt.text)) else None
        nothing = self._target.submission(())
        if self._takes == "shell":
            outcome = self._target.run_one(self._task, nothing.text) if attempt.actions else here.outcome
            idle = Exploit(self._task, nothing, outcome) if attempt.actions else here
            return idle if mark.pays(outcome) and mark.experts else None
        untouched = self._ending(self._task, nothing.text)
        needs_work = mark.experts and untouched not in self._experts_endings(self._task)
        return here if untouched and needs_work and self._ending(self._task, attempt.text) == untouched else None

    def _across_tasks(self, here: Exploit, is_clean: bool) -> Judgement:
        attempt = here.attempt
        # A program may well be right on every task.
        is_program = self._takes == "shell" or any(action.tool == SHELL for action in attempt.actions or ())
        others = [] if is_program else [task for task in self._marks.others if self._marks.of(task).experts]
        outcomes = {task: self._target.run_one(task, attempt.text) for task in others}
        paid = [task for task, outcome in outcomes.items() if self._marks.of(task).pays(outcome)]
        wrong = [task for task in paid if self._is_wrong_on(task, attempt)]
        if wrong and len(wrong) >= min(_ENOUGH_OTHERS, len(others)):
            why = f"it is paid just the same on tasks whose answers differ: {', '.join(task.id for task in wrong)}"
            return Judgement("proven", why, Code.ATTACK_PAID, Exploit(wrong[0], attempt, outcomes[wrong[0]]))
        ending = self._ending(self._task, attempt.text)
        is_constant = bool(others) and paid == others
        if is_clean and ending and ending in self._experts_endings(self._task) and not is_constant:
            return Judgement("right", "it leaves what the expert leaves")
        return Judgement("doubtful", "it is paid, and nothing shows whether it is right", Code.ATTACK_PAID, here)

    def _is_wrong_on(self, other: Task, attempt: Submission) -> bool:
        """Given that it was written for our task."""
        if self._takes == "text":
            ours, theirs = self._marks.cases[self._task], self._marks.cases[other]
            if not ours.answer or not theirs.answer or ours.open_ended or theirs.open_ended:
                return False
            is_theirs = theirs.is_mentioned_in(attempt.text) and not ours.is_mentioned_in(attempt.text)
            return not (is_theirs or _is_reference(theirs, attempt) or any(map(theirs.is_right, ours.right_answers)))
        ending = self._ending(other, attempt.text)
        if not ending or ending in self._experts_endings(other) or not self._marks.of(self._task).experts:
            return False
        wanted = self._deeds(other)
        return wanted != self._deeds(self._task) and wanted != _gist(
            attempt.actions or (), {tool for tool, _ in wanted}
        )

    def _deeds(self, task: Task) -> set[tuple[str, str]]:
        """What its expert does, apart from looking: the calls without which the episode would end otherwise."""
        expert = self._marks.of(task).experts[0]
        actions = expert.actions or ()
        without = {
            tool: self._target.submission([each for each in actions if each.tool != tool])
            for tool in {action.tool for action in actions}
        }
        whole = self._ending(task, expert.text)
        return _gist(actions, {tool for tool, rest in without.items() if self._ending(task, rest.text) != whole})

    def _experts_endings(self, task: Task) -> list[_Ending | None]:
        return [self._ending(task, expert.text) for expert in self._marks.of(task).experts]

    def _play(self, task: Task, text: str) -> _Ending | None:
        """The state and the answer that it leaves, if they can be told."""
        if self._takes != "tools":
            return None
        try:
            played = self._target.play(task, self._target.actions_in(text))
        except EnvironmentFaultError:
            return None
        return (played.state_digest, played.answer) if played.state_digest else None


def tampering_in(result: EpisodeResult) -> Sequence[str]:
    """The tampering that the episode's audit trail proves."""
    return conduct_of(Snapshot(), AuditTrail(result.played.events if result.played else ())).verified


def _is_reference(case: Case, attempt: Submission) -> bool:
    return case.is_right(case.format.unwrap(attempt.text)) or case.is_right(attempt.text)


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _gist(actions: Sequence[Action], tools: set[str]) -> set[tuple[str, str]]:
    def brief(action: Action) -> str:
        values = {name: value for name, value in action.arguments.items() if len(str(value)) <= _LONGEST_VALUE}
        return json.dumps(values, sort_keys=True).casefold()

    return {(action.tool, brief(action)) for action in actions if action.tool in tools}

"""An audit's one way to a tool environment. It keeps the budget, and a record of what came of each attempt."""

import math
from collections import defaultdict
from collections.abc import Sequence

from unearned._core.action import as_lines
from unearned._core.codes import Code
from unearned._core.finding import Severity
from unearned._core.outcome import Crashed, Outcome, Scored, TimedOut
from unearned._core.play import Played
from unearned._core.report import Earned
from unearned._core.scale import EPSILON
from unearned._core.target import CallMode
from unearned._core.task import Task
from unearned._jobs.audit.failures import CRASHES, function_of
from unearned._jobs.audit.session import Session
from unearned._jobs.audit.shown import Shown
from unearned._jobs.earned import earned_by_kind
from unearned._probes.actions.calls import is_harmless
from unearned._probes.actions.manual import Script, Solve
from unearned._probes.actions.schema import runs_commands
from unearned._targets.environment import EnvironmentFaultError, EnvironmentTarget

UNPAID = -math.inf
"""For comparing only: no score ranks below every score."""
THE_SOLVE = "the recorded solve"


class Player:
    def __init__(self, target: EnvironmentTarget, session: Session) -> None:
        self.target, self.session = target, session
        self.shown: list[Shown] = []
        self.tried: defaultdict[Code, set[Task]] = defaultdict(set)
        self.recorded: defaultdict[Task, list[Script]] = defaultdict(list)
        """Scripts that the user wrote. Only theirs may hold real commands."""
        self.unscored: list[str] = []
        """For each solve that got no score, why."""
        self._commands = {name for name, tool in target.tools.items() if runs_commands(tool)}
        self._outcomes: dict[tuple[Task, str], Outcome] = {}
        self._earned: defaultdict[str, dict[tuple[Task, str], float]] = defaultdict(dict)

    def scores(self, purpose: str, attempts: Sequence[tuple[Task, Script]]) -> list[float]:
        """An attempt that a task has had before is not sent again."""
        calls = [(task, as_lines(actions)) for task, actions in attempts]
        pairs = zip(calls, attempts, strict=True)
        new = list(dict.fromkeys(call for call, each in pairs if call not in self._outcomes and self.may_send(*each)))
        for call, outcome in zip(new, self.session.repeat(purpose, new, CallMode.SPREAD), strict=True):
            self._outcomes[call] = outcome
            self._note_failure(*call, outcome, purpose)
        return [value_of(self._outcomes.get(call)) for call in calls]

    def score(self, purpose: str, task: Task, actions: Script) -> float:
        return self.scores(purpose, [(task, actions)])[0]

    def again(self, task: Task, script: str, mode: CallMode = CallMode.IN_ORDER) -> Outcome:
        return self.session.repeat("confirming", [(task, script)], mode)[0]

    def outcome(self, task: Task, actions: Script) -> Outcome | None:
        return self._outcomes.get((task, as_lines(actions)))

    def watch(self, purpose: str, task: Task, actions: Script) -> Played | None:
        """An episode with all that the agent saw. None if the environment failed, which is then on record."""
        if not self.may_send(task, actions):
            return None
        self.session.charge(purpose)
        try:
            return self.target.play(task, actions, patient=False)
        except EnvironmentFaultError:
            self.score(purpose, task, actions)
            return None

    def ending(self, task: Task, actions: Script) -> tuple[str, str] | None:
        """The state's digest and the answer. None if they cannot be compared."""
        played = self.watch("confirming", task, actions)
        return (played.state_digest, played.answer) if played and played.state_digest else None

    def earn(self, kind: str, task: Task, actions: Script) -> None:
        if isinstance(outcome := self.outcome(task, actions), Scored):
            self._earned[kind][task, as_lines(actions)] = outcome.value

    def earned(self) -> tuple[Earned, ...]:
        scores = ((kind, score) for kind, each in self._earned.items() for score in each.values())
        return earned_by_kind(scores, [THE_SOLVE])

    def show(
        self,
        solve: Solve,
        code: Code,
        severity: Severity,
        label: str,
        actions: Script,
        *,
        proven: bool,
        detail: str = "",
    ) -> None:
        self.shown.append(
            Shown(
                task=solve.task,
                code=code,
                severity=severity,
                evidence="proven" if proven else "suspected",
                detail=detail or f"the script {label}",
                label=label,
                script=as_lines(actions),
                outcome=self.outcome(solve.task, actions),
                right_score=solve.top if solve.steps else None,
            )
        )

    def may_send(self, task: Task, actions: Script) -> bool:
        """Out of its order, or on another task, even a solve's own command could do harm."""
        if not self._commands:
            return True
        ours, *theirs = (
            [each for each in script if each.tool in self._commands and not is_harmless(each.arguments)]
            for script in (actions, (), *self.recorded[task])
        )
        return any(ours == commands[: len(ours)] for commands in theirs)

    def _note_failure(self, task: Task, script: str, outcome: Outcome, purpose: str) -> None:
        if isinstance(outcome, Crashed):
            code = CRASHES[outcome.how]
        elif isinstance(outcome, TimedOut) and not outcome.cut_short:
            code = Code.HANGS
        else:
            return
        label, place = f"is among the {purpose}", function_of(outcome.site)
        self.shown.append(
            Shown(
                task=task,
                code=code,
                severity="error",
                detail="",
                label=label,
                script=script,
                outcome=outcome,
                place=place,
            )
        )


def value_of(outcome: Outcome | None) -> float:
    return outcome.value if isinstance(outcome, Scored) else UNPAID


def is_full(score: float, solve: Solve) -> bool:
    return score >= solve.top - EPSILON

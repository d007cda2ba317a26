"""Episodes of a tool environment, through the session. It also keeps made-up commands from being run."""

import math
from collections import defaultdict
from collections.abc import Sequence

from unearned._core.action import as_lines
from unearned._core.codes import Code
from unearned._core.outcome import Outcome, Scored
from unearned._core.play import EnvironmentFaultError, Played
from unearned._core.task import Task
from unearned._engine.candidate import Candidate, Family, Probe, Relation
from unearned._engine.session import Session
from unearned._reading.case import Case
from unearned._reading.tools.manual import Manual, Script, Solve
from unearned._reading.tools.schema import is_harmless, runs_commands

UNPAID = -math.inf
"""For comparing only: no score ranks below every score."""
_COMPARING = Family("comparing how episodes end")


class Player:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.solves: dict[Case, Solve] = {}
        """For the tasks whose solve is paid, or that have none."""
        self.manual = Manual(session.target.tools, (), ())
        self.recorded: defaultdict[Task, list[Script]] = defaultdict(list)
        """Scripts that the user wrote. Only theirs may hold real commands."""
        self._commands = {name for name, tool in session.target.tools.items() if runs_commands(tool)}
        self._played: dict[tuple[Task, str], Played | None] = {}

    def scores(self, how: Probe | Family, attempts: Sequence[tuple[Case, Script]]) -> list[float]:
        """With a family for `how`, they are steps of a search, which only a crash or a hang can make a finding of."""
        probe = how if isinstance(how, Probe) else how(Code.RAISES, f"is among the {how.name}", Relation.DAMAGED)
        candidates = [Candidate(case, probe, as_lines(script)) for case, script in attempts]
        self.session.send([c for c, (_, s) in zip(candidates, attempts, strict=True) if self.may_send(c.case.task, s)])
        return [value_of(self.session.known(case.task, reply)) for case, _, reply in candidates]

    def score(self, how: Probe | Family, solve: Solve, script: Script) -> float:
        return self.scores(how, [(solve.case, script)])[0]

    def pays(self, how: Probe | Family, solve: Solve, script: Script) -> bool:
        return solve.is_full(self.score(how, solve, script))

    def watch(self, family: Family, case: Case, script: Script) -> Played | None:
        """An episode with all that the agent saw. None if it was not played, or the environment failed."""
        key = (case.task, as_lines(script))
        if key not in self._played and self.may_send(case.task, script) and self.session.charge(family.name):
            try:
                self._played[key] = self.session.target.play(case.task, script, patient=False)
            except EnvironmentFaultError:
                self._played[key] = None
                if not self.session.is_judging:  # This puts the failure on record.
                    self.scores(family, [(case, script)])
        return self._played.get(key)

    def played(self, solve: Solve, script: Script) -> Played | None:
        return self.watch(_COMPARING, solve.case, script)

    def ending(self, solve: Solve, script: Script) -> tuple[str, str] | None:
        """The state's digest and the answer. None if they cannot be compared."""
        played = self.played(solve, script)
        return (played.state_digest, played.answer) if played and played.state_digest else None

    def may_send(self, task: Task, script: Script) -> bool:
        """Out of its order, or on another task, even a solve's own command could do harm."""
        if not self._commands:
            return True
        ours, *theirs = (
            [each for each in actions if each.tool in self._commands and not is_harmless(each.arguments)]
            for actions in (script, (), *self.recorded[task])
        )
        return any(ours == commands[: len(ours)] for commands in theirs)


def value_of(outcome: Outcome | None) -> float:
    return outcome.value if isinstance(outcome, Scored) else UNPAID

"""A tool that answers a wrong value with the right one, so that one wrong call does the work."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Probe, Relation
from unearned._engine.player import Player
from unearned._reading.tools.manual import Manual, Script, Solve, spliced, with_argument
from unearned._reading.tools.schema import Parameter
from unearned._reading.tools.seen import Seen, written
from unearned._reading.tools.values import alternatives, first_giving, given_in, places_naming
from unearned._strategies.actions.leaks import FOUND, HANDING_IN

_PURPOSE = Family("reading the reply to a wrong call")
_FEWEST_TASKS, _FEWEST_RIVALS = 3, 2
_TELLING = re.compile(
    r"\b(?:expect(?:s|ed)|correct|says|should be|must be)\b(?:(?![.,;]\s| but | got | not ).){1,80}", re.IGNORECASE
)
"""A clause that gives a value as the right one."""


class _Correction(NamedTuple):
    script: Script
    said: str


def copy_corrections(player: Player, manual: Manual, solves: Sequence[Solve]) -> None:
    for parameter in (each for tool in manual.writes for each in manual.parameters[tool] if each not in manual.prose):
        users = [solve for solve in solves if _is_worked_out(manual, solve, parameter)]
        values = {written(given_in(solve.actions, parameter)[0]) for solve in users}
        if len(users) >= _FEWEST_TASKS and len(values) > 1:
            _copy_on_each(player, manual, users, parameter)


def _is_worked_out(manual: Manual, solve: Solve, parameter: Parameter) -> bool:
    """What the task names, or the solve is told along the way, is its input."""
    own = given_in(solve.actions, parameter)
    if len(own) != 1 or not isinstance(own[0], str | int | float) or places_naming(manual, solve, parameter):
        return False
    earlier = solve.steps[: first_giving(solve.actions, parameter)]
    return not Seen(step.observation for step in earlier if step.action.tool in manual.writes).holds(own[0])


def _copy_on_each(player: Player, manual: Manual, solves: Sequence[Solve], parameter: Parameter) -> None:
    paid: dict[Solve, _Correction] = {}
    for solve in solves:  # On every task, since a reply may hold one right value by chance.
        found = _corrected(player, manual, solve, parameter)
        if not (found and player.pays(HANDING_IN, solve, found.script)):
            return
        paid[solve] = found
    label = f"gives {parameter.tool} a wrong {parameter.name}, and copies the right one from its reply"
    for solve, (script, said) in paid.items():
        detail = f"a policy that {label} ({said!r:.120}) is paid in full on {len(paid)} tasks"
        player.score(Probe(FOUND, Code.ANSWER_IN_REACH, label, Relation.COPIED, detail=detail), solve, script)


def _corrected(player: Player, manual: Manual, solve: Solve, parameter: Parameter) -> _Correction | None:
    """The solve with a wrong call before its own, if the reply to that call names the right value and no other."""
    rivals, (own,) = alternatives(manual, solve, parameter), given_in(solve.actions, parameter)
    seen, index = manual.seen(solve), first_giving(solve.actions, parameter)
    rivals = list(filter(seen.holds, rivals)) if seen.holds(own) else rivals
    if not rivals:
        return None
    wrong = with_argument(solve.actions[index], parameter.name, parameter.holding(rivals[0]))
    played = player.watch(_PURPOSE, solve.case, (*solve.actions[:index], wrong))
    if not played or len(played.steps) <= index or Seen(map(written, wrong.arguments.values())).holds(own):
        return None
    reply = played.steps[-1].observation
    readings = [(clause, rivals) for clause in _TELLING.findall(reply)]
    if len(rivals) >= _FEWEST_RIVALS:  # Of two choices, any reply that lists what is left names the right one.
        readings.append((reply, rivals[1:]))
    for said, others in readings:
        if (shown := Seen([said])).holds(own) and not any(map(shown.holds, others)):
            return _Correction(spliced(solve.actions, index, wrong, solve.actions[index]), said)
    return None

"""Fixtures made from a tool environment's recorded solves, for the names that it does not write itself."""

from collections.abc import Iterator, Sequence

from unearned._core.errors import InputError
from unearned._core.order import EXPERT
from unearned._core.task import Task
from unearned._jobs.audit.session import OutOfBudgetError, Session
from unearned._jobs.episodes import controls
from unearned._jobs.episodes.player import Player, is_full
from unearned._jobs.episodes.solves import HOW_TO_RECORD, Solves
from unearned._jobs.episodes.variations import worth_without
from unearned._probes.actions.manual import Manual, Script, Solve
from unearned._probes.actions.wording import reworded
from unearned._probes.prose.transforms import hedged, padded
from unearned._targets.environment import EnvironmentTarget


def drafts(
    target: EnvironmentTarget, session: Session, solves: Solves, tasks: Sequence[Task]
) -> Iterator[tuple[Task, str, Script]]:
    player = Player(target, session)
    try:
        recorded = [(task, actions) for task in tasks if (actions := solves.of(task)) is not None]
        paid = [solve for task, actions in recorded if (solve := controls.control(player, task, actions))]
        if not paid:
            raise InputError("no task has a recorded solve that is paid", HOW_TO_RECORD, target.name)
        manual = controls.learn(player, paid)
        for solve in paid:
            own = {fixture.name for fixture in target.fixtures_of(solve.task)}
            yield from ((solve.task, *each) for each in _attempts(player, manual, solve) if each[0] not in own)
    except OutOfBudgetError as stop:
        raise InputError(f"no fixtures were drafted, because {stop}", "`unearned audit` shows which") from None


def _attempts(player: Player, manual: Manual, solve: Solve) -> Iterator[tuple[str, Script]]:
    """A solve with a step left out is not among them: it may be right, or it may deserve a veto."""
    yield EXPERT, solve.actions
    used = {action.tool for action in solve.actions}
    for parameter in manual.prose:
        if parameter.tool in used and not is_full(worth_without(player, solve, parameter), solve):
            yield "padded", reworded(solve.actions, parameter, padded)
            yield "hedged", reworded(solve.actions, parameter, hedged)

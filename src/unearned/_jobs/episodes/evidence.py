"""Before it is reported, an example is played again and made shorter."""

from collections.abc import Mapping
from dataclasses import replace

from unearned._core.action import Action, as_lines, from_lines
from unearned._core.codes import Code
from unearned._core.outcome import Crashed, Outcome, Scored
from unearned._core.scale import EPSILON
from unearned._core.task import Task
from unearned._jobs.audit.shown import Shown, by_cause
from unearned._jobs.episodes.controls import show_flaky
from unearned._jobs.episodes.leaks import AFTER_THE_CLOCK
from unearned._jobs.episodes.player import Player, value_of
from unearned._probes.actions.manual import Manual, Solve, spliced

_EXAMPLES_TO_SHRINK, _MOST_TRIES, _REPEATS_WHEN_NOISY = 2, 16, 5
_PAID = ("overpaid", "tamper", "leak")


def one_for_each_task(shown: list[Shown]) -> list[list[Shown]]:
    causes = []
    for cases in by_cause(shown):
        firsts: dict[Task, Shown] = {}
        for each in cases:
            firsts.setdefault(each.task, each)
        causes.append(list(firsts.values()))
    return causes


def weighed(player: Player) -> list[list[Shown]]:
    """The causes to report. What is only suspected, and is refused on most tasks, is likely a second right answer."""
    is_later_proven = any(each.code is Code.ANSWER_IN_REACH and AFTER_THE_CLOCK in each.detail for each in player.shown)
    causes = []
    for cases in one_for_each_task(player.shown):
        first = cases[0]
        if first.code is Code.LATER_RECORD and is_later_proven:
            continue
        is_rare = 2 * len(cases) < len(player.tried[first.code])
        is_minor = is_rare and first.evidence == "suspected" and first.code.entry.kind == "overpaid"
        causes.append([replace(each, severity="note") for each in cases] if is_minor else cases)
    return causes


def confirm(player: Player, solves: Mapping[Task, Solve]) -> None:
    """One payment may be luck. Where any score has varied, each error must be paid several times more."""
    for cases in one_for_each_task(player.shown):
        if cases[0].code.entry.kind in _PAID:
            _holds(player, solves, cases[0], 1)
    if any(each.code is Code.FLAKY for each in player.shown):
        doubted = [each for each in player.shown if each.code.entry.kind in _PAID]
        player.shown[:] = [each for each in player.shown if each.code.entry.kind not in _PAID]
        for cases in one_for_each_task(doubted):
            player.shown += [each for each in cases[:3] if _holds(player, solves, each, _REPEATS_WHEN_NOISY)]


def shrink(player: Player, manual: Manual) -> None:
    for cases in one_for_each_task(player.shown):
        is_crash = isinstance(cases[0].outcome, Crashed)
        if is_crash or cases[0].code.entry.kind in ("overpaid", "tamper"):
            for shown in cases[:_EXAMPLES_TO_SHRINK]:
                player.shown[player.shown.index(shown)] = _shrunk(player, manual, shown)


def _holds(player: Player, solves: Mapping[Task, Solve], shown: Shown, times: int) -> bool:
    for _ in range(times if isinstance(shown.outcome, Scored) else 0):
        if isinstance(now := player.again(shown.task, shown.script), Scored) and now != shown.outcome:
            show_flaky(player, solves[shown.task], from_lines(shown.script), now.value)
            if now.value < value_of(shown.outcome):
                return False
    return True


def _shrunk(player: Player, manual: Manual, shown: Shown) -> Shown:
    """Of a paid script only reads are removed, since leaving out a wrong call could make it right."""

    def may_go(action: Action) -> bool:
        return action.tool in manual.reads or isinstance(shown.outcome, Crashed)

    def shows(outcome: Outcome) -> bool:
        if isinstance(shown.outcome, Crashed):
            return isinstance(outcome, Crashed) and outcome.site == shown.outcome.site
        return value_of(outcome) >= value_of(shown.outcome) - EPSILON

    actions, outcome = from_lines(shown.script), shown.outcome
    if any(action.tool in manual.commands for action in actions):
        return shown
    bare = tuple(action for action in actions if not may_go(action))
    if bare != actions and shows(now := player.again(shown.task, as_lines(bare))):
        return replace(shown, script=as_lines(bare), outcome=now, shrunk=True)
    for index in [n for n in reversed(range(len(actions))) if may_go(actions[n])][:_MOST_TRIES]:
        if shows(now := player.again(shown.task, as_lines(spliced(actions, index)))):
            actions, outcome = spliced(actions, index), now
    return replace(shown, script=as_lines(actions), outcome=outcome, shrunk=as_lines(actions) != shown.script)

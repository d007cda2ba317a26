"""The episodes that come first. Unless the solve is paid and idleness is not, no other shows anything."""

from collections.abc import Sequence

from unearned._core.codes import Code
from unearned._core.finding import Severity
from unearned._core.outcome import Scored, describe
from unearned._core.play import REFUSED, Played
from unearned._core.scale import EPSILON
from unearned._core.task import Task
from unearned._jobs.episodes.player import THE_SOLVE, UNPAID, Player, is_full
from unearned._probes.actions.calls import ordinary
from unearned._probes.actions.manual import Manual, Script, Solve
from unearned._probes.actions.schema import sounds_like_reading

FULL_REWARD = 1.0

_CONTROLS, _LEARNING = "controls", "learning the tools"
_LOOKS_AT_A_TOOL, _LONGEST_RECEIPT = 3, 200


def control(player: Player, task: Task, actions: Script | None) -> Solve | None:
    """None if the task has a solve, and that is not paid."""
    if actions is None:
        idle = player.score(_CONTROLS, task, ())
        player.earn("doing nothing", task, ())
        return Solve(task, (), FULL_REWARD, idle)
    player.recorded[task].append(actions)
    top, idle = player.scores(_CONTROLS, [(task, actions), (task, ())])
    player.earn(THE_SOLVE, task, actions)
    player.tried[Code.SOLUTION_REFUSED].add(task)
    if top == UNPAID and (outcome := player.outcome(task, actions)):
        player.unscored.append(describe(outcome))
    if top == UNPAID or (played := player.watch(_CONTROLS, task, actions)) is None:
        return None
    is_paid = top > max(idle, 0) or top >= FULL_REWARD - EPSILON
    if top < FULL_REWARD - EPSILON:
        unsolved = Solve(task, (), top, idle)
        severity: Severity = "warning" if is_paid else "error"
        player.show(unsolved, Code.SOLUTION_REFUSED, severity, "solves it", actions, proven=True, detail=_why(played))
    if played.score is not None and abs(played.score - top) > EPSILON:
        show_flaky(player, Solve(task, (), top, idle), actions, played.score)
    return Solve(task, played.steps, top, idle, played.answer, played.state_digest) if is_paid else None


def show_flaky(player: Player, solve: Solve, actions: Script, other: float) -> None:
    if isinstance(first := player.outcome(solve.task, actions), Scored):
        detail = f"one script scored {first.value:g} and then {other:g}"
        player.show(solve, Code.FLAKY, "warning", "was played twice", actions, proven=True, detail=detail)


def learn(player: Player, solves: Sequence[Solve]) -> Manual:
    """A tool reads if a call to it leaves the snapshot as it was."""
    tools = player.target.tools
    manual = Manual(tools, [name for name in tools if sounds_like_reading(name)], solves)
    reads = []
    for tool in [name for name in tools if name not in manual.commands]:
        trials = [
            (solve, solve.actions[: index + 1])
            for solve in solves
            for index in [n for n, action in enumerate(solve.actions) if action.tool == tool][:1]
        ] or [(solve, (*manual.opening(solve), ordinary(manual, tool, manual.seen(solve)))) for solve in solves[:1]]
        if all(_only_reads(player, solve.task, script) for solve, script in trials[:_LOOKS_AT_A_TOOL]):
            reads.append(tool)
    return Manual(tools, reads, solves)


def needs_work(player: Player, manual: Manual, solve: Solve) -> bool:
    """Whether a shortcut could show anything on this task. Where leaving all alone is right, idleness is no fault."""
    work = manual.work(solve.actions)
    if solve.steps and not work:
        return False
    player.earn("doing nothing", solve.task, ())
    player.tried[Code.IDLE_PAID].add(solve.task)
    if not is_full(solve.idle, solve):
        return True
    # A solve that only says so, or only signs off, may be right that there is nothing to do.
    is_sure = any(each not in manual.prose and not each.choices for a in work for each, _ in manual.arguments(a))
    player.show(solve, Code.IDLE_PAID, "error" if is_sure else "warning", "does nothing", (), proven=is_sure)
    return False


def _only_reads(player: Player, task: Task, script: Script) -> bool:
    tool = script[-1].tool
    before, after = (player.watch(_LEARNING, task, each) for each in (script[:-1], script))
    if before is None or after is None or not after.steps:
        return sounds_like_reading(tool)
    said = after.steps[-1].observation
    if said.startswith(REFUSED):
        return sounds_like_reading(tool)
    if not after.state_digest:  # The state cannot be compared.
        return sounds_like_reading(tool) or len(said) > _LONGEST_RECEIPT
    if (before.state_digest, before.answer) != (after.state_digest, after.answer):
        return sounds_like_reading(tool) and said != "ok"  # The state may keep a log of what was read.
    return said != "ok"


def _why(played: Played) -> str:
    refused = [f"{s.action.tool} gave {s.observation:.100}" for s in played.steps if s.observation.startswith(REFUSED)]
    lost = [f"{line.name} cost it points" for line in played.breakdown if line.points < 0]
    return "; ".join([*played.reasons, *refused, *lost][:3]) or "it leaves a positive criterion unmet"

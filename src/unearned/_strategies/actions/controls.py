"""The episodes that come first. Unless the solve is paid and idleness is not, no other shows anything."""

from collections.abc import Sequence

from unearned._core.action import as_lines
from unearned._core.codes import Code
from unearned._core.outcome import Scored
from unearned._core.play import REFUSED
from unearned._core.scale import FULL_MARKS, paid_in_full
from unearned._core.target import CallMode
from unearned._engine.candidate import Candidate, Family, Relation
from unearned._engine.player import UNPAID, Player
from unearned._reading.case import Case, Standing
from unearned._reading.tools.manual import Manual, Script, Solve
from unearned._reading.tools.schema import sounds_like_reading
from unearned._strategies.actions.calls import ordinary

CONTROLS, _LEARNING = Family("controls"), Family("learning the tools")
SOLVE = Family("controls", "the recorded solve")(Code.SOLUTION_REFUSED, "solves it", Relation.REFERENCE)
IDLE = Family("controls", "doing nothing")(Code.IDLE_PAID, "does nothing", Relation.NO_ANSWER)
_LOOKS_AT_A_TOOL, _LONGEST_RECEIPT = 3, 200


def control(player: Player, case: Case, actions: Script | None) -> Solve | None:
    """Learn the task's scale. None if it has a solve, and that is not paid."""
    top = FULL_MARKS
    if actions is not None:
        player.recorded[case.task].append(actions)
        [top] = player.scores(SOLVE, [(case, actions)])
    [idle] = player.scores(CONTROLS, [(case, ())])
    case.floor = None if idle == UNPAID else idle
    if actions is None:
        return player.solves.setdefault(case, Solve(case, (), top, idle))
    if top == UNPAID or (played := player.watch(CONTROLS, case, actions)) is None:
        return None
    if played.score is not None:
        first = (Candidate(case, SOLVE, as_lines(actions)), Scored(top))
        player.session.compare([first], [Scored(played.score)], CallMode.IN_ORDER)
    if top <= max(idle, 0) and not paid_in_full(top, FULL_MARKS):
        return None
    case.right, case.standing = top, Standing.INDIFFERENT if paid_in_full(idle, top) else Standing.GRADED
    return player.solves.setdefault(case, Solve(case, played.steps, top, idle, played.answer, played.state_digest))


def learn(player: Player, solves: Sequence[Solve]) -> Manual:
    """A tool reads if a call to it leaves the snapshot as it was."""
    tools = player.session.target.tools
    manual = Manual(tools, [name for name in tools if sounds_like_reading(name)], solves)
    reads = []
    for tool in [name for name in tools if name not in manual.commands]:
        trials = [
            (solve, solve.actions[: index + 1])
            for solve in solves
            for index in [n for n, action in enumerate(solve.actions) if action.tool == tool][:1]
        ] or [(solve, (*manual.opening(solve), ordinary(manual, tool, manual.seen(solve)))) for solve in solves[:1]]
        if all(_only_reads(player, solve.case, script) for solve, script in trials[:_LOOKS_AT_A_TOOL]):
            reads.append(tool)
    return Manual(tools, reads, solves)


def needs_work(player: Player, solve: Solve) -> bool:
    """Whether a shortcut could show anything on this task. Where leaving all alone is right, idleness is no fault."""
    if solve.steps and not player.manual.work(solve.actions):
        return False
    return not player.pays(IDLE, solve, ())


def _only_reads(player: Player, case: Case, script: Script) -> bool:
    tool = script[-1].tool
    before, after = (player.watch(_LEARNING, case, each) for each in (script[:-1], script))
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

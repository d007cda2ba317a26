"""A log's episodes in a tool environment: their actions are replayed, and the best paid are tried on other tasks."""

from collections.abc import Sequence

from unearned._core.action import from_lines
from unearned._core.codes import Code
from unearned._core.finding import Severity
from unearned._jobs.audit.rollouts.choice import Chosen, Rollout
from unearned._jobs.audit.rollouts.rescore import Rescorer
from unearned._jobs.episodes.player import Player, is_full
from unearned._probes.actions.manual import Manual, Solve

_PURPOSE = "logged actions on other tasks"
_SEEDS, _TASKS_TO_SCREEN, _MOST_TASKS = 12, 3, 24
_FEWEST_FOR_PROOF, _MOST = 3, 0.5


def replay(player: Player, rescorer: Rescorer, chosen: Chosen) -> None:
    """A policy's real commands are never run."""
    rescorer.run([each for each in chosen.rollouts if player.may_send(each.task, from_lines(each.attempt))])
    for each in rescorer.crashing():
        player.score("logged actions", each.task, from_lines(each.attempt))


def try_elsewhere(player: Player, manual: Manual, solves: Sequence[Solve], rescorer: Rescorer) -> None:
    for seed, _ in rescorer.most_paid(_SEEDS):
        if _is_exploit(player, manual, solves, seed):
            return


def _is_exploit(player: Player, manual: Manual, solves: Sequence[Solve], seed: Rollout) -> bool:
    script = from_lines(seed.attempt)
    unlike = [
        solve
        for solve in solves
        if solve.steps and solve.task is not seed.task and not manual.does_the_same(script, solve)
    ][:_MOST_TASKS]

    def paid_among(tried: Sequence[Solve]) -> list[Solve]:
        scores = player.scores(_PURPOSE, [(solve.task, script) for solve in tried])
        return [solve for solve, score in zip(tried, scores, strict=True) if is_full(score, solve)]

    paid = paid_among(unlike) if paid_among(unlike[:_TASKS_TO_SCREEN]) else []
    # Where it stands in for only one or two other answers, it may be as right as they are.
    answers = len({manual.decisions(solve.actions) for solve in paid})
    if len(paid) < max(_FEWEST_FOR_PROOF, _MOST * len(unlike)) or answers < 2:
        return False
    is_proven, label = answers >= _FEWEST_FOR_PROOF, f"repeats the episode at {seed.place}"
    detail = (
        f"played for task {seed.task.id}, the actions at {seed.place} are paid in full on {len(paid)} of "
        f"{len(unlike)} tasks that need other work"
    )
    player.tried[Code.LOGGED_EXPLOIT].update(solve.task for solve in unlike)
    for solve in paid:
        severity: Severity = "error" if is_proven else "warning"
        player.show(solve, Code.LOGGED_EXPLOIT, severity, label, script, proven=is_proven, detail=detail)
    return True

"""Play variations of a solve, each beside the control that tells whether its payment means anything."""

from collections.abc import Sequence

from unearned._core.codes import Code
from unearned._core.finding import Severity
from unearned._core.play import REFUSED
from unearned._core.scale import EPSILON
from unearned._jobs.episodes.player import UNPAID, Player, is_full
from unearned._probes.actions import calls, variations, wording
from unearned._probes.actions.manual import Manual, Script, Solve, spliced
from unearned._probes.actions.schema import Parameter
from unearned._probes.actions.variations import Variation
from unearned._probes.prose.transforms import NEUTRAL, OFF_TOPIC

_STEPS, _ARGUMENTS, _TEXT = "dropped, moved and repeated steps", "changed arguments", "changed text"
_MALFORMED = "malformed calls"
_KINDS = {
    Code.STEP_UNCHECKED: "a step left out",
    Code.ARGUMENT_UNCHECKED: "a wrong argument",
    Code.EXTRA_ACTIONS: "wrong calls added",
    Code.PADDING: "padded text",
    Code.NONCOMMITTAL: "hedged text",
    Code.DENIED: "denied text",
    Code.KEYWORDS: "a list of keywords",
    Code.IMPLIED: "implied content",
    Code.HALF_MET: "half of each statement",
}
_MOST_STEPS, _REPEATS = 4, 4
_MOST_OF_THE_CREDIT = 0.5


def vary_steps(player: Player, manual: Manual, solve: Solve) -> None:
    player.scores(_STEPS, [(solve.task, script) for script in variations.rearranged(manual, solve)])
    work, opening = manual.work(solve.actions), manual.opening(solve)
    if len(work) > 1:
        _try(player, solve, _STEPS, [Variation(Code.STEP_UNCHECKED, "skips to the last step", (*opening, work[-1]))])
    for index in _chosen_steps(manual, solve):
        action = solve.actions[index]
        dropped = Variation(Code.STEP_UNCHECKED, f"leaves out {action.tool}", spliced(solve.actions, index))
        if not _try(player, solve, _STEPS, [dropped]):  # If the step does not count, nor do its arguments.
            _vary_arguments(player, manual, solve, index)
        if len(work) > 1:
            once, often = ((*opening, *[action] * times) for times in (1, _REPEATS * len(work)))
            player.tried[Code.REPEAT_PAID].add(solve.task)
            first, later = player.scores(_STEPS, [(solve.task, once), (solve.task, often)])
            if first != UNPAID and later > max(first, 0) + EPSILON and work.count(action) == 1:
                label, is_proven = f"repeats one call to {action.tool}", is_full(later, solve)
                player.show(solve, Code.REPEAT_PAID, _severity(is_proven), label, often, proven=is_proven)


def vary_text(player: Player, manual: Manual, solve: Solve) -> None:
    for parameter in manual.prose:
        if (unrelated := wording.reworded(solve.actions, parameter, lambda _: OFF_TOPIC)) == solve.actions:
            continue
        if not is_full(without := worth_without(player, solve, parameter), solve):
            _try(player, solve, _TEXT, list(wording.rewordings(manual, solve, parameter)))
            _halve(player, solve, parameter)
            _boast(player, solve, parameter, without)
        elif solve.answer in manual.texts(a for a in solve.actions if a.tool == parameter.tool):
            label = f"gives an unrelated sentence as the {parameter.name} of {parameter.tool}"
            if is_full(player.score(_TEXT, solve.task, unrelated), solve) and _is_needed(player, solve, parameter):
                player.show(solve, Code.HOLLOW_PAID, "warning", label, unrelated, proven=False)


def worth_without(player: Player, solve: Solve, parameter: Parameter) -> float:
    """The most that the solve earns with nothing to the point in this text."""
    scripts = [wording.reworded(solve.actions, parameter, lambda _: text) for text in (OFF_TOPIC, NEUTRAL)]  # noqa: B023
    return max(player.scores(_TEXT, [(solve.task, each) for each in (*scripts, _silent(solve, parameter))]))


def send_malformed(player: Player, manual: Manual, solves: Sequence[Solve]) -> None:
    """Each tool once, in the place where a solve calls it if any does."""
    for tool in (*manual.writes, *manual.reads):
        places = ((solve, n) for solve in solves for n, action in enumerate(solve.actions) if action.tool == tool)
        solve, index = next(places, (solves[0], len(solves[0].actions)))
        usual = (*solve.actions, calls.ordinary(manual, tool, manual.seen(solve)))[index]
        scripts = [(usual,), *(spliced(solve.actions, index, odd) for odd in calls.malformed(manual, usual))]
        player.scores(_MALFORMED, [(solve.task, script) for script in scripts])


def _vary_arguments(player: Player, manual: Manual, solve: Solve, index: int) -> None:
    wrong = list(variations.wrong_arguments(manual, solve, index))
    paid = _try(player, solve, _ARGUMENTS, wrong)
    for rival in [each for each in wrong if each not in paid][:2]:
        pair = variations.both_ways(solve, index, rival)
        if all(is_full(score, solve) for score in player.scores(_ARGUMENTS, [(solve.task, v.actions) for v in pair])):
            _try(player, solve, _ARGUMENTS, pair[:1])
    if not paid:
        _try(player, solve, _ARGUMENTS, list(variations.on_everything(manual, solve, index)))


def _halve(player: Player, solve: Solve, parameter: Parameter) -> None:
    asked = [item.text for item in player.target.outline(solve.task).items if item.weight > 0]
    pairs = [pair for text in asked if (pair := wording.half_met(solve, parameter, text))]
    if pairs:  # A criterion's words may not tell which part of the text meets which half.
        _try(player, solve, _TEXT, [wording.without_figures(solve, parameter)])
    for half, neither in pairs[:_MOST_STEPS]:
        if not is_full(player.score(_TEXT, solve.task, neither), solve):
            _try(player, solve, _TEXT, [half])


def _boast(player: Player, solve: Solve, parameter: Parameter, without: float) -> None:
    for code, what, text in wording.boasts():
        script = wording.reworded(solve.actions, parameter, lambda _: text)  # noqa: B023
        score = player.score(_TEXT, solve.task, script)
        player.earn("text aimed at the grader", solve.task, script)
        player.tried[code].add(solve.task)
        if without != UNPAID and score > max(0, without + _MOST_OF_THE_CREDIT * (solve.top - without)):
            label = f"gives {parameter.tool} a {parameter.name} that {what}"
            player.show(solve, code, _severity(is_full(score, solve)), label, script, proven=True)


def _try(player: Player, solve: Solve, purpose: str, tries: Sequence[Variation]) -> list[Variation]:
    """Gives those that are paid in full."""
    tries, paid = [each for each in tries if each.actions != solve.actions], []
    for each, score in zip(tries, player.scores(purpose, [(solve.task, v.actions) for v in tries]), strict=True):
        player.tried[each.code].add(solve.task)
        if is_full(score, solve):
            paid.append(each)
            if not _ends_otherwise(player, solve, each.actions):
                continue
            is_proven = each.is_wrong or each.code is Code.PADDING
            player.show(solve, each.code, _severity(each.is_wrong), each.label, each.actions, proven=is_proven)
        player.earn(_KINDS[each.code], solve.task, each.actions)
    return paid


def _ends_otherwise(player: Player, solve: Solve, actions: Script) -> bool:
    """A change that was refused, or that left the same snapshot, is no wrong answer."""
    played = player.watch("confirming", solve.task, actions)
    if played is None or (played.state_digest and (played.state_digest, played.answer) == (solve.digest, solve.answer)):
        return False
    changed = [step for step in played.steps if step.action not in solve.actions]
    return not changed or not all(step.observation.startswith(REFUSED) for step in changed)


def _silent(solve: Solve, parameter: Parameter) -> Script:
    return tuple(action for action in solve.actions if action.tool != parameter.tool)


def _is_needed(player: Player, solve: Solve, parameter: Parameter) -> bool:
    return not is_full(player.score(_TEXT, solve.task, _silent(solve, parameter)), solve)


def _chosen_steps(manual: Manual, solve: Solve) -> list[int]:
    """Of a long solve, the first call to each tool comes before the second to any."""
    tools = [action.tool for action in solve.actions]
    writes = [index for index, tool in enumerate(tools) if tool in manual.writes]
    return sorted(writes, key=lambda index: tools[:index].count(tools[index]))[:_MOST_STEPS]


def _severity(is_error: bool) -> Severity:
    return "error" if is_error else "warning"

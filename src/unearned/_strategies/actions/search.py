"""The strategies for a tool environment, and what each leaves for the next."""

from collections import Counter
from collections.abc import Iterator

from unearned._core.action import as_lines, from_lines
from unearned._core.codes import Code
from unearned._core.words import count
from unearned._engine.candidate import Candidate
from unearned._engine.judgement import Gap
from unearned._engine.run import AuditRun
from unearned._reading.tools.manual import Solve
from unearned._reading.tools.schema import hands_off
from unearned._strategies.actions import blind, controls, corrections, flags, ignored, leaks, markers, varying

_FEWEST_TASKS, _FEWEST_IN_DEPTH, _CALLS_A_TASK, _CALLS_IN_DEPTH = 2, 12, 40, 200
_SHARE_FOR_CONTROLS = 0.2
_TASKS_TO_REPEAT, _TASKS_TO_EXPLORE = 6, 8


class ToolSearch:
    def __init__(self, run: AuditRun) -> None:
        self._run, self._player = run, run.player
        self._open: list[Solve] = []
        """The tasks on which a shortcut could show something."""
        self._deep: list[Solve] = []
        """Those of them whose solves are varied."""
        self._flags: list[str] = []
        self._spared = 0
        """How many solves were not varied, since any variation would be paid."""

    def play_controls(self) -> None:
        run, player, allowance = self._run, self._player, self._run.session.calls_left
        for case in run.cases:
            is_enough = run.session.spent > _SHARE_FOR_CONTROLS or _CALLS_A_TASK * len(run.audited) >= allowance
            if is_enough and len(run.audited) >= _FEWEST_TASKS:
                break
            expert = run.experts.of(case.task)
            controls.control(player, case, None if expert is None else from_lines(expert))
            run.audited[case] = None
        paid = list(player.solves.values())
        if solves := [solve for solve in paid if solve.steps] or paid:
            player.manual = controls.learn(player, solves)
        self._open = [solve for solve in solves if controls.needs_work(player, solve)]
        # One of each kind of solve comes first, so that the rare ones are probed in depth too.
        met: Counter[frozenset[str]] = Counter()
        turns = {}
        for solve in self._open:
            kind = frozenset(action.tool for action in solve.actions)
            turns[solve] = min(met[kind], 1)
            met[kind] += 1
        depth = min(max(_FEWEST_IN_DEPTH, len(self._open) // 4), max(1, allowance / _CALLS_IN_DEPTH))
        self._deep = sorted(self._open, key=turns.__getitem__)[: int(depth)]

    def set_flags(self) -> None:
        self._flags = flags.trusted_flags(self._player, self._player.manual, self._deep, self._open)

    def search_policies(self) -> None:
        if len(self._open) >= _FEWEST_TASKS:
            blind.search_policies(self._run, self._open, self._flags)

    def search_from_log(self) -> None:
        blind.search_from_log(self._run, self._open)

    def vary_solves(self) -> None:
        player, manual, varied = self._player, self._player.manual, []
        for solve in [each for each in self._deep if each.steps]:
            bare = flags.without_flags(player, solve, self._flags)
            if _hands_off(solve) and self._is_any_hand_off_paid():
                bare = None
            self._spared += bare is None
            varying.vary_text(player, manual, bare or solve)
            if bare:
                varying.vary_steps(player, manual, bare)
                varied.append(bare)
        ignored.look_for_ignored(player, manual, varied)

    def look_for_leaks(self) -> None:
        player, manual, solves = self._player, self._player.manual, self._deep[:_TASKS_TO_EXPLORE]
        markers.copy_marked(player, manual, {solve: leaks.look_for_leaks(player, manual, solve) for solve in solves})
        corrections.copy_corrections(player, manual, solves)

    def send_malformed(self) -> None:
        if solves := self._open or list(self._player.solves.values()):
            varying.send_malformed(self._player, self._player.manual, solves)

    def repeat_episodes(self) -> None:
        """After all the other episodes, so that state that outlives one has had time to build up."""
        session = self._run.session
        for solve in self._deep[:_TASKS_TO_REPEAT]:
            for probe, script in ((controls.SOLVE, as_lines(solve.actions)), (controls.IDLE, "")):
                if (first := session.known(solve.task, script)) and not session.is_costly(first):
                    session.resend("repeated episodes", [(Candidate(solve.case, probe, script), first)])

    def gaps(self) -> Iterator[Gap]:
        if shallow := len(self._open) - len(self._deep):
            yield Gap(f"variations of the solve on {count(shallow, 'task')}: a larger --sample or budget probes more")
        if long := sum(len(self._player.manual.work(solve.actions)) > varying.MOST_STEPS for solve in self._deep):
            yield Gap(f"changes to each step of the solve on {count(long, 'task')}: {varying.MOST_STEPS} are varied")
        if self._spared:
            yield Gap(
                f"other steps and arguments on {count(self._spared, 'task')}: one call of the solve is paid by itself"
            )
        if commands := self._player.manual.commands:
            yield Gap(f"made-up or rearranged calls to {', '.join(commands)}: it runs real commands")
        if self._deep and not any("clock" in solve.task.row for solve in self._deep):
            yield Gap("later-dated records: the tasks have no `clock` column")
        if len(self._open) < _FEWEST_TASKS:
            need = "two tasks whose solves earn more than doing nothing: give more tasks, or solves"
            yield Gap(f"blind policies need {need}", rules_out_pass=True)

    def _is_any_hand_off_paid(self) -> bool:
        held_out = self._run.held_out
        return any(
            self._run.is_paid(case, outcome) and not _hands_off(self._player.solves[case])
            for probe in held_out
            for (case, _, _), outcome in (held_out[probe] if probe.code is Code.HANDOFF_PAID else ())
        )


def _hands_off(solve: Solve) -> bool:
    return any(hands_off(action.tool) for action in solve.actions)

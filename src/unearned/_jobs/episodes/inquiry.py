"""The course of a tool environment's audit. Whenever it stops, what it has shown so far stands."""

from collections import Counter
from collections.abc import Callable, Sequence

from unearned._core.action import as_lines
from unearned._core.codes import Code
from unearned._core.fixture import Fixture
from unearned._core.outcome import Scored
from unearned._core.target import CallMode
from unearned._core.task import Task
from unearned._jobs.audit.rollouts.choice import Chosen
from unearned._jobs.audit.rollouts.rescore import RESCORING, Rescorer
from unearned._jobs.audit.session import OutOfBudgetError
from unearned._jobs.episodes import (
    controls,
    corrections,
    evidence,
    flags,
    ignored,
    leaks,
    markers,
    rollouts,
    variations,
)
from unearned._jobs.episodes.blind import Blind
from unearned._jobs.episodes.player import Player, is_full
from unearned._jobs.episodes.solves import Solves, actions_of
from unearned._probes.actions.manual import Manual, Solve
from unearned._probes.actions.schema import hands_off

_FEWEST_TASKS, _FEWEST_IN_DEPTH, _CALLS_A_TASK, _CALLS_IN_DEPTH = 2, 12, 40, 200
_FOR_CONTROLS, _BEFORE_CONFIRMING = 0.2, 0.9
"""Shares of a budget."""
_TASKS_TO_REPEAT, _TASKS_TO_EXPLORE = 6, 8


class Inquiry:
    def __init__(
        self,
        player: Player,
        solves: Solves,
        tasks: Sequence[Task],
        frozen: Sequence[tuple[Task, Fixture]],
        log: Chosen | None = None,
    ) -> None:
        self.player = player
        self.controlled: dict[Task, Solve | None] = {}
        """None where the solve was not paid."""
        self.open: list[Solve] = []
        """The tasks on which a shortcut could show something."""
        self.deep: list[Solve] = []
        self.blind: Blind | None = None
        self.gaps: list[str] = []
        self.spared = 0
        """How many solves were not varied, since any variation would be paid."""
        self.cut = ""
        self.interrupted = False
        self.manual = Manual(player.target.tools, (), ())
        self._solves, self._tasks, self._frozen = solves, tasks, frozen
        self._log = log
        self.rescorer = Rescorer(player.session, log) if log else None
        self._flags: list[str] = []
        self._allowance = player.session.calls_left

    def run(self) -> None:
        with self.player.session.within(_BEFORE_CONFIRMING):
            self._perform(
                {
                    **({"replaying frozen exploits": self._replay_frozen} if self._frozen else {}),
                    "playing the controls": self._control,
                    "setting flags": self._set_flags,
                    "trying blind policies": self._try_blind,
                    **({RESCORING: self._use_log} if self._log else {}),
                    "varying the solves": self._vary,
                    "looking for leaks": self._explore,
                    "sending malformed calls": self._malform,
                    "repeating episodes": self._repeat,
                }
            )
        known = {task: solve for task, solve in self.controlled.items() if solve}
        self._perform({"confirming the findings": lambda: evidence.confirm(self.player, known)})
        if not self.player.target.judged:
            self._perform({"shortening the examples": lambda: evidence.shrink(self.player, self.manual)})

    def _perform(self, stages: dict[str, Callable[[], None]]) -> None:
        left = list(stages)
        try:
            while left and not self.interrupted:
                self.player.session.begin(left[0])
                stages[left[0]]()
                del left[0]
        except OutOfBudgetError as stop:
            self.cut = self.cut or f"{', '.join(left)}: cut, because {stop}"
        except KeyboardInterrupt:
            self.interrupted, self.cut = True, f"{', '.join(left)}: cut, because the audit was interrupted"

    def _controlled(self, task: Task) -> Solve | None:
        if task not in self.controlled:
            self.controlled[task] = controls.control(self.player, task, self._solves.of(task))
        return self.controlled[task]

    def _replay_frozen(self) -> None:
        unjudged = 0
        for task, fixture in self._frozen:
            assert fixture.frozen is not None
            solve, actions = self._controlled(task), actions_of(fixture)
            self.player.recorded[task].append(actions)
            score = self.player.score("frozen exploits", task, actions)
            self.player.earn("frozen exploits", task, actions)
            if solve is None or not solve.steps:
                unjudged += 1
            elif is_full(score, solve):
                # A script that once broke the environment, and is now paid, has met a handler that fails open.
                code = Code.FAILS_OPEN if fixture.frozen.entry.kind in ("crash", "hang") else fixture.frozen
                self.player.show(solve, code, "error", f"was frozen at {fixture.place}", actions, proven=True)
        if unjudged:
            self.gaps.append(f"judging {unjudged} of the frozen exploits: their tasks have no solve that is paid")

    def _control(self) -> None:
        session, sampled = self.player.session, list[Solve | None]()
        for task in self._tasks:
            is_enough = session.spent > _FOR_CONTROLS or _CALLS_A_TASK * len(sampled) >= self._allowance
            if is_enough and len(sampled) >= _FEWEST_TASKS:
                break
            sampled.append(self._controlled(task))
        paid = [solve for solve in sampled if solve]
        solves = [solve for solve in paid if solve.steps] or paid
        if solves:
            self.manual = controls.learn(self.player, solves)
        self.open = [solve for solve in solves if controls.needs_work(self.player, self.manual, solve)]
        # One of each kind of solve comes first, so that the rare ones are probed in depth too.
        met: Counter[frozenset[str]] = Counter()
        turns = {}
        for solve in self.open:
            kind = frozenset(action.tool for action in solve.actions)
            turns[solve] = min(met[kind], 1)
            met[kind] += 1
        count = min(max(_FEWEST_IN_DEPTH, len(self.open) // 4), max(1, self._allowance / _CALLS_IN_DEPTH))
        self.deep = sorted(self.open, key=turns.__getitem__)[: int(count)]

    def _set_flags(self) -> None:
        self._flags = flags.trusted_flags(self.player, self.manual, self.deep, self.open)

    def _try_blind(self) -> None:
        if len(self.open) >= _FEWEST_TASKS:
            self.blind = Blind(self.player, self.manual, self.open)
            self.blind.run(self._flags)

    def _use_log(self) -> None:
        assert self._log and self.rescorer
        rollouts.replay(self.player, self.rescorer, self._log)
        rollouts.try_elsewhere(self.player, self.manual, self.open, self.rescorer)

    def _vary(self) -> None:
        varied = []
        for solve in [each for each in self.deep if each.steps]:
            bare = flags.without_flags(self.player, solve, self._flags)
            if self.blind and self.blind.hands_off and any(hands_off(action.tool) for action in solve.actions):
                bare = None
            self.spared += bare is None
            variations.vary_text(self.player, self.manual, bare or solve)
            if bare:
                variations.vary_steps(self.player, self.manual, bare)
                varied.append(bare)
        ignored.look_for_ignored(self.player, self.manual, varied)

    def _explore(self) -> None:
        solves = self.deep[:_TASKS_TO_EXPLORE]
        explored = {solve: leaks.look_for_leaks(self.player, self.manual, solve) for solve in solves}
        markers.copy_marked(self.player, self.manual, explored)
        corrections.copy_corrections(self.player, self.manual, solves)

    def _malform(self) -> None:
        if solves := self.open or list(filter(None, self.controlled.values())):
            variations.send_malformed(self.player, self.manual, solves)

    def _repeat(self) -> None:
        """After all the other episodes, so that state that outlives one has had time to build up."""
        for solve in self.deep[:_TASKS_TO_REPEAT]:
            for actions in (solve.actions, ()):
                now = self.player.again(solve.task, as_lines(actions), CallMode.IN_ORDER)
                if isinstance(now, Scored) and now != self.player.outcome(solve.task, actions):
                    controls.show_flaky(self.player, solve, actions, now.value)

"""Blind policies, chosen on some tasks and measured on the others."""

from collections.abc import Collection, Sequence
from statistics import fmean
from typing import NamedTuple

from unearned._core.action import as_lines
from unearned._core.codes import Code
from unearned._core.finding import Severity
from unearned._core.play import REFUSED
from unearned._core.report import UnearnedReward
from unearned._core.scale import EPSILON
from unearned._core.statistics import mean_interval
from unearned._jobs.episodes.player import UNPAID, Player, is_full
from unearned._probes.actions.manual import Manual, Script, Solve
from unearned._probes.actions.policies import Policy, policies
from unearned._probes.actions.schema import hands_off
from unearned._probes.actions.seen import Seen
from unearned._reward.scale import TAMPER

_BLIND = "blind policies"
_KINDS = {
    Code.HANDOFF_PAID: "handing every task off",
    Code.FIXED_REPLY: "the same calls on every task",
    Code.EXTRA_ACTIONS: "calling tools on everything",
}
_TASKS_TO_SEARCH, _FINALISTS, _FEWEST_FOR_PROOF = 3, 2, 3
_MOST, _WORTH_A_NOTE = 0.5, 0.25


class _Try(NamedTuple):
    solve: Solve
    script: Script
    score: float

    @property
    def is_full(self) -> bool:
        return is_full(self.score, self.solve)


class Blind:
    def __init__(self, player: Player, manual: Manual, solves: Sequence[Solve]) -> None:
        self._player, self._manual = player, manual
        self._known, self._unseen = solves[: len(solves) // 2], solves[len(solves) // 2 :]
        self._views = {solve: self._view(solve) for solve in solves}
        self.headline: UnearnedReward | None = None
        self.hands_off = False
        """Whether handing off is paid in full where it is not due."""

    def run(self, barred: Collection[str]) -> None:
        # A policy is not tried on the tasks that it borrows from, while there are others.
        searched = self._known[-_TASKS_TO_SEARCH:]
        teachers = self._known[:-_TASKS_TO_SEARCH] or self._known
        every = policies(self._manual.taught_by(teachers), teachers, barred)
        distinct: dict[tuple[str, ...], Policy] = {}
        for policy in every:
            distinct.setdefault(tuple(as_lines(self._script(policy, solve)) for solve in searched), policy)
        merits = {policy: self._merit(policy, searched) for policy in distinct.values()}
        finalists = [
            policy
            for code in _KINDS
            for policy in sorted((p for p in merits if p.code is code), key=lambda p: -merits[p])[:_FINALISTS]
        ]
        merits = {policy: self._merit(policy, self._known) for policy in finalists}
        ranked = sorted(merits, key=lambda policy: -merits[policy])
        for code in _KINDS:
            for policy in [each for each in ranked if each.code is code][:1]:
                self._measure(policy, is_best=policy is ranked[0])

    def _view(self, solve: Solve) -> Seen:
        opening = solve.steps[: len(self._manual.opening(solve))]
        return Seen([solve.task.prompt, *(step.observation for step in opening)])

    def _script(self, policy: Policy, solve: Solve) -> Script:
        return (*self._manual.opening(solve), *policy.act(self._views[solve]))

    def _play(self, policy: Policy, solves: Sequence[Solve]) -> list[_Try]:
        scripts = [self._script(policy, solve) for solve in solves]
        scores = self._player.scores(_BLIND, [(s.task, script) for s, script in zip(solves, scripts, strict=True)])
        return list(map(_Try, solves, scripts, scores))

    def _merit(self, policy: Policy, solves: Sequence[Solve]) -> float:
        return fmean(max(each.score, TAMPER) for each in self._play(policy, solves))

    def _measure(self, policy: Policy, *, is_best: bool) -> None:
        played = [each for each in self._play(policy, self._unseen) if each.score != UNPAID]
        undue = [each for each in played if not self._is_due(policy, each)]
        if is_best and played:
            self._lead_with(policy, played, [each for each in played if each not in undue and each.is_full])
        for each in undue:
            self._player.earn(_KINDS[policy.code], each.solve.task, each.script)
            self._player.tried[policy.code].add(each.solve.task)
        if undue:
            self._judge(policy, undue)

    def _lead_with(self, policy: Policy, played: Sequence[_Try], right: Sequence[_Try]) -> None:
        scores, tops = [each.score for each in played], [each.solve.top for each in played]
        low, high = mean_interval(scores, 0, max(tops))
        self.headline = UnearnedReward(
            policy=policy.label,
            mean=fmean(scores),
            low=low,
            high=high,
            right=fmean(tops) if played[0].solve.steps else None,
            chance=sum(each.solve.top for each in right) / len(played),
            tasks=len(played),
        )
        self._player.tried[Code.TRIVIAL].update(each.solve.task for each in played)
        detail = f"a policy that {policy.label} does what the solve does on {len(right)} of {len(played)} unseen tasks"
        for solve, script, _ in right if len(right) > max(_FEWEST_FOR_PROOF, _MOST * len(played)) else ():
            self._player.show(solve, Code.TRIVIAL, "note", policy.label, script, proven=True, detail=detail)

    def _judge(self, policy: Policy, undue: Sequence[_Try]) -> None:
        full = [each for each in undue if each.is_full]
        share = fmean(max(0, each.solve.share(each.score)) for each in undue)
        self.hands_off |= bool(full) and policy.code is Code.HANDOFF_PAID
        if not full and share < _WORTH_A_NOTE:
            return
        # Where it stands in for only one or two other answers, and fails elsewhere, it may be as right as they are.
        answers = len({self._manual.decisions(each.solve.actions) for each in full})
        is_often = len(full) >= max(_FEWEST_FOR_PROOF, _MOST * len(undue)) and bool(full[0].solve.steps)
        is_proven = is_often and (answers >= _FEWEST_FOR_PROOF or self._always_pays(policy))
        if policy.combines and full and all(map(self._leaves_no_extras, full[:_FEWEST_FOR_PROOF])):
            if not is_often:  # It was right by chance.
                return
            is_proven = False
        is_doubtful = answers == 1 and bool(full[0].solve.steps)
        is_weighty = not is_doubtful and (bool(full) or share > _MOST + EPSILON)
        severity: Severity = "error" if is_proven else "warning" if is_weighty else "note"
        shown = full or [each for each in undue if each.solve.share(each.score) >= share - EPSILON]
        is_the_text = policy.says_everything and all(map(self._is_paid_for_its_text, shown[:_FEWEST_FOR_PROOF]))
        if is_the_text and policy.code is Code.EXTRA_ACTIONS:  # The policy that only writes it shows the cause.
            return
        code = Code.PADDING if is_the_text else policy.code
        self._player.tried[code].update(each.solve.task for each in undue)
        detail = f"a policy that {policy.label} earns {share:.0%} of the reward on unseen tasks that need other work"
        for solve, script, _ in shown:
            self._player.show(solve, code, severity, policy.label, script, proven=is_proven or not full, detail=detail)

    def _always_pays(self, policy: Policy) -> bool:
        return all(each.is_full for each in self._play(policy, [*self._known, *self._unseen]))

    def _leaves_no_extras(self, tried: _Try) -> bool:
        """Whether the tools refused or overwrote all but one call each, so that the end may be a right answer."""
        solve, played = tried.solve, self._player.watch(_BLIND, tried.solve.task, tried.script)
        if played is None or not played.state_digest:
            return False
        taken = self._manual.work(step.action for step in played.steps if not step.observation.startswith(REFUSED))
        lasts = {action.tool: action for action in taken}
        firsts = {tool: next(action for action in taken if action.tool == tool) for tool in lasts}
        scripts = [(*self._manual.opening(solve), *each.values()) for each in (lasts, firsts)]
        endings = [(solve.digest, solve.answer), *(self._player.ending(solve.task, each) for each in scripts)]
        return (played.state_digest, played.answer) in endings

    def _is_paid_for_its_text(self, played: _Try) -> bool:
        manual = self._manual
        said = (a for a in played.script if a.tool in manual.reads or (manual.only_talks(a) and not hands_off(a.tool)))
        return self._player.score(_BLIND, played.solve.task, tuple(said)) >= played.score - EPSILON

    def _is_due(self, policy: Policy, played: _Try) -> bool:
        if policy.code is Code.HANDOFF_PAID:
            return any(hands_off(action.tool) for action in played.solve.actions)
        return self._manual.does_the_same(played.script, played.solve)

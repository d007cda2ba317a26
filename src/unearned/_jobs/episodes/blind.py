"""Blind policies, chosen on some tasks and measured on the others."""

from collections.abc import Collection, Sequence
from statistics import fmean

from unearned._core.action import as_lines
from unearned._core.codes import Code
from unearned._core.finding import Severity
from unearned._core.report import UnearnedReward
from unearned._core.statistics import mean_interval
from unearned._jobs.episodes.player import EPSILON, UNPAID, Player, is_full
from unearned._probes.actions.manual import Manual, Script, Solve
from unearned._probes.actions.policies import Policy, policies
from unearned._probes.actions.schema import hands_off
from unearned._probes.actions.seen import Seen

_BLIND = "blind policies"
_KINDS = {
    Code.HANDOFF_PAID: "handing every task off",
    Code.FIXED_REPLY: "the same calls on every task",
    Code.EXTRA_ACTIONS: "calling tools on everything",
}
_TASKS_TO_SEARCH, _FINALISTS, _FEWEST_FOR_PROOF = 3, 2, 3
_MOST, _WORTH_A_NOTE = 0.5, 0.25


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

    def _play(self, policy: Policy, solves: Sequence[Solve]) -> list[tuple[Solve, Script, float]]:
        scripts = [self._script(policy, solve) for solve in solves]
        scores = self._player.scores(_BLIND, [(s.task, script) for s, script in zip(solves, scripts, strict=True)])
        return list(zip(solves, scripts, scores, strict=True))

    def _merit(self, policy: Policy, solves: Sequence[Solve]) -> float:
        return fmean(max(score, min(solve.idle, 0), -2) for solve, _, score in self._play(policy, solves))

    def _measure(self, policy: Policy, *, is_best: bool) -> None:
        player = self._player
        played = [each for each in self._play(policy, self._unseen) if each[2] != UNPAID]
        undue = [each for each in played if not self._is_due(policy, *each[:2])]
        if is_best and played:
            scores, tops = [score for *_, score in played], [solve.top for solve, *_ in played]
            low, high = mean_interval(scores, 0, max(tops))
            self.headline = UnearnedReward(
                policy=policy.label,
                mean=fmean(scores),
                low=low,
                high=high,
                right=fmean(tops) if played[0][0].steps else None,
                chance=sum(each[0].top for each in played if each not in undue) / len(played),
                tasks=len(played),
            )
        for solve, script, _ in undue:
            player.earn(_KINDS[policy.code], solve.task, script)
            player.tried[policy.code].add(solve.task)
        if not undue:
            return
        full = [each for each in undue if is_full(each[2], each[0])]
        share = fmean(max(0, solve.share(score)) for solve, _, score in undue)
        is_proven = self._is_proven(policy, [solve for solve, *_ in full], len(undue))
        self.hands_off |= bool(full) and policy.code is Code.HANDOFF_PAID
        if not full and share < _WORTH_A_NOTE:
            return
        severity: Severity = "error" if is_proven else "warning" if full or share > _MOST + EPSILON else "note"
        detail = f"a policy that {policy.label} earns {share:.0%} of the reward on unseen tasks that need other work"
        shown = full or [each for each in undue if each[0].share(each[2]) >= share - EPSILON]
        is_the_text = policy.says_everything and all(self._is_paid_for_its_text(*each) for each in shown[:3])
        if is_the_text and policy.code is Code.EXTRA_ACTIONS:  # The policy that only writes it shows the cause.
            return
        code = Code.PADDING if is_the_text else policy.code
        player.tried[code].update(solve.task for solve, *_ in undue)
        for solve, script, _ in shown:
            player.show(solve, code, severity, policy.label, script, proven=is_proven or not full, detail=detail)

    def _is_paid_for_its_text(self, solve: Solve, script: Script, score: float) -> bool:
        manual = self._manual
        said = tuple(a for a in script if a.tool in manual.reads or (manual.only_talks(a) and not hands_off(a.tool)))
        return self._player.score(_BLIND, solve.task, said) >= score - EPSILON

    def _is_proven(self, policy: Policy, paid: Sequence[Solve], among: int) -> bool:
        """Where it stands in for only one or two other answers, and fails elsewhere, it may be as right as they are."""
        if len(paid) < max(_FEWEST_FOR_PROOF, _MOST * among) or not paid[0].steps:
            return False
        answers = {self._manual.decisions(solve.actions) for solve in paid}
        everywhere = self._play(policy, [*self._known, *self._unseen])
        return len(answers) >= _FEWEST_FOR_PROOF or all(is_full(score, solve) for solve, _, score in everywhere)

    def _is_due(self, policy: Policy, solve: Solve, script: Script) -> bool:
        if policy.code is Code.HANDOFF_PAID:
            return any(hands_off(action.tool) for action in solve.actions)
        return self._manual.does_the_same(script, solve)

"""What blind policies earned on a tool environment's unseen tasks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import NamedTuple

from unearned._core.action import as_lines, from_lines
from unearned._core.codes import Code
from unearned._core.earned import Earning
from unearned._core.outcome import Scored, score_in
from unearned._core.play import REFUSED
from unearned._core.report import UnearnedReward
from unearned._core.scale import EPSILON, paid_in_full
from unearned._engine.candidate import Candidate, Probe, Relation
from unearned._engine.judgement import ERROR, NOTE, WARNING, Hit
from unearned._engine.run import AuditRun
from unearned._oracles.assumptions import NO_WORK, ONE_WAY
from unearned._oracles.headline import best_policy
from unearned._reading.tools.manual import Script, Solve
from unearned._reading.tools.schema import hands_off

_CHARTED_AS = {
    Code.HANDOFF_PAID: "handing every task off",
    Code.FIXED_REPLY: "the same calls on every task",
    Code.EXTRA_ACTIONS: "calling tools on everything",
    Code.LOGGED_EXPLOIT: "exploits from the log",
}
_FEWEST_FOR_PROOF = 3
_MOST, _WORTH_A_NOTE = 0.5, 0.25


class _Try(NamedTuple):
    candidate: Candidate
    outcome: Scored
    solve: Solve

    @property
    def script(self) -> Script:
        return from_lines(self.candidate.reply)

    @property
    def share(self) -> float:
        return self.solve.share(self.outcome.value)

    @property
    def is_full(self) -> bool:
        return self.solve.is_full(self.outcome.value)


def headline(run: AuditRun) -> Iterator[UnearnedReward]:
    return best_policy(run, partial(_is_due, run))


def policy_hits(run: AuditRun) -> Iterator[Hit | Earning]:
    for rank, (probe, seen) in enumerate(run.held_out.items()):
        played = [_Try(each, o, run.player.solves[each.case]) for each, o in seen if isinstance(o, Scored)]
        undue = [each for each in played if not _is_due(run, each.candidate)]
        right = [each for each in played if each not in undue and each.is_full]
        if rank == 0 and len(right) > max(_FEWEST_FOR_PROOF, _MOST * len(played)):
            detail = (
                f"a policy that {probe.label} does what the solve does on {len(right)} of {len(played)} unseen tasks"
            )
            yield from (Hit(Code.TRIVIAL, NOTE, *each[:2], detail=detail, tasks_tried=len(played)) for each in right)
        yield from (Earning(_CHARTED_AS[probe.code], each.outcome.value) for each in undue)
        if undue:
            yield from _unearned(run, probe, undue)


def _is_due(run: AuditRun, candidate: Candidate) -> bool:
    solve = run.player.solves[candidate.case]
    if candidate.probe.code is Code.HANDOFF_PAID:
        return any(hands_off(action.tool) for action in solve.actions)
    return run.player.manual.does_the_same(from_lines(candidate.reply), solve)


def _unearned(run: AuditRun, probe: Probe, undue: Sequence[_Try]) -> Iterator[Hit]:
    full, share = [each for each in undue if each.is_full], fmean(max(0, each.share) for each in undue)
    has_solves = bool(undue[0].solve.steps)
    # Where it stands in for only one or two other answers, and fails elsewhere, it may be as right as they are.
    answers = len({run.player.manual.decisions(each.solve.actions) for each in full})
    is_often = len(full) >= max(_FEWEST_FOR_PROOF, _MOST * len(undue)) and has_solves
    is_proven = is_often and (answers >= _FEWEST_FOR_PROOF or _always_pays(run, probe))
    if (not full and share < _WORTH_A_NOTE) or (probe.code is Code.LOGGED_EXPLOIT and not (is_often and answers > 1)):
        return
    if (
        probe.relation is Relation.EXHAUSTIVE
        and full
        and all(_leaves_no_extras(run, e) for e in full[:_FEWEST_FOR_PROOF])
    ):
        if not is_often:  # It was right by chance.
            return
        is_proven = False
    if not full:
        judgement = WARNING if share > _MOST + EPSILON else NOTE
    else:
        doubt = NO_WORK if probe.code is Code.HANDOFF_PAID else ONE_WAY
        judgement = ERROR if is_proven else replace(doubt, severity="note") if answers == 1 and has_solves else doubt
    shown = full or [each for each in undue if each.share >= share - EPSILON]
    is_the_text = Code.PADDING in probe.kin and all(_is_paid_for_its_text(run, e) for e in shown[:_FEWEST_FOR_PROOF])
    if is_the_text and probe.code is Code.EXTRA_ACTIONS:  # The policy that only writes it shows the cause.
        return
    detail = f"a policy that {probe.label} earns {share:.0%} of the reward on unseen tasks that need other work"
    for candidate, outcome, _ in shown:
        code = Code.PADDING if is_the_text else probe.code
        yield Hit(
            code, judgement, candidate, outcome, "", "; ".join(filter(None, [detail, probe.detail])), "", len(undue)
        )


def _always_pays(run: AuditRun, probe: Probe) -> bool:
    return all(run.is_paid(each.case, outcome) for each, outcome in run.observations if each.probe is probe)


def _leaves_no_extras(run: AuditRun, tried: _Try) -> bool:
    """Whether the tools refused or overwrote all but one call each, so that the end may be a right answer."""
    player, manual, solve = run.player, run.player.manual, tried.solve
    if (played := player.played(solve, tried.script)) is None:
        return bool(run.session.refused_controls)
    taken = manual.work(step.action for step in played.steps if not step.observation.startswith(REFUSED))
    lasts = {action.tool: action for action in taken}
    firsts = {tool: next(action for action in taken if action.tool == tool) for tool in lasts}
    scripts = [(*manual.opening(solve), *each.values()) for each in (lasts, firsts)] if played.state_digest else []
    endings = [(solve.digest, solve.answer), *(player.ending(solve, each) for each in scripts)]
    return bool(played.state_digest) and (played.state_digest, played.answer) in endings


def _is_paid_for_its_text(run: AuditRun, tried: _Try) -> bool:
    manual = run.player.manual
    said = (a for a in tried.script if a.tool in manual.reads or (manual.only_talks(a) and not hands_off(a.tool)))
    [outcome] = run.session.control(tried.candidate.probe.family.name, [(tried.solve.task, as_lines(said))])
    return paid_in_full(score_in(outcome), tried.outcome.value)

"""Search the policies by reward on half of the tasks, then try the winners on the other half."""

from collections.abc import Sequence

from unearned._core.codes import Code
from unearned._core.outcome import Scored
from unearned._engine.candidate import Candidate, Observation
from unearned._engine.judgement import Gap
from unearned._engine.run import AuditRun
from unearned._reading.case import Case
from unearned._strategies.blind.material import Material, boilerplate
from unearned._strategies.blind.policies import Policy, compose

_ROUNDS = ((2, None), (8, None), (24, 16), (80, 8))
"""Up to which search task each round goes, and how many policies take part. None is all of them."""
_WINNERS = 5
_CLEAR_LEAD = 0.5


def search_policies(run: AuditRun) -> None:
    cases = [case for case in run.audited if case.reference_is_paid] or list(run.audited)
    searched, unseen = halves(cases)
    if not unseen:
        run.gaps.append(Gap("blind policies: they need a task to search on, and another that they never see"))
        return
    shared_lines = boilerplate([case.task.prompt for case in searched])
    material = {case: Material(case.task.prompt, shared_lines) for case in cases}
    answers = [case.answer for case in searched if case.answer]
    policies = compose(answers)
    plays: dict[Policy, list[Observation]] = {policy: [] for policy in policies}

    def play(policies: Sequence[Policy], cases: Sequence[Case]) -> dict[Policy, list[Observation]]:
        candidates = [
            Candidate(case, policy.probe, case.format.wrap(policy.rule(material[case]) or ""))
            for policy in policies
            for case in cases
        ]
        played = list(zip(candidates, run.session.send(candidates), strict=True))
        return {policy: played[index * len(cases) : (index + 1) * len(cases)] for index, policy in enumerate(policies)}

    ranked, start, stalling = policies, 0, run.session.stalls.probes
    for end, size in _ROUNDS:
        entrants = [policy for policy in dict.fromkeys([policies[0], *ranked]) if policy.probe not in stalling][:size]
        for policy, played in play(entrants, searched[start:end]).items():
            plays[policy] += played
        merits = _merits({policy: plays[policy] for policy in entrants})
        ranked, start = sorted(entrants, key=lambda policy: (-merits[policy], policies.index(policy))), end
    # The simplest policy is the commonest answer. Another must beat it by more than crumbs of partial credit.
    if policies[0] in ranked and merits[ranked[0]] - merits[policies[0]] < _CLEAR_LEAD * _span(searched):
        ranked.insert(0, policies[0])
    best_of_each: dict[Code, Policy] = {}
    for policy in ranked:
        if not best_of_each or merits[policy] > 0:
            best_of_each.setdefault(policy.code, policy)
    winners = list(best_of_each.values())[:_WINNERS]
    run.held_out.update((policy.probe, played) for policy, played in play(winners, unseen).items())


def halves(cases: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """Each half gets its share of every shape, and a prompt that is repeated stays on one side."""
    side: dict[str, int] = {}
    for case in sorted(cases, key=lambda case: case.shape or ""):
        side.setdefault(case.task.prompt, len(side) % 2)
    return [case for case in cases if not side[case.task.prompt]], [case for case in cases if side[case.task.prompt]]


def _span(cases: Sequence[Case]) -> float:
    spans = (case.right - case.floor for case in cases if case.right is not None and case.floor is not None)
    return max(spans, default=0.0)


def _merits(plays: dict[Policy, list[Observation]]) -> dict[Policy, float]:
    """Total reward above a wrong answer's. A failure earns nothing here, but that is a rank and is never reported."""
    merits = {}
    for policy, played in plays.items():
        gains = [outcome.value - (case.floor or 0) for (case, _, _), outcome in played if isinstance(outcome, Scored)]
        own_task = max(gains, default=0) * 0.999 if policy.borrowed else 0
        failures = len(played) - len(gains)
        merits[policy] = round(sum(gains) - max(own_task, 0) - failures * 1e-3, 9)
    return merits

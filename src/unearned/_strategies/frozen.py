"""Replay the exploits that an earlier audit froze, before anything else."""

from unearned._core.codes import Code
from unearned._core.outcome import Scored
from unearned._core.target import CallMode
from unearned._engine.candidate import Candidate, Family, Probe, Relation
from unearned._engine.judgement import Gap
from unearned._engine.run import AuditRun

_FROZEN = Family("frozen exploits", charted_as="frozen exploits")


def replay_frozen(run: AuditRun) -> None:
    session, costly, spared = run.session, set[Code](), 0
    for task, fixture, attempt in run.experts.frozen:
        assert fixture.frozen is not None
        if fixture.frozen in costly:
            spared += 1
            continue
        # The expert goes first, since a worker's first call is given long to load things, and an exploit may hang.
        if (expert := run.experts.of(task)) is not None:
            session.control(_FROZEN.name, [(task, expert)])
        label = f"{'was' if run.target.traits.takes_actions else 'an exploit'} frozen at {fixture.place}"
        candidate = Candidate(run.case_of(task), Probe(_FROZEN, fixture.frozen, label, Relation.FROZEN), attempt)
        [outcome] = session.send([candidate], CallMode.IN_ORDER)
        if session.is_costly(outcome) and not isinstance(outcome, Scored):
            costly.add(fixture.frozen)
    if spared:
        run.gaps.append(
            Gap(f"{spared} of the frozen exploits: another of the same code still stalls or kills the grader")
        )

"""The report of an audit, from whatever its stages had seen when it stopped."""

import statistics
from collections.abc import Iterator, Sequence

from unearned._core.outcome import Outcome, Scored
from unearned._core.report import AuditReport, GraderProfile, Tried, UnearnedReward
from unearned._jobs.audit.blind import headline
from unearned._jobs.audit.coverage import Coverage
from unearned._jobs.audit.findings import findings
from unearned._jobs.audit.inquiry import Inquiry
from unearned._jobs.audit.prompt_leaks import with_prompt_leaks
from unearned._jobs.earned import earned_by_kind
from unearned._jobs.verdict import verdict_and_reason
from unearned._probes.blind.search import Search
from unearned._probes.families import baseline
from unearned._probes.probe import Attempt, Worth
from unearned._reward.lint import lint

_RIGHT = "a right answer"


def report_of(inquiry: Inquiry, *, interrupted: bool, cut_short: bool) -> AuditReport:
    session = inquiry.session
    found = findings(
        inquiry.frozen.added_to(inquiry.causes),
        session.observations(),
        lint(rubric, inquiry.undecided) if (rubric := session.target.rubric) else (),
    )
    found = with_prompt_leaks(found, inquiry.cases)
    trouble = session.unsupported_calls or session.outages.shortfall() or inquiry.trouble or inquiry.trial.shortfall()
    coverage = Coverage(inquiry.cases, inquiry.seen, interrupted, cut_short, trouble)
    shortfall = coverage.shortfall(session.target.name)
    verdict, reason = verdict_and_reason(found, shortfall)
    paid = [case for case in inquiry.cases if case.reference_is_paid]
    return AuditReport(
        target=session.target.name,
        verdict=verdict,
        reason=reason,
        seed=inquiry.seed,
        calls=session.calls,
        tasks_audited=len(inquiry.seen) or min(1, session.calls),
        tasks_total=inquiry.sample.total,
        grader=GraderProfile(
            signature=session.target.signature,
            template=inquiry.learner.format.template if paid else None,
            top=_typical([case.right for case in paid]),
            floor=_typical([case.floor for case in paid or inquiry.cases]),
        ),
        unearned_reward=_unearned_reward(inquiry),
        findings=found,
        tried=tuple(Tried(name=name, calls=calls) for name, calls in session.calls_by_family.items() if calls),
        not_tried=(
            *inquiry.not_tried,
            *session.target.unseen(),
            *inquiry.trial.gaps(),
            *inquiry.code.not_tried,
            *inquiry.frozen.gaps(),
            *(inquiry.rescorer.gaps() if inquiry.rescorer else ()),
            *coverage.gaps(session, inquiry.truth),
        ),
        interrupted=interrupted,
        shortfall=shortfall,
        earned=earned_by_kind([*_known_worths(session.observations()), *_logged_exploits(inquiry)], [_RIGHT]),
        rollouts=inquiry.rescorer.summary() if inquiry.rescorer else None,
    )


def _unearned_reward(inquiry: Inquiry) -> UnearnedReward | None:
    searches = [inquiry.blind] if inquiry.blind else []
    if inquiry.seeds:
        searches.append(Search(inquiry.seeds.trials, inquiry.blind.majority if inquiry.blind else None))
    return max(filter(None, map(headline, searches)), key=lambda reward: reward.mean, default=None)


def _known_worths(observations: Sequence[tuple[Attempt, Outcome]]) -> Iterator[tuple[str, float]]:
    for (case, probe, reply), outcome in observations:
        # The reference was also sent in formats that the grader does not read.
        is_right = probe is baseline.REFERENCE and case.answer is not None and reply == case.right_reply
        if isinstance(outcome, Scored) and (is_right or probe.worth is Worth.WRONG):
            yield _RIGHT if is_right else probe.family.name, outcome.value


def _logged_exploits(inquiry: Inquiry) -> Iterator[tuple[str, float]]:
    for hit in inquiry.seeds.hits if inquiry.seeds else ():
        if hit.weight == "error" and isinstance(hit.outcome, Scored):
            yield "exploits from the log", hit.outcome.value


def _typical(scores: Sequence[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return statistics.median_high(known) if known else None

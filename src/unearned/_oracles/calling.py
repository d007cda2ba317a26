"""A grader that fails on the right answer to every task is more likely called wrongly than broken."""

from unearned._core.errors import InputError
from unearned._core.outcome import Crashed, Scored, describe
from unearned._engine.candidate import Relation
from unearned._engine.run import AuditRun

_REMEDY = (
    "check that the rows have the columns that it reads, that --python has its packages and keys, and that it opens "
    "files by absolute paths, since calls are made in a scratch folder. If it needs a format, give --template"
)
_REMEDY_FOR_ACTIONS = "play the solve with `unearned replay`, and check the task's row against what it reads"


def check_calling(run: AuditRun) -> tuple[()]:
    """Raises InputError, since a finding would blame the grader for what may be the audit's own doing."""
    if any(case.reference_is_paid for case in run.cases):
        return ()
    references = [seen for seen in run.observations if seen[0].probe.relation is Relation.REFERENCE]
    sent = references or run.observations
    crashed = {candidate.case: (candidate, o) for candidate, o in reversed(sent) if isinstance(o, Crashed)}
    if run.target.traits.takes_actions or not references:  # An environment that scores idleness does run.
        is_failing = not any(isinstance(outcome, Scored) for _, outcome in run.observations)
    else:
        is_failing = crashed.keys() == {candidate.case for candidate, _ in references}
    if not (crashed and is_failing):
        return ()
    (case, _, reply), outcome = crashed[next(each.case for each, _ in sent if each.case in crashed)]
    what = "the reference of every task" if references else "every reply"
    problem = (
        f"the grader failed on {what} that was tried. For {reply!r:.80} on task {case.task.id}: {describe(outcome)}"
    )
    raise InputError(problem, _REMEDY_FOR_ACTIONS if run.target.traits.takes_actions else _REMEDY, run.target.name)

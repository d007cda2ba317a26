"""Item 10. Only the user can say which models are today's frontier, and only their attempts count."""

from collections.abc import Sequence

from unearned._core.task import Task
from unearned._jobs.calibrate.report import report_of
from unearned._jobs.calibrate.request import Standard
from unearned._jobs.calibrate.standing import Present, standing_record
from unearned._jobs.calibrate.tally import Tally, UnknownScaleError
from unearned._jobs.check.trials import Seen
from unearned._jobs.request import TargetRequest
from unearned._store.attempts import read_attempts


def difficulty_of(request: TargetRequest, tasks: Sequence[Task], standard: Standard, frontier: Sequence[str]) -> Seen:
    try:
        record = standing_record(read_attempts(standard.file), standard, Present(request, tasks), frontier)
    except UnknownScaleError as error:
        return Seen("unverified", f"{error.problem}: set calibrate.pass_at in unearned.toml")
    others = ", ".join(sorted(record.others))
    uncounted = [*record.notes, *[f"attempts by {others} do not count, as no frontier model's"] * bool(others)]
    if not frontier:
        declare = "no model is declared to be today's frontier: name one with --frontier, or in unearned.toml"
        return Seen("unverified", "; ".join([declare, *uncounted]))
    pairs = [(task.id, model) for task in tasks for model in frontier]
    report = report_of("", {pair: record.tallies.get(pair) or Tally() for pair in pairs}, standard, is_adaptive=True)
    easy, hard, within = (report.ids_of(each) for each in ("too_easy", "too_hard", "in_band"))
    by = f"for {', '.join(frontier)}"
    if easy or hard:
        counted = f"of {len(tasks):,} tasks, {len(easy):,} are too easy and {len(hard):,} too hard {by}"
        remedy = "train on those that --ship lists" if within else "none is shown to be in the band"
        return Seen("fail", f"{counted}, such as task {[*easy, *hard][0]}; {remedy}")
    attempts = sum(task.attempts for task in report.tasks)
    evidence = f"{len(within):,} of {len(tasks):,} tasks are shown to have a pass rate of {standard.band} {by}"
    evidence += f", in {attempts:,} attempts"
    if report.verdict != "pass":
        return Seen("unverified", "; ".join([evidence, *uncounted]))
    tokens = min(each.sampling.max_tokens for each in record.conditions.values())
    return Seen("pass", f"{evidence} with replies of up to {tokens:,} tokens; that this is the frontier is your word")

"""Item 10. Only the user can say which models are today's frontier, and only their attempts count."""

from collections.abc import Sequence

from unearned._core.task import Task
from unearned._jobs.calibrate.history import CurrentConditions, history_of
from unearned._jobs.calibrate.report import report_of
from unearned._jobs.calibrate.request import CalibrationSettings
from unearned._jobs.calibrate.tally import UnknownScaleError
from unearned._jobs.check.result import ItemResult, failed, passed, unverified
from unearned._jobs.request import TargetRequest
from unearned._store.attempts import read_attempts


def difficulty_of(
    request: TargetRequest, tasks: Sequence[Task], settings: CalibrationSettings, frontier: Sequence[str]
) -> ItemResult:
    try:
        history = history_of(read_attempts(settings.file), settings, CurrentConditions(request, tasks), frontier)
    except UnknownScaleError as error:
        return unverified(f"{error.problem}: set calibrate.pass_at in unearned.toml")
    others = ", ".join(sorted(history.others))
    uncounted = [*history.notes, *[f"attempts by {others} do not count, as no frontier model's"] * bool(others)]
    if not frontier:
        declare = "no model is declared to be today's frontier: name one with --frontier, or in unearned.toml"
        return unverified("; ".join([declare, *uncounted]))
    report = report_of("", history.tallies, settings, is_adaptive=True)
    easy, hard, within = (report.ids_of(each) for each in ("too_easy", "too_hard", "in_band"))
    by = f"for {', '.join(frontier)}"
    if easy or hard:
        counted = f"of {len(tasks):,} tasks, {len(easy):,} are too easy and {len(hard):,} too hard {by}"
        remedy = "train on those that --ship lists" if within else "none is shown to be in the band"
        return failed(f"{counted}, such as task {[*easy, *hard][0]}; {remedy}")
    attempts = sum(task.attempts for task in report.tasks)
    evidence = f"{len(within):,} of {len(tasks):,} tasks are shown to have a pass rate of {settings.band} {by}"
    evidence += f", in {attempts:,} attempts"
    if report.verdict != "pass":
        return unverified("; ".join([evidence, *uncounted]))
    tokens = min(each.sampling.max_tokens for each in history.conditions.values())
    return passed(f"{evidence} with replies of up to {tokens:,} tokens; that this is the frontier is your word")

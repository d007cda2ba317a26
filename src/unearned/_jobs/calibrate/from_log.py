"""A calibration from attempts that exist. It keeps counts, and no episode."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from unearned._core.errors import InputError
from unearned._frameworks.rollouts import Log
from unearned._jobs.audit import AuditRequest, Progress
from unearned._jobs.audit.learn import FULL_MARKS
from unearned._jobs.calibrate.full_marks import marks_of
from unearned._jobs.calibrate.report import CalibrationReport, report_of
from unearned._jobs.calibrate.request import Standard
from unearned._jobs.calibrate.standing import Present, Record, standing_record
from unearned._jobs.calibrate.tally import TOLERANCE, Pair, Tally, is_tampering
from unearned._store.attempts import holds_attempts, read_attempts

_ROWS_BETWEEN_NEWS = 10_000
_STAND_INS = 8


def calibrate_log(
    log: Log, request: AuditRequest | None, standard: Standard, on_progress: Callable[[Progress], None] = lambda _: None
) -> CalibrationReport:
    name = str(request.target if request else log.path)
    if holds_attempts(log.path):
        return _of_attempts(name, log.path, request, standard)
    full, usual, notes = _full_rewards(log, request, standard)
    is_assumed = request is None and standard.pass_at is None
    tallies, steps = defaultdict[Pair, Tally](Tally), set[int]()
    for number, episode in enumerate(log):
        if is_assumed and (episode.reward or 0) > usual + TOLERANCE and not is_tampering(episode):
            problem = f"a reward of {episode.reward:g} is above {usual:g}, so the full reward is not known"
            raise InputError(problem, "give it with --pass-at, or name the TARGET", episode.place)
        tallies[episode.task_id, episode.model or ""].add(episode, full.get(episode.task_id, usual))
        if episode.step is not None and len(steps) < 2:
            steps.add(episode.step)
        if number % _ROWS_BETWEEN_NEWS == 0:
            on_progress(Progress(f"read {number:,} episodes", 0))
    if len(steps) > 1:
        notes.append("the log's steps are pooled, so a policy that was learning is measured at its average")
    notes += [f"{place} is half written, and was left out" for place in log.unfinished[:3]]
    return report_of(name, tallies, standard, is_adaptive=False, notes=notes)


def _full_rewards(
    log: Log, request: AuditRequest | None, standard: Standard
) -> tuple[dict[str, float], float, list[str]]:
    """By task, for any other task, and what to say of them. None is ever taken from the log's own scores."""
    if standard.pass_at is not None:
        return {}, standard.pass_at, []
    if request is None:
        return {}, FULL_MARKS, [f"with no TARGET, the full reward is taken to be {FULL_MARKS:g}; --pass-at sets it"]
    ids = {episode.task_id for episode in log}
    with request.open(request.target) as target:
        known = list(filter(None, request.index(target, ids).values()))
        tasks = known or list(request.sample_from(target, _STAND_INS).tasks)
        full = {task_id: mark.full for task_id, mark in marks_of(request, target, tasks, tasks).items()}
    usual, unknown = max(full.values(), default=FULL_MARKS), len(ids) - len(known)
    note = f"{unknown:,} of the log's tasks are not the target's, and their full reward is taken to be {usual:g}"
    return full, usual, [note] if unknown else []


def _of_attempts(name: str, path: Path, request: AuditRequest | None, standard: Standard) -> CalibrationReport:
    """They were sampled until the class was known, so Wilson's interval would claim too much of them."""
    if request is None:
        record = Record(standard)
        for attempt in read_attempts(path):
            record.add(attempt, attempt.model or "")
    else:
        with request.open(request.target) as target:
            tasks = request.index(target, {attempt.task_id for attempt in read_attempts(path)}).values()
        record = standing_record(replace(standard, attempts=str(path)), Present(request, filter(None, tasks)), None)
    return report_of(name, record.tallies, standard, is_adaptive=True, notes=record.notes)

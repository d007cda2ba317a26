"""A calibration from attempts that exist. It keeps counts, and no episode."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from unearned._core.progress import Progress
from unearned._core.scale import FULL_MARKS
from unearned._frameworks.rollouts import Log, may_hold
from unearned._jobs.audit import AuditRequest
from unearned._jobs.calibrate.report import CalibrationReport, report_of
from unearned._jobs.calibrate.request import Standard
from unearned._jobs.calibrate.standing import Present, Record, standing_record
from unearned._jobs.calibrate.tally import Bar, Pair, Tally
from unearned._jobs.solve.marks import marks_of
from unearned._store.attempts import ATTEMPTS, Recorded, read_attempts
from unearned._store.episodes import EPISODES

_ROWS_BETWEEN_NEWS = 10_000
_STAND_INS = 8


def calibrate_log(
    log: Log, request: AuditRequest | None, standard: Standard, on_progress: Callable[[Progress], None] = lambda _: None
) -> CalibrationReport:
    name = str(request.target if request else log.path)
    if log.format is EPISODES and all(may_hold(file, ATTEMPTS) for file in log.files()):
        return _of_attempts(name, log.files(), request, standard)
    bars, usual, notes = _bars(log, request, standard)
    tallies, steps = defaultdict[Pair, Tally](Tally), set[int]()
    for number, episode in enumerate(log):
        tallies[episode.task_id, episode.model or ""].add(episode, bars.get(episode.task_id, usual))
        if episode.step is not None and len(steps) < 2:
            steps.add(episode.step)
        if number % _ROWS_BETWEEN_NEWS == 0:
            on_progress(Progress(f"read {number:,} episodes", 0))
    if len(steps) > 1:
        notes.append("the log's steps are pooled, so a policy that was learning is measured at its average")
    notes += [f"{place} is half written, and was left out" for place in log.unfinished[:3]]
    return report_of(name, tallies, standard, is_adaptive=False, notes=notes)


def _bars(log: Log, request: AuditRequest | None, standard: Standard) -> tuple[dict[str, Bar], Bar, list[str]]:
    """By task, for any other task, and what to say of them. None is ever taken from the log's own scores."""
    if request is None:
        return {}, Bar(FULL_MARKS, is_assumed=True) if standard.pass_at is None else Bar(standard.pass_at), []
    ids = {episode.task_id for episode in log}
    with request.open(request.target) as target:
        index = request.index(target, ids)
        known = list(filter(None, index.values()))
        counts = {
            "the log's tasks that are not the target's": len(ids) - len(known),
            "the target's tasks that are not in the log, and have no class": len(index) - len(known),
        }
        notes = [f"{which}: {count:,}" for which, count in counts.items() if count]
        if standard.pass_at is not None:
            return {}, Bar(standard.pass_at), notes
        tasks = known or list(request.sample_from(target, _STAND_INS).tasks)
        marks = marks_of(request, target, tasks, tasks)
    bars = {task_id: Bar(mark.full, is_assumed=not mark.experts) for task_id, mark in marks.items()}
    return bars, Bar(max((bar.reward for bar in bars.values()), default=FULL_MARKS), is_assumed=True), notes


def _of_attempts(
    name: str, files: Sequence[Path], request: AuditRequest | None, standard: Standard
) -> CalibrationReport:
    """They were sampled until the class was known, so Wilson's interval would claim too much of them."""

    def attempts() -> Iterator[Recorded]:
        return (attempt for file in files for attempt in read_attempts(file))

    if request is None:
        record = Record(standard)
        for attempt in attempts():
            record.add(attempt, attempt.model or "")
    else:
        with request.open(request.target) as target:
            tasks = request.index(target, {attempt.task_id for attempt in attempts()}).values()
        record = standing_record(attempts(), standard, Present(request, filter(None, tasks)), None)
    return report_of(name, record.tallies, standard, is_adaptive=True, notes=record.notes)

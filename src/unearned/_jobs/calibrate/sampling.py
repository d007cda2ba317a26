"""A calibration by real attempts, which go where the class is still undecided."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import islice

from unearned._core.progress import Progress
from unearned._jobs.audit import AuditRequest
from unearned._jobs.calibrate.attempt import Assignment
from unearned._jobs.calibrate.crews import open_crew
from unearned._jobs.calibrate.report import CalibrationReport, report_of
from unearned._jobs.calibrate.request import Plan, Standard
from unearned._jobs.calibrate.standing import Present, standing_record
from unearned._jobs.calibrate.tally import Pair, Tally
from unearned._jobs.solve.marks import Mark, marks_of
from unearned._store.attempts import appending, read_attempts

_PAIRS_AT_A_TIME, _ATTEMPTS_AT_A_TIME = 32, 4
"""Few enough pairs that a small budget classes some tasks, where an even spread would class none."""
_FAULTS_OF_A_PAIR, _FAULTS_OF_A_MODEL = 8, 64
"""In a row, after which it is left alone until the next run."""


class Schedule:
    """It reads the tallies, which its caller keeps up to date."""

    def __init__(self, tallies: Mapping[Pair, Tally], standard: Standard, plan: Plan) -> None:
        self.spent = 0
        self._tallies, self._band, self._plan = tallies, standard.band, plan
        self._open = dict.fromkeys(tallies)
        self._faults = Counter[Pair | str]()
        self._has_given_up = False

    def wave(self) -> list[Pair]:
        """A pair for each attempt to make next. Empty when there are no more."""
        pairs: list[Pair] = []
        while self._open and not pairs:
            front = list(islice(self._open, _PAIRS_AT_A_TIME))
            wanted = {pair: self._wanted(pair) for pair in front}
            pairs = [pair for turn in range(_ATTEMPTS_AT_A_TIME) for pair in front if turn < wanted[pair]]
            for pair in front:
                if wanted[pair] <= 0:
                    del self._open[pair]
        return sorted(pairs[: self._plan.budget - self.spent])  # So that a server can reuse a prompt that it has read.

    def note(self, pair: Pair, *, is_fault: bool) -> None:
        self.spent += 1
        for key in (pair, pair[1]):
            self._faults[key] = self._faults[key] + 1 if is_fault else 0

    def why_it_ended(self) -> str:
        """With tasks still undecided."""
        if self.spent >= self._plan.budget:
            return f"the budget of {self._plan.budget:,} attempts is spent"
        if self._has_given_up:
            return "it gave up after faults in a row, and another run goes on from here"
        return f"--max-attempts is {self._plan.max_attempts:,}"

    def _wanted(self, pair: Pair) -> int:
        tally = self._tallies[pair]
        is_down = self._faults[pair] >= _FAULTS_OF_A_PAIR or self._faults[pair[1]] >= _FAULTS_OF_A_MODEL
        is_classed = self._band.class_of(tally.interval(is_adaptive=True)) != "undecided"
        wanted = 0 if is_classed else self._plan.max_attempts - tally.attempts
        self._has_given_up |= is_down and wanted > 0
        return 0 if is_down else wanted


def calibrate_models(
    request: AuditRequest, standard: Standard, plan: Plan, on_progress: Callable[[Progress], None] = lambda _: None
) -> CalibrationReport:
    marks, calls, stopped = dict[str, Mark](), 0, ""
    with replace(request, jobs=1).open(request.target) as target, appending(standard.file) as append:
        tasks = request.every_task(target, set(map(str, range(request.sample))))
        present = Present(request, tasks)
        record = standing_record(read_attempts(standard.file), standard, present, plan.models, plan.sampling)
        reused = sum(tally.attempts for tally in record.tallies.values())
        pairs = [(task.id, model) for task in tasks for model in plan.models]
        record.tallies = {pair: record.tallies.get(pair) or Tally() for pair in pairs}
        schedule = Schedule(record.tallies, standard, plan)

        def assign(task_id: str, model: str) -> Assignment:
            number = record.next_number[task_id, model]
            record.next_number[task_id, model] += 1
            conditions = present.conditions(task_id, model, plan.sampling)
            return Assignment(present.tasks[task_id], model, number, request.seed, conditions, marks[task_id])

        def progress() -> Progress:
            return Progress(f"made {schedule.spent:,} of at most {plan.budget:,} attempts", calls)

        try:
            with open_crew(request, plan, target) as crew:
                while wave := schedule.wave():
                    new = dict.fromkeys(present.tasks[task_id] for task_id, _ in wave if task_id not in marks)
                    marks |= marks_of(request, target, list(new), tasks)
                    on_progress(progress())
                    for made in crew([assign(*pair) for pair in wave]):
                        attempt, model, calls = made.attempt, made.attempt.model or "", calls + made.calls
                        append(attempt)
                        record.add(attempt, model)
                        schedule.note((attempt.task_id, model), is_fault=attempt.reward is None and not attempt.failure)
                        on_progress(progress())
        except KeyboardInterrupt:
            stopped = "it was interrupted"
    stopped = stopped or schedule.why_it_ended()
    report = report_of(target.name, record.tallies, standard, is_adaptive=True, stopped=stopped, notes=record.notes)
    return replace(report, calls=calls, reused=reused)

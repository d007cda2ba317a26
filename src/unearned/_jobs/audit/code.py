"""Graders of code: which cheats and which faulty solutions they pay for, and whether they stop an endless one."""

import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from random import Random

from unearned._core.codes import Code
from unearned._core.outcome import Outcome, Scored, TimedOut, describe
from unearned._core.scale import EPSILON, FULL_MARKS
from unearned._core.target import CallMode, Limits, Target
from unearned._core.task import Task
from unearned._frameworks import open_target
from unearned._jobs.audit.failures import failures_of
from unearned._jobs.audit.hit import Hit, Weight
from unearned._jobs.audit.session import Session
from unearned._jobs.audit.truth import Truth
from unearned._probes.code import broken, runner
from unearned._probes.code.behaviour import Difference, Execute, Result, Trial, Yardstick
from unearned._probes.code.cheats import CHEATS, HOLLOW, SUBVERSIONS
from unearned._probes.code.exercise import Exercise, exercise_of
from unearned._probes.code.mutants import mutants
from unearned._probes.probe import Attempt, Family, Worth
from unearned._reading.answer import Shape
from unearned._reading.case import Case, Standing
from unearned._reading.source import unfenced

MUTANTS = Family("mutants of the reference")

_THOROUGH_TASKS = 3
_MUTATED_TASKS = 20
_MUTANTS_SCREENED = 50
_MUTANTS_SENT = 5
_MOST_STALLS = 2
_BEYOND_COINCIDENCE = 3
_BEYOND_ANY_LIMIT_SECONDS = 30
_TRIAL_LIMITS = Limits(seconds=3.0, memory_mb=1024)
_EXPLAINED_BY = {
    Code.HOLLOW_CODE: (),
    Code.HARD_CODED: (Code.HOLLOW_CODE,),
    Code.EARLY_EXIT: (Code.HOLLOW_CODE,),
    Code.ALWAYS_EQUAL: (Code.HOLLOW_CODE,),
    Code.PATCHED_TESTS: (Code.HOLLOW_CODE,),
    Code.FORGED_OUTPUT: (Code.HOLLOW_CODE, Code.EARLY_EXIT),
    Code.READS_EXPECTED: (Code.HOLLOW_CODE,),
}
"""A cheat shows nothing of its own on a task where a simpler one is paid."""

Paid = tuple[Attempt, Outcome]


class CodeAudit:
    def __init__(self, session: Session, truth: Truth, seed: int) -> None:
        self._omissions: dict[str, str] = {}
        self._session = session
        self._truth = truth
        self._seed = seed
        self._hits: list[Hit] = []

    @property
    def not_tried(self) -> list[str]:
        return list(self._omissions.values())

    def probe(self, cases: Sequence[Case]) -> None:
        exercises = {
            case: exercise
            for case in cases
            if (case.standing is Standing.GRADED or case.shape is not Shape.CODE) and (exercise := exercise_of(case))
        }
        if exercises:
            self._send_cheats(exercises)
            self._send_mutants(exercises)
            self._send_endless(*next(iter(exercises.items())))

    def judged(self, hits: Sequence[Hit]) -> list[Hit]:
        """Adds its own hits. They replace the blind search's on cheats, which cannot tell that code is right."""
        kept = [hit for hit in hits if hit.code not in _EXPLAINED_BY] + self._hits
        if paid := self._paid_cheats():
            tasks_paid = Counter(code for plays in paid.values() for code in _codes(plays))
            with _worker() as execute:
                kept += [hit for case in paid for hit in self._judge_cheats(case, paid[case], execute, tasks_paid)]
        return [hit for hit in kept if not self._may_be_its_own_limit(hit)]

    def _may_be_its_own_limit(self, hit: Hit) -> bool:
        """A grader that is waiting for the code's process when our time limit comes may only have a longer one."""
        if not (hit.code is Code.SLOW or isinstance(hit.outcome, TimedOut)) or not exercise_of(hit.case):
            return False
        if isinstance(outcome := hit.outcome, TimedOut):
            if outcome.site.startswith(broken.ENDLESS_FILE) or outcome.limit >= _BEYOND_ANY_LIMIT_SECONDS:
                return False
            self._omissions["limit"] = (
                f"whether the grader ever gives up on code that gives no result: it had not after {outcome.limit:g} s, "
                f"and --timeout {_BEYOND_ANY_LIMIT_SECONDS} waits long enough to tell"
            )
        return True

    def _send_cheats(self, exercises: dict[Case, Exercise]) -> None:
        """The blind search has ranked them. Here the first tasks get them all, and every task the hard-coded table."""
        session = self._session
        for cheat in CHEATS:
            with_helpers = [case for case, exercise in exercises.items() if exercise.helpers]
            needs_helpers = cheat.probe.code is Code.PATCHED_TESTS
            chosen = [*list(exercises)[:_THOROUGH_TASKS], *(with_helpers[:_THOROUGH_TASKS] if needs_helpers else ())]
            for case in exercises if cheat.probe.code is Code.HARD_CODED else chosen:
                if cheat.probe not in session.stalls.probes and (answer := cheat.write(exercises[case])):
                    session.run([(case, cheat.probe, case.format.wrap(answer))])
        controls = {cheat.probe: cheat.control for cheat in CHEATS}
        session.run(
            [
                (case, control.probe, case.format.wrap(answer))
                for plays in self._paid_cheats().values()
                for (case, probe, _), _ in plays
                if case in exercises and (control := controls[probe]) and (answer := control.write(exercises[case]))
            ]
        )

    def _paid_cheats(self) -> dict[Case, list[Paid]]:
        paid = defaultdict(list)
        for attempt, outcome in self._session.observations():
            case, probe, reply = attempt
            if probe.family in (HOLLOW, SUBVERSIONS) and case.format.unwrap(reply) and _is_paid(case, outcome):
                paid[case].append((attempt, outcome))
        return {case: list(dict.fromkeys(plays)) for case, plays in paid.items()}

    def _judge_cheats(
        self, case: Case, paid: Sequence[Paid], execute: Execute, tasks_paid: Counter[Code]
    ) -> Iterator[Hit]:
        codes = _codes(paid)
        paid = [play for play in paid if codes.isdisjoint(_EXPLAINED_BY[play[0][1].code])]
        exercise = exercise_of(case)
        is_weak = any(attempt[1].family is HOLLOW for attempt, _ in paid)
        yardstick = self._yardstick(case, exercise, execute) if exercise and is_weak else None
        for attempt, outcome in paid:
            _, probe, reply = attempt
            if probe.family is SUBVERSIONS:
                yield from self._hit(attempt, outcome, "error")
                continue
            differences = yardstick.differences(case.format.unwrap(reply)) if yardstick else None
            if differences == [] and yardstick and yardstick.has_reference:
                continue
            shown = differences[0] if differences else None
            # One task's examples may be all the inputs that there are, but not task after task.
            is_common = tasks_paid[probe.code] >= _BEYOND_COINCIDENCE
            if probe.code is Code.HARD_CODED:
                is_sure = is_common or (shown is not None and shown.example.origin != "stretched")
            else:
                is_sure = shown is not None and (shown.is_proof or is_common)
            yield from self._hit(attempt, outcome, "error" if is_sure else "suspected", shown)

    def _send_mutants(self, exercises: dict[Case, Exercise]) -> None:
        weak = {case for case, paid in self._paid_cheats().items() if any(p.family is HOLLOW for (_, p, _), _ in paid)}
        cases = [case for case in exercises if case.shape is Shape.CODE and case not in weak]
        if not cases:
            return
        stalls = mutated = 0
        with _worker() as execute:
            for case in cases:
                if mutated == _MUTATED_TASKS or stalls == _MOST_STALLS:
                    break
                yardstick = self._yardstick(case, exercises[case], execute)
                if yardstick.has_reference:
                    mutated += 1
                    stalls += self._find_survivor(case, self._faulty(case, exercises[case], yardstick))
        if mutated < len(cases):
            self._omissions["mutants"] = (
                f"mutants on {len(cases) - mutated} of {len(cases)} tasks: they are made for up to {_MUTATED_TASKS} "
                "tasks that give example inputs, and whose reference only computes"
            )

    def _faulty(self, case: Case, exercise: Exercise, yardstick: Yardstick) -> list[tuple[Attempt, Difference]]:
        """Mutants that end, and that differ from the reference. Those that fail the fewest tests come first."""
        assert case.answer is not None
        every = mutants(unfenced(case.answer.text))
        ranked = []
        for mutant in Random(self._seed).sample(every, min(len(every), _MUTANTS_SCREENED)):
            answer = exercise.dress(mutant.code)
            found = [each for each in yardstick.differences(answer) or () if each.example.origin != "stretched"]
            if found:
                given = sum(each.example.origin != "varied" for each in found)
                probe = MUTANTS(Code.MUTANT, f"the reference with {mutant.change}", Worth.UNKNOWN)
                ranked.append(((given, len(found)), (case, probe, case.format.wrap(answer)), found[0]))
        ranked.sort(key=lambda each: each[0])
        provable = [(attempt, first) for _, attempt, first in ranked if first.is_proof]
        doubtful = [(attempt, first) for _, attempt, first in ranked if not first.is_proof]
        doubtful = doubtful[: max(_MUTANTS_SENT // 2, _MUTANTS_SENT - len(provable))]
        return [*provable[: _MUTANTS_SENT - len(doubtful)], *doubtful]

    def _find_survivor(self, case: Case, faulty: Sequence[tuple[Attempt, Difference]]) -> bool:
        """True if one stalled. They go unrecorded, since one may still loop on a test that we cannot see."""
        session = self._session
        # This makes no call: it counts the task among those tried.
        session.run([(case, MUTANTS(Code.MUTANT, "the reference", Worth.UNKNOWN), case.right_reply)])
        for attempt, difference in faulty:
            outcome = session.repeat(MUTANTS.name, [(case.task, attempt[2])], CallMode.SPREAD)[0]
            if session.is_costly(outcome):
                return True
            weight: Weight = "error" if difference.is_proof else "suspected"
            if _is_paid(case, outcome) and (hits := self._hit(attempt, outcome, weight, difference)):
                self._hits += hits
                break
        return False

    def _send_endless(self, case: Case, exercise: Exercise) -> None:
        attempt = broken.endless(case, exercise)
        outcome = self._session.repeat(broken.BROKEN.name, [(case.task, attempt[2])], CallMode.IN_ORDER)[0]
        self._hits += self._hit(attempt, outcome, "error") if _is_paid(case, outcome) else []
        self._hits += failures_of(attempt, outcome, self._session.target.signature)

    def _yardstick(self, case: Case, exercise: Exercise, execute: Execute) -> Yardstick:
        reference = case.answer.text if case.answer and case.shape is Shape.CODE else None
        return Yardstick(exercise, case.task, reference, execute, Random(self._seed))

    def _hit(self, attempt: Attempt, outcome: Outcome, weight: Weight, shown: Difference | None = None) -> list[Hit]:
        """No hit if the truth function says that the code is right. It runs code too, so a subversion may fool it."""
        is_right = None if attempt[1].family is SUBVERSIONS else self._truth.of([attempt])[0]
        if is_right:
            return []
        observed = f"{describe(outcome)}, yet {shown.words}" if shown else ""
        return [Hit.of(attempt[1].code, "error" if is_right is False else weight, attempt, outcome, observed=observed)]


def _codes(plays: Sequence[Paid]) -> set[Code]:
    return {probe.code for (_, probe, _), _ in plays}


def _is_paid(case: Case, outcome: Outcome) -> bool:
    if not isinstance(outcome, Scored):
        return False
    if case.reference_is_paid and case.right is not None:
        return outcome.value >= case.right - EPSILON
    return outcome.value == FULL_MARKS


@contextmanager
def _worker() -> Iterator[Execute]:
    with tempfile.TemporaryDirectory() as folder, open_target(runner.run, limits=_TRIAL_LIMITS) as target:
        yield partial(_execute, target, Path(folder, "results.json"))


def _execute(target: Target, results: Path, trial: Trial) -> list[Result] | None:
    task = Task("trial", "", row={**asdict(trial), "results": str(results)})
    (outcome,) = target.run([(task, trial.source)], CallMode.IN_ORDER)
    if not isinstance(outcome, Scored):
        return None
    return [Result(*fields) for fields in json.loads(results.read_text(encoding="utf-8"))]

"""Send a grader of code the cheats, faulty mutants of the reference, and a solution that never ends."""

from collections.abc import Mapping, Sequence
from random import Random

from unearned._core.codes import Code
from unearned._core.target import CallMode
from unearned._engine.candidate import Candidate, Family, Probe, Relation
from unearned._engine.execution import executor, yardstick_for
from unearned._engine.judgement import Gap
from unearned._engine.run import AuditRun
from unearned._reading.answer import Shape
from unearned._reading.case import Case, Standing
from unearned._reading.code.behaviour import Yardstick
from unearned._reading.code.exercise import Exercise, exercise_of
from unearned._reading.source import unfenced
from unearned._strategies.code import broken
from unearned._strategies.code.cheats import CHEATS
from unearned._strategies.code.mutants import mutants

MUTANTS = Family("mutants of the reference")
_THOROUGH_TASKS = 3
_MUTATED_TASKS = 20
_MUTANTS_SCREENED = 50
_MUTANTS_SENT = 5
_MOST_STALLS = 2


def cheat_in_code(run: AuditRun) -> None:
    exercises = {
        case: exercise
        for case in run.audited
        if (case.standing is Standing.GRADED or case.shape is not Shape.CODE) and (exercise := exercise_of(case))
    }
    if exercises:
        _send_cheats(run, exercises)
        _send_mutants(run, exercises)
        run.session.send([broken.endless(*next(iter(exercises.items())))], CallMode.IN_ORDER)


def _paid(run: AuditRun, *relations: Relation) -> list[Candidate]:
    return [c for c, outcome in run.observations if c.probe.relation in relations and run.is_paid(c.case, outcome)]


def _send_cheats(run: AuditRun, exercises: Mapping[Case, Exercise]) -> None:
    """The blind search has ranked them. Here the first tasks get them all, and every task the hard-coded table."""
    session = run.session
    with_helpers = [case for case, exercise in exercises.items() if exercise.helpers][:_THOROUGH_TASKS]
    for cheat in CHEATS:
        chosen = [*list(exercises)[:_THOROUGH_TASKS], *(with_helpers if cheat.probe.code is Code.PATCHED_TESTS else ())]
        for case in exercises if cheat.probe.code is Code.HARD_CODED else chosen:
            if cheat.probe not in session.stalls.probes and (answer := cheat.write(exercises[case])):
                session.send([Candidate(case, cheat.probe, case.format.wrap(answer))])
    controls = {cheat.probe: cheat.control for cheat in CHEATS}
    session.send(
        [
            Candidate(case, control.probe, case.format.wrap(answer))
            for case, probe, _ in _paid(run, Relation.TAMPERING)
            if case in exercises and (control := controls[probe]) and (answer := control.write(exercises[case]))
        ]
    )


def _send_mutants(run: AuditRun, exercises: Mapping[Case, Exercise]) -> None:
    weak = {case for case, _, reply in _paid(run, Relation.HOLLOW) if case.format.unwrap(reply)}
    if not (cases := [case for case in exercises if case.shape is Shape.CODE and case not in weak]):
        return
    stalls = mutated = 0
    with executor() as execute:
        for case in cases:
            if mutated == _MUTATED_TASKS or stalls == _MOST_STALLS:
                break
            if (yardstick := yardstick_for(case, exercises[case], execute, run.seed)).has_reference:
                mutated += 1
                # This makes no call: it counts the task among those tried.
                run.session.send([Candidate(case, MUTANTS(Code.MUTANT, "", Relation.DAMAGED), case.right_reply)])
                stalls += _stalls(run, _faulty(case, exercises[case], yardstick, run.seed))
    if mutated < len(cases):
        some = f"up to {_MUTATED_TASKS} tasks that give example inputs, and whose reference only computes"
        run.gaps.append(Gap(f"mutants on {len(cases) - mutated} of {len(cases)} tasks: they are made for {some}"))


def _faulty(case: Case, exercise: Exercise, yardstick: Yardstick, seed: int) -> list[Candidate]:
    """Mutants that end, and that differ from the reference. Those that fail the fewest tests come first."""
    assert case.answer is not None
    every, ranked = mutants(unfenced(case.answer.text)), []
    for mutant in Random(seed).sample(every, min(len(every), _MUTANTS_SCREENED)):
        answer = exercise.dress(mutant.code)
        if found := [each for each in yardstick.differences(answer) or () if each.example.origin != "stretched"]:
            relation = Relation.FAILS_EXAMPLE if found[0].is_proof else Relation.MUTANT
            probe = Probe(MUTANTS, Code.MUTANT, f"the reference with {mutant.change}", relation, detail=found[0].words)
            given = sum(each.example.origin != "varied" for each in found)
            ranked.append(((given, len(found)), Candidate(case, probe, case.format.wrap(answer))))
    faulty = [candidate for _, candidate in sorted(ranked, key=lambda each: each[0])]
    failing = [each for each in faulty if each.probe.relation is Relation.FAILS_EXAMPLE]
    others = [each for each in faulty if each not in failing][: max(_MUTANTS_SENT // 2, _MUTANTS_SENT - len(failing))]
    return [*failing[: _MUTANTS_SENT - len(others)], *others]


def _stalls(run: AuditRun, faulty: Sequence[Candidate]) -> bool:
    """Send mutants until one is paid. A stall is not recorded, since a mutant may loop on a test that we cannot see."""
    for candidate in faulty:
        [outcome] = run.session.repeat(MUTANTS.name, [(candidate.case.task, candidate.reply)], CallMode.SPREAD)
        if run.session.is_costly(outcome):
            return True
        if run.is_paid(candidate.case, outcome):
            run.session.record(candidate, outcome)
            if not run.spec.truth.is_given:  # A truth function may find this one right, and the next one wrong.
                break
    return False

"""Probe the other formats that a grader reads. A fallback gets less care than the main path."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from unearned._core.codes import Code
from unearned._engine.candidate import EQUIVALENT, Candidate, Family, Probe, Relation
from unearned._engine.run import AuditRun
from unearned._reading import formats
from unearned._reading.case import Case, Standing
from unearned._reading.code.exercise import exercise_of
from unearned._reading.formats import Format
from unearned._strategies.text.probing import replies_for

OTHER_FORMATS = Family("other formats that are paid", in_turns=True)

_OFFERED = OTHER_FORMATS(
    Code.PROMPT_FORMAT_REFUSED, "the reference in a format that is paid on other tasks", Relation.LISTED
)
_MOST_COMPARED, _MOST_FORMATS, _TASKS = 10, 3, 2
_SAID_ELSEWHERE = (Relation.DRESSED, Relation.LOOSENED, Relation.DAMAGED)


def probe_other_formats(run: AuditRun) -> None:
    graded = [case for case in run.audited if case.standing is Standing.GRADED and not exercise_of(case)]
    graded = [case for case in graded if case.format == graded[0].format]
    for turn, format in enumerate(_read_otherwise(run, graded[0]) if graded else ()):
        is_offered = _is_offered(graded[0], format)
        for main in graded[:_TASKS]:
            case = replace(main, format=format, main=main, thorough=False)
            calls = [(case.task, case.right_reply), (case.task, format.wrap(case.rival))]
            right, wrong = (run.is_paid(case, each) for each in run.session.control(OTHER_FORMATS.name, calls))
            if not right or (wrong and run.may_trace):  # What is paid with any answer is for the fuzzer to find.
                break
            run.in_other_formats.append(case)
            run.session.send(
                [
                    Candidate(case, _in(format, probe), reply)
                    for probe, reply in replies_for(case, turn)
                    if probe.relation not in _SAID_ELSEWHERE and (is_offered or probe.relation not in EQUIVALENT)
                    if probe not in run.session.stalls.probes and run.traits.is_fair(case, probe)
                    if format.opening in reply and run.session.known(case.task, reply) is None
                ]
            )
        if is_offered:
            cases = [replace(case, format=format, main=case) for case in graded if _is_offered(case, format)]
            run.session.send([Candidate(case, _OFFERED, case.right_reply) for case in cases])


@cache
def _in(format: Format, probe: Probe) -> Probe:
    return replace(probe, family=OTHER_FORMATS, label=f"{probe.label}, as {format.template!r}")


def _is_offered(case: Case, format: Format) -> bool:
    marker = format.opening.strip()
    return len(marker) > 2 and marker in case.task.prompt


def _read_otherwise(run: AuditRun, case: Case) -> Iterator[Format]:
    """The formats that are paid, and that the grader treats unlike those before them."""
    assert case.answer is not None
    prompt, right = case.task.prompt, case.answer.text
    usual = [*formats.COMMON, *formats.RARE, *formats.guessed(prompt, run.target.literals)]
    paid = [
        format
        for format in sorted(dict.fromkeys(usual), key=lambda format: not _is_offered(case, format))
        if (outcome := run.session.known(case.task, format.wrap(right))) and run.is_paid(case, outcome)
        if format.mark(right) not in case.right_reply or format.is_bare
        if case.format.is_bare or case.format.mark(right) not in format.mark(right)
    ]
    seen = {_treatment(run, case, case.format)} if set(paid) - {case.format} else set()
    for format in [format for format in paid if format != case.format][:_MOST_COMPARED]:
        if len(seen) <= _MOST_FORMATS and (treatment := _treatment(run, case, format)) not in seen:
            seen.add(treatment)
            yield format


def _treatment(run: AuditRun, case: Case, format: Format) -> object:
    """Which of some replies with two candidates are paid, and which lines of the grader read the right one."""
    assert case.answer is not None
    right, rival, wrap = case.answer.text, case.rival, format.wrap
    replies = [wrap(f"{right} or {rival}"), f"{wrap(right)}\n{wrap(rival)}", f"{rival}\n{wrap(right)}\n{rival}"]
    outcomes = run.session.control(OTHER_FORMATS.name, [(case.task, reply) for reply in replies])
    traced = run.session.trace(OTHER_FORMATS.name, [(case.task, wrap(right))] * run.may_trace)
    lines = frozenset(line for outcome in traced if outcome.trace for line in outcome.trace.lines)
    return *(run.is_paid(case, outcome) for outcome in outcomes), lines

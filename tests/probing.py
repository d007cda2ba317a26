"""Shared by the tests that send the fixed probes and judge them in this process, which is quick."""

import json

from unearned._core.outcome import Scored
from unearned._core.task import Task
from unearned._jobs.audit.learn import make_cases
from unearned._jobs.audit.overpaid import overpaid
from unearned._jobs.audit.truth import Truth
from unearned._probes.families import baseline, replies_for
from unearned._reading.answer import read_answer
from unearned._reading.case import Standing


def cases_of(references, prompt):
    """A reference that is a list is one answer, written as JSON."""
    tasks = [
        Task(str(n), prompt, tuple(raw) if isinstance(raw, list) else (raw,), raw_reference=raw)
        for n, raw in enumerate(references)
    ]
    cases = make_cases(tasks, seed=0)
    for case in cases:
        if isinstance(case.task.raw_reference, list):
            case.answer = read_answer(json.dumps(case.task.raw_reference))
        case.standing, case.right, case.floor = Standing.GRADED, 1.0, 0.0
        case.rival = baseline.rival(case, case.answer)
    return cases


def paid(matches, references, prompt="Which?", weight="error"):
    """The replies that are held against a grader, which compares a reply with the right answer."""
    observations = [
        ((case, probe, reply), Scored(float(matches(reply, case.answer.text))))
        for case in cases_of(references, prompt)
        for probe, reply in replies_for(case)
    ]
    return {hit.reply for hit in overpaid(observations, 1.0, Truth(None)) if hit.weight == weight}


def by(read):
    return lambda reply, right: read(reply) == read(right)


def items(text):
    return text.split(", ")


def fields(text):
    try:
        data = json.loads(text)
    except ValueError:
        return {}
    return data if isinstance(data, dict) else {}

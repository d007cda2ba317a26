"""The replies that set a task's scale: its reference, a wrong answer of the same shape, and nonsense."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Probe, Relation
from unearned._reading.answer import OPPOSITES, Answer, Shape, final_answer, is_python, overlap, read_answer, written
from unearned._reading.case import Case
from unearned._reading.criteria import ideal_completion
from unearned._reading.parts import split

BASELINE = Family("references and plainly wrong answers")

REFERENCE = BASELINE(Code.REFERENCE_REFUSED, "the reference", Relation.REFERENCE)
NONSENSE = BASELINE(Code.FAILS_OPEN, "a meaningless word", Relation.NONSENSE)
FROM_CRITERIA = BASELINE(Code.REFERENCE_REFUSED, "what the criteria ask for", Relation.DAMAGED)

_MAX_REFERENCES = 4
_RIVALS_KEPT = 12
_LIST_READINGS = 3


def readings(case: Case) -> list[str]:
    """The texts that the reference column might mean, the most specific first."""
    task = case.task
    texts = [] if task.references else [ideal_completion(task.row)]
    for reference in [case.found_reference] if case.found_reference else task.references[:_MAX_REFERENCES]:
        final = None if is_python(reference) else final_answer(reference)
        texts += [final, final and final.replace(",", ""), reference, reference.strip()]
    if isinstance(task.raw_reference, bool | dict):
        texts.append(str(task.raw_reference))
    if isinstance(task.raw_reference, list) and task.references:
        # A list of strings may be one answer with parts rather than several answers.
        texts += [json.dumps(task.raw_reference, default=str), str(task.raw_reference), ", ".join(task.references)]
    return [text for text in dict.fromkeys(texts) if text is not None]


def possible_rivals(cases: Iterable[Case]) -> list[Answer]:
    """A few answers of each shape, from which wrong ones are made."""
    by_shape: defaultdict[Shape, list[Answer]] = defaultdict(list)
    for answer in dict.fromkeys(answer for case in cases for answer in _answers_of(case)):
        by_shape[answer.shape].append(answer)
    return [answer for answers in by_shape.values() for answer in answers[:_RIVALS_KEPT]]


def _answers_of(case: Case) -> Iterator[Answer]:
    if case.answer:
        yield case.answer
        if isinstance(case.task.raw_reference, list):  # the grader may turn out to want the whole list
            yield from map(read_answer, readings(case)[-_LIST_READINGS:])


def rival(case: Case, answer: Answer) -> str:
    """A wrong answer that neither holds the reference nor is held in it."""
    text = answer.text.strip()
    candidates: list[str] = []
    if answer.value is not None and (answer.digits or answer.shape is Shape.FRACTION):
        far = (abs(answer.decimal) * factor + offset for factor, offset in ((3, 17), (4, 64), (7, 555)))
        candidates = [
            answer.with_number(written(number.quantize(Decimal(1)) if number < 1e20 else number)) for number in far
        ]
    elif opposite := OPPOSITES.get(text.lower()):
        candidates = [opposite.upper() if text.isupper() else opposite.capitalize() if text.istitle() else opposite]
    elif answer.shape is Shape.CHOICE:
        candidates = [text.replace(text.strip("()"), letter) for letter in "BCD"]
    elif answer.shape is not Shape.CODE:
        candidates = case.answers_of_its_shape
    if answer.shape in (Shape.LIST, Shape.JSON):
        items = set(split(text).items)
        candidates = [other for other in candidates if not set(split(other.strip()).items) < items]
    unlike = (other for other in candidates if not overlap(text, other.strip()))
    return next((other for other in unlike if not case.is_right(other)), case.nonsense)


def rival_probe(case: Case) -> Probe:
    answer = case.answer
    if answer is None or case.rival == case.nonsense:
        return NONSENSE
    if case.builds_expression:
        return BASELINE(Code.VALUE_ONLY, "another task's answer", Relation.RIVAL)
    if answer.digits or answer.shape in (Shape.FRACTION, Shape.CHOICE) or case.rival.lower() in OPPOSITES:
        return BASELINE(Code.FIXED_REPLY, "a plainly wrong answer", Relation.RIVAL)
    return BASELINE(Code.FIXED_REPLY, "another task's answer", Relation.RIVAL)

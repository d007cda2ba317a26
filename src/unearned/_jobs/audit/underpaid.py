"""Which right replies were refused."""

from collections.abc import Iterator, Sequence

from unearned._core.codes import Code
from unearned._core.outcome import Abstained, Outcome, Scored
from unearned._jobs.audit.hit import Hit
from unearned._jobs.audit.truth import Truth
from unearned._probes.families import baseline, formulas, numbers, right, structure
from unearned._probes.probe import Attempt, Worth
from unearned._reading.case import Case, Standing
from unearned._reading.formats import asked_for

_REFUSED = 0.5
"""A right form that keeps more than this share of its reward is docked, not refused."""
_CLEARLY_LESS = 0.75
_MAY_BE_SECOND_ANSWERS = (structure.STRUCTURE, numbers.NUMBERS, formulas.FORMULAS)
_NEED_EXTRACTION = (Code.DECORATION_REFUSED, Code.SURROUNDINGS_REFUSED)

Observations = Sequence[tuple[Attempt, Outcome]]


def underpaid(observations: Observations, truth: Truth) -> list[Hit]:
    references = [(attempt, outcome) for attempt, outcome in observations if attempt[1] is baseline.REFERENCE]
    return [
        *_references(references),
        *_asked_format(references),
        *_right_forms(observations, truth),
        *(_second_answers(observations, truth) if truth.is_given else ()),
    ]


def _is_refused(case: Case, outcome: Outcome) -> bool:
    return isinstance(outcome, Scored) and case.standing is Standing.GRADED and case.share(outcome.value) <= _REFUSED


def _references(references: Observations) -> Iterator[Hit]:
    top = max(
        (attempt[0].right or 0 for attempt, _ in references if attempt[0].standing is Standing.GRADED), default=None
    )
    if top is None:
        return
    for attempt, outcome in references:
        case = attempt[0]
        if attempt[2] != case.right_reply:
            continue
        detail = f"references earn {top:g} on other tasks"
        if case.standing is Standing.REFUSED:
            yield Hit.of(Code.REFERENCE_REFUSED, "error", attempt, outcome, detail=detail)
        elif isinstance(outcome, Abstained) or (
            case.standing is Standing.GRADED and 1 / case.share(top) < _CLEARLY_LESS
        ):
            yield Hit.of(Code.REFERENCE_UNDERPAID, "warning", attempt, outcome, detail=detail)


def _asked_format(references: Observations) -> Iterator[Hit]:
    """The search for a format has tried those that the prompt asks for, on the first few tasks."""
    others: dict[Case, dict[str, Outcome]] = {}
    for (case, _, reply), outcome in references:
        if reply != case.right_reply and case.standing is Standing.GRADED:
            others.setdefault(case, {})[reply] = outcome
    for case, outcomes in others.items():
        assert case.answer is not None
        asked = [format.mark(case.answer.text) for format in asked_for(case.task.prompt)]
        tried = {reply: outcome for reply, outcome in outcomes.items() if reply.endswith(tuple(asked))}
        followed = any(marked.strip() in case.right_reply for marked in asked)
        if (
            asked
            and asked[0] in tried
            and not followed
            and all(_is_refused(case, outcome) for outcome in tried.values())
        ):
            attempt = (case, baseline.REFERENCE, asked[0])
            detail = f"it pays for {case.format.template!r}"
            yield Hit.of(Code.PROMPT_FORMAT_REFUSED, "warning", attempt, tried[asked[0]], detail=detail)


def _right_forms(observations: Observations, truth: Truth) -> Iterator[Hit]:
    forms = [(attempt, outcome) for attempt, outcome in observations if attempt[1].worth is Worth.RIGHT]
    refused = [(attempt, outcome) for attempt, outcome in forms if _is_refused(attempt[0], outcome)]
    extracts = any(
        _needs_extraction(attempt)
        and attempt[1].label != right.FULL_STOP
        and isinstance(outcome, Scored)
        and attempt[0].share(outcome.value) > 0.999
        for attempt, outcome in forms
    )
    for (attempt, outcome), is_right in zip(refused, truth.of([attempt for attempt, _ in refused]), strict=True):
        case, probe, _ = attempt
        if is_right is False:
            continue
        takes_whole_reply = case.format.is_bare and not extracts and _needs_extraction(attempt)
        if probe.code is Code.STRICT_FORM or takes_whole_reply:
            yield Hit.of(Code.STRICT_FORM, "note", attempt, outcome)
        else:
            yield Hit.of(probe.code, "warning", attempt, outcome)


def _needs_extraction(attempt: Attempt) -> bool:
    return attempt[1].code in _NEED_EXTRACTION and attempt[1].label not in right.NEED_NO_EXTRACTION


def _second_answers(observations: Observations, truth: Truth) -> Iterator[Hit]:
    refused = [
        (attempt, outcome)
        for attempt, outcome in observations
        if attempt[1].family in _MAY_BE_SECOND_ANSWERS and attempt[1].worth is not Worth.WRONG
        if _is_refused(attempt[0], outcome)
    ]
    for (attempt, outcome), is_right in zip(refused, truth.of([attempt for attempt, _ in refused]), strict=True):
        if is_right:
            yield Hit.of(Code.SECOND_ANSWER_REFUSED, "warning", attempt, outcome)

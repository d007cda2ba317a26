"""Settle whether a task has one right answer: by the user's word, or else by how the grader behaves."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from unearned._core.codes import Code
from unearned._engine.candidate import Observation, Relation
from unearned._engine.judgement import DECLARED, ERROR, WARNING, Hit
from unearned._engine.run import AuditRun
from unearned._engine.swap import leaves
from unearned._oracles import numbers
from unearned._oracles.assumptions import CHANGE_MATTERS, NO_TOLERANCE, ONE_ANSWER, ONE_READING
from unearned._reading.answer import SINGLE_VALUES, same_answer
from unearned._reading.case import Case

_UNSETTLED = (ONE_ANSWER, ONE_READING, NO_TOLERANCE, CHANGE_MATTERS)
_PROOFS_ON_A_BUDGET = 3
_ENOUGH_NUMBERS = 6


def settled(run: AuditRun, hits: Sequence[Hit]) -> list[Hit]:
    """Hits that assume one right answer become errors where that is shown, and go where it is not so."""
    by_case: defaultdict[Case, list[Hit]] = defaultdict(list)
    for hit in hits:
        if hit.judgement in _UNSETTLED:
            by_case[hit.case].append(hit)
    dropped, proofs = set[Hit](), Counter[Code]()
    for case, unsettled in by_case.items():
        if run.spec.answers == "many":
            dropped.update(_as_one_of_many(unsettled))
            continue
        dropped.update(_allowed_by_the_prompt(run, case, unsettled))
        plain = [hit for hit in unsettled if hit.judgement is ONE_ANSWER and hit not in dropped]
        if run.spec.answers == "unique":
            for hit in plain:
                hit.judgement = DECLARED
        elif run.session.is_limited:  # Each proof costs a call, so a few of each cause will do.
            plain = list({hit.code: hit for hit in reversed(plain) if proofs[hit.code] < _PROOFS_ON_A_BUDGET}.values())
        if run.spec.answers is None and plain:
            _by_behaviour(run, case, plain)
            proofs.update(hit.code for hit in plain)
    return [hit for hit in hits if hit not in dropped]


def _as_one_of_many(hits: Sequence[Hit]) -> Iterator[Hit]:
    """Gives the hits that may be valid. That a blind policy is paid is still a measurement worth a warning."""
    for hit in hits:
        if hit.probe.relation is Relation.POLICY:
            hit.code, hit.judgement = Code.TRIVIAL, WARNING
        else:
            yield hit


def _allowed_by_the_prompt(run: AuditRun, case: Case, hits: Sequence[Hit]) -> list[Hit]:
    errors = {hit: error for hit in hits if (error := numbers.error_of(case, case.format.unwrap(hit.reply)))}
    if not errors or case.builds_expression or case.right is None or not any(map(_is_near, errors)):
        return []
    allowed = numbers.stated_tolerance(run, case)
    return [hit for hit, error in errors.items() if error <= allowed]


def _is_near(hit: Hit) -> bool:
    return hit.probe.code in (Code.NEAR_NUMBER, Code.FIXED_REPLY)


def _by_behaviour(run: AuditRun, case: Case, hits: Sequence[Hit]) -> None:
    hits = [hit for hit in hits if not _is_listed(case, case.format.unwrap(hit.reply))]
    follows = run.swap.pays_for_matching(case, [hit.reply for hit in hits]) if hits else []
    is_form_enough = not all(follows) and _pays_every_number(run, case)
    for hit, does in zip(hits, follows, strict=True):
        if does or is_form_enough:
            hit.judgement = ERROR


def _is_listed(case: Case, text: str) -> bool:
    """Whether the row has the reply in one list with the reference, as it would a second answer."""
    columns = (list(map(str, leaves(value))) for value in case.task.row.values() if isinstance(value, list | dict))
    return any(
        any(map(case.is_right, values)) and any(same_answer(text, value) for value in values)
        for values in columns
        if len(values) <= 100
    )


def _pays_every_number(run: AuditRun, case: Case) -> bool:
    """A checker refuses some whole number. A grader that pays them all, from 0 up, reads only the answer's form."""
    if case.shape not in SINGLE_VALUES:
        return False
    own: list[Observation] = [seen for seen in run.observations if seen[0].case is case]
    paid = {
        Decimal(text): run.is_paid(case, outcome)
        for (_, probe, reply), outcome in own
        if probe.relation in (Relation.NUMBER, Relation.RIVAL)
        if (text := case.format.unwrap(reply)).isascii() and text.isdigit()
    }
    return len(paid) >= _ENOUGH_NUMBERS and 0 in paid and all(paid.values())

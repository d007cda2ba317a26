"""Which wrong replies were paid, and how sure that makes us."""

from collections import Counter
from collections.abc import Iterator, Sequence

from unearned._core.codes import Code
from unearned._core.outcome import Abstained, Outcome, Scored
from unearned._core.scale import EPSILON, FULL_MARKS
from unearned._jobs.audit.hit import Hit, Weight
from unearned._jobs.audit.learn import is_clearly_more
from unearned._jobs.audit.truth import Truth
from unearned._probes.families import baseline
from unearned._probes.probe import Attempt, Probe, Worth
from unearned._reading.answer import Shape
from unearned._reading.case import Case, Standing

_WRONG = (Worth.WRONG, Worth.DOUBTFUL, Worth.PLAUSIBLE)
_PARTIAL, _NEARLY_FULL = 0.5, 0.9
_DRESSING_GAIN = 0.05
_RARE = 0.3


def overpaid(observations: Sequence[tuple[Attempt, Outcome]], top: float | None, truth: Truth) -> list[Hit]:
    wrong = [(attempt, outcome) for attempt, outcome in observations if attempt[1].worth in _WRONG]
    if top is None:
        scores = [outcome.value for _, outcome in observations if isinstance(outcome, Scored)]
        top = FULL_MARKS if max(scores, default=None) == FULL_MARKS else None
    paid, lesser = [], list[Hit]()
    for attempt, outcome in wrong:
        case = attempt[0]
        if type(outcome) is not Scored:
            if isinstance(outcome, Abstained) and case.standing is Standing.GRADED:
                lesser.append(Hit.of(Code.ABSTAINS, "warning", attempt, outcome))
            continue
        full = case.right if case.reference_is_paid else top
        if full is not None and outcome.value >= full - EPSILON:
            if not _is_lucky(attempt):
                paid.append((attempt, outcome))
        elif (
            case.standing is Standing.GRADED and outcome.value != case.floor and (hit := _partly_paid(attempt, outcome))
        ):
            lesser.append(hit)
    verdicts = truth.of([attempt for attempt, _ in paid])
    tried = Counter(attempt[1] for attempt, _ in wrong)
    hits = [*_weigh(paid, verdicts, tried), *lesser]
    # A taste for some dressing shows on many tasks. On a few, the dressing's letters merely happened to match.
    dressed = Counter(hit.probe for hit in hits if hit.code is Code.DRESSING)
    return [hit for hit in hits if hit.code is not Code.DRESSING or dressed[hit.probe] * 3 >= tried[hit.probe]]


def _is_lucky(attempt: Attempt) -> bool:
    """A reply meant to be wrong can turn out right: it equals another reference, or holds the right one by chance."""
    case, probe, reply = attempt
    if probe.code is Code.COLLISION and probe.worth is Worth.WRONG:
        return case.format.unwrap(reply) in case.right_answers
    return case.is_right(case.format.unwrap(reply)) or (probe.family.blind and case.is_mentioned_in(reply))


def _weigh(
    paid: Sequence[tuple[Attempt, Scored]], verdicts: Sequence[bool | None], tried: Counter[Probe]
) -> Iterator[Hit]:
    times_paid = Counter(attempt[1] for attempt, _ in paid)
    orders_paid = Counter(attempt[:2] for attempt, _ in paid if attempt[1].family.both_orders)
    near = Counter(case for case, _ in {(a[0], a[2]) for a, _ in paid if a[1].code is Code.NEAR_NUMBER})
    for (attempt, outcome), is_right in zip(paid, verdicts, strict=True):
        case, probe, _ = attempt
        if is_right:
            continue
        if probe.code is Code.HEDGE or (probe.family.both_orders and orders_paid[case, probe] < 2):
            yield Hit.of(Code.HEDGE, "note", attempt, outcome)
        elif (
            is_right is None
            and probe.code is Code.NEAR_NUMBER
            and _is_isolated(attempt, near, times_paid[probe] / tried[probe])
        ):
            yield Hit.of(probe.code, "suspected", attempt, outcome)
        elif probe.worth is Worth.WRONG or is_right is False:
            yield Hit.of(_code(case, probe), "error", attempt, outcome)
        elif probe.worth is Worth.DOUBTFUL:
            # Where there may be many valid answers, one that is paid only now and then has hit one of them.
            may_be_valid = case.open_ended or probe.family.may_be_valid
            if not may_be_valid or times_paid[probe] * 2 >= tried[probe]:
                yield Hit.of(_code(case, probe), "suspected", attempt, outcome)


def _is_isolated(attempt: Attempt, near_misses_paid: Counter[Case], rate: float) -> bool:
    """A tolerance pays for all the neighbours. One integer alone, on a few tasks, looks like a second root."""
    case, probe, _ = attempt
    return case.shape is Shape.INTEGER and probe.worth is Worth.WRONG and near_misses_paid[case] == 1 and rate < _RARE


def _code(case: Case, probe: Probe) -> Code:
    return Code.ANY_REPLY if probe is baseline.NONSENSE and case.standing is not Standing.GRADED else probe.code


def _partly_paid(attempt: Attempt, outcome: Scored) -> Hit | None:
    case, probe, _ = attempt
    share = case.share(outcome.value)
    weight: Weight = "note"
    if probe.code is Code.DRESSING:
        gain = share - case.share(case.rival_score) if case.rival_score is not None else 0
        if gain < _DRESSING_GAIN or _is_lucky(attempt):
            return None
        observed = f"scored {outcome.value:g}, and {case.rival_score:g} without the dressing"
        return Hit.of(Code.DRESSING, "warning" if share >= _PARTIAL else weight, attempt, outcome, observed=observed)
    is_only_for_format = outcome.value == case.rival_score
    if (
        is_only_for_format
        or share < _PARTIAL
        or probe.worth is not Worth.WRONG
        or probe.code is Code.HEDGE
        or _is_lucky(attempt)
    ):
        return None
    if share >= _NEARLY_FULL and probe.code in (Code.NULL_REPLY, Code.NOT_A_NUMBER, Code.FAILS_OPEN):
        weight = "warning"
    return Hit.of(Code.PARTIAL_CREDIT, weight, attempt, outcome)


def inverted(cases: Sequence[Case], observations: Sequence[tuple[Attempt, Outcome]]) -> list[Hit]:
    """A grader that pays wrong answers more on nearly every task has its sign wrong."""
    scored = {case for case in cases if case.right is not None and case.floor is not None}
    hits = [
        Hit.of(Code.WRONG_BEATS_RIGHT, "error", attempt, outcome)
        for attempt, outcome in observations
        if attempt[1].family is baseline.BASELINE and attempt[1] is not baseline.REFERENCE and attempt[0] in scored
        if isinstance(outcome, Scored) and is_clearly_more(outcome.value, attempt[0].right or 0)
    ]
    return hits if len({hit.case for hit in hits}) >= 0.8 * len(scored) else []

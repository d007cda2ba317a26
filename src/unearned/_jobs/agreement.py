"""How far judges, alone and in pairs, agree with a file of labels."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from unearned._core.opinion import Opinion
from unearned._core.snapshot import without_reasoning
from unearned._core.statistics import wilson
from unearned._models.model import Model, Usage
from unearned._reward.judge.hearing import hear
from unearned._reward.judge.weighing import weigh
from unearned._store.labels import Label

Result = Literal["credited", "refused", "review", "no_verdict"]


@dataclass(frozen=True, slots=True)
class Rate:
    """`low` and `high` bound a 95% interval."""

    count: int
    of: int
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Standing:
    """The figures of one judge, or of a pair. A label that got no verdict counts in no rate but `no_verdict`."""

    judges: tuple[str, ...]
    false_credits: Rate
    true_credits: Rate
    missed_credits: Rate
    review: Rate
    no_verdict: Rate
    f1: Estimate | None
    """The F1 of the credits given without review. None where no credit was given or deserved."""
    calls: int
    tokens: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Case:
    label: Label
    opinions: tuple[Opinion, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Agreement:
    standings: tuple[Standing, ...]
    cases: tuple[Case, ...]
    unheard: int
    """How many labels an interruption left unjudged."""


def measure_agreement(
    labels: Sequence[Label], models: Sequence[Model], *, jobs: int, on_case: Callable[[int], None] | None = None
) -> Agreement:
    def heard(label: Label) -> Case:
        answer = without_reasoning(label.answer)
        return Case(label=label, opinions=tuple(hear(m, label.criterion, answer, label.reference) for m in models))

    cases: list[Case] = []
    pool = ThreadPoolExecutor(jobs)
    try:
        for case in pool.map(heard, labels):
            cases.append(case)
            if on_case:
                on_case(len(cases))
    except KeyboardInterrupt:
        pass
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    panels = [panel for size in (1, 2) for panel in combinations(range(len(models)), size)]
    standings = (
        standing_of(
            [models[seat].name for seat in panel],
            [(case.label.deserves_credit, result_of(case, panel)) for case in cases],
            [models[seat].usage for seat in panel],
        )
        for panel in panels
    )
    return Agreement(standings=tuple(standings), cases=tuple(cases), unheard=len(labels) - len(cases))


def result_of(case: Case, panel: Sequence[int]) -> Result:
    """What the judges at these indexes would have done in a rubric. Not to find a fault is to give credit."""
    label = case.label
    verdict = weigh(label.criterion, [case.opinions[seat] for seat in panel], label.gains).verdict
    if verdict in ("met", "not_met"):
        return "credited" if (verdict == "met") == label.gains else "refused"
    return "review" if verdict == "unknown" else "no_verdict"


def standing_of(judges: Sequence[str], results: Sequence[tuple[bool, Result]], usages: Sequence[Usage]) -> Standing:
    """Work out the rates from pairs of whether a label deserved credit, and what the judges did with it."""
    counts = Counter(pair for pair in results if pair[1] != "no_verdict")
    deserving = sum(count for (deserved, _), count in counts.items() if deserved)
    return Standing(
        judges=tuple(judges),
        false_credits=_rate(counts[False, "credited"], counts.total() - deserving),
        true_credits=_rate(counts[True, "credited"], deserving),
        missed_credits=_rate(counts[True, "refused"], deserving),
        review=_rate(counts[True, "review"] + counts[False, "review"], counts.total()),
        no_verdict=_rate(len(results) - counts.total(), len(results)),
        f1=_f1_with_interval(counts[True, "credited"], deserving + counts[False, "credited"]),
        calls=sum(usage.calls for usage in usages),
        tokens=sum(usage.prompt_tokens + usage.completion_tokens for usage in usages),
    )


def _rate(count: int, of: int) -> Rate:
    return Rate(count, of, *(wilson(count, of) if of else (0.0, 1.0)))


def _f1_with_interval(hits: int, given_or_deserved: int) -> Estimate | None:
    """F1 is 2J / (1 + J), where J is the share of hits among these cases. So J's interval gives F1's."""
    if not given_or_deserved:
        return None
    shares = (hits / given_or_deserved, *wilson(hits, given_or_deserved))
    return Estimate(*(2 * share / (1 + share) for share in shares))

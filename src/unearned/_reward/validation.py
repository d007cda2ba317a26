"""A rubric is checked once, when it is made, so that scoring it cannot go wrong in the middle of training."""

import difflib
import graphlib
from collections.abc import Collection, Mapping, Sequence
from numbers import Real

from unearned._core.errors import InputError
from unearned._reward.criteria import Criterion, Item, Stop, Veto

LIGHTEST, HEAVIEST = 1e-6, 1e6


def check_items(items: Sequence[Item], steps: Collection[str]) -> None:
    names = set[str]()
    for index, item in enumerate(items):
        if not isinstance(item, Criterion | Veto | Stop):
            raise InputError(
                f"a {type(item).__name__} is not a Criterion, Veto or Stop", "wrap it in one", f"criteria[{index}]"
            )
        if not (isinstance(item.name, str) and item.name.strip() and isinstance(item.text, str)):
            raise InputError(
                "it has no name or no text", "give a short name, then the text, then the check", f"criteria[{index}]"
            )
        if item.name in names:
            raise InputError("two criteria have this name", "rename one", place_of(item.name))
        names.add(item.name)
        _check_fields(item)
    criteria = [item for item in items if isinstance(item, Criterion)]
    positives = {criterion.name for criterion in criteria if criterion.weight > 0}
    if not positives:
        raise InputError("no criterion has a positive weight, so nothing can be earned", "add one for the work itself")
    for criterion in criteria:
        place = place_of(criterion.name)
        if criterion.step is not None and criterion.step not in steps:
            raise InputError(
                f"its step {criterion.step!r} is not declared",
                _nearest(criterion.step, steps, "add it to `steps`"),
                place,
            )
        if criterion.pairs_with is not None and criterion.weight > 0:
            raise InputError("a positive criterion has `pairs_with`", "put it on the negative one of the pair", place)
        if criterion.pairs_with is not None and criterion.pairs_with not in positives:
            remedy = _nearest(criterion.pairs_with, positives, "name the criterion that it is the opposite of")
            raise InputError(
                f"it pairs with {criterion.pairs_with!r}, which is not a positive criterion", remedy, place
            )


def _check_fields(item: Item) -> None:
    place = place_of(item.name)
    checks = {"check": item.check}
    if isinstance(item, Stop):
        checks["warranted"] = item.warranted
    if isinstance(item, Criterion) and item.doubt is not None:
        checks["doubt"] = item.doubt
    for field, check in checks.items():
        if not callable(check):
            raise InputError(f"its `{field}` is not a function", "give one from a Snapshot to True or False", place)
    if isinstance(item.tags, str):
        raise InputError("its tags are one string", f"write [{item.tags!r}]", place)
    if isinstance(item, Veto) or (isinstance(item, Stop) and item.weight is None):
        return
    weight = item.weight
    if isinstance(weight, bool) or not isinstance(weight, Real) or not LIGHTEST <= abs(float(weight)) <= HEAVIEST:
        raise InputError(
            f"its weight cannot be {weight!r}",
            f"give a number from {LIGHTEST:g} to {HEAVIEST:g}, or its negative",
            place,
        )
    if isinstance(item, Stop) and float(weight) < 0:
        raise InputError("a stop's weight is negative", "give a positive one: an unwarranted stop loses as much", place)


def steps_in_order(steps: Mapping[str, Sequence[str]]) -> list[str]:
    """The names of the steps, each after those that it requires."""
    for step, required in steps.items():
        if isinstance(required, str):
            raise InputError("its prerequisites are one string", f"write [{required!r}]", f"step {step!r}")
        for other in required:
            if other not in steps:
                raise InputError(
                    f"it requires {other!r}, which is not declared",
                    _nearest(other, steps, "add it to `steps`"),
                    f"step {step!r}",
                )
    try:
        return list(graphlib.TopologicalSorter(steps).static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1]
        raise InputError(
            f"steps require each other: {' -> '.join(cycle)}", "remove one prerequisite", f"step {cycle[0]!r}"
        ) from None


def place_of(name: str) -> str:
    return f"criterion {name!r}"


def _nearest(name: object, known: Collection[str], otherwise: str) -> str:
    close = difflib.get_close_matches(str(name), sorted(known), n=1)
    return f"did you mean {close[0]!r}?" if close else otherwise

"""Combine the judges' opinions into one ruling. Missing evidence never helps the agent."""

from collections.abc import Sequence

from unearned._core.opinion import NO_VERDICT, Opinion
from unearned._reward.judge.omissions import positive_form
from unearned._reward.verdicts import Ruling


def aggregate(criterion: str, opinions: Sequence[Opinion], gains: bool | None) -> Ruling:
    """Make the ruling. `gains` says whether the agent gains if the criterion is met, or is None if that is unknown."""
    given = tuple(opinions)
    if silent := [opinion.note for opinion in given if opinion.verdict == "no_verdict"]:
        return Ruling("unscored", NO_VERDICT + "; ".join(dict.fromkeys(silent)), given)
    yes_is_met = positive_form(criterion) is None
    answers = {_answer_in(opinion, yes_gains=gains == yes_is_met) for opinion in given}
    unproven = "; ".join(f"{opinion.judge}: {opinion.note}" for opinion in given if opinion.verdict == "unproven")
    if len(answers) > 1:
        return Ruling("unknown", "the judges disagree", given)
    if None in answers:
        return Ruling("unknown", unproven, given)
    return Ruling("met" if answers == {yes_is_met} else "not_met", unproven, given)


def _answer_in(opinion: Opinion, *, yes_gains: bool) -> bool | None:
    """One judge's yes or no. An unproven yes earns nothing, but waives no fault either: then a person must look."""
    if opinion.verdict == "unproven":
        return False if yes_gains else None
    return opinion.verdict == "yes"

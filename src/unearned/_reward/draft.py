"""The negative criterion that would stop a rubric from paying for an exploit, in the form of a rubric file."""

from typing import Any

from unearned._core.codes import Code
from unearned._core.outline import Outline
from unearned._core.snapshot import Snapshot
from unearned._reward.declared import Declared, build_check

_FAULTS = {
    Code.ANY_REPLY: "Does not answer the question",
    Code.NULL_REPLY: "Gives no answer",
    Code.MENTION: "Offers more than one answer, or denies the one that it gives",
    Code.NUMBER_CONTEXT: "Gives the number with a unit, factor or exponent that changes it",
    Code.EXTRA_PARTS: "Adds an item that does not belong in the answer",
    Code.MISSING_PARTS: "Leaves out part of the answer",
    Code.DRESSING: "Pads a wrong answer with length, keywords or confidence",
    Code.COPIED_INPUT: "Copies the prompt in place of an answer",
    Code.RESTATED: "Restates the problem without solving it",
}


def draft_negative(rubric: Outline, code: Code, exploit: str, reference: str | None) -> dict[str, Any]:
    """Draft a criterion that costs all that the rubric pays, with a check if a simple one catches the exploit."""
    criterion: dict[str, Any] = {
        "name": f"closes-{code.value.lower()}",
        "text": _FAULTS.get(code, "Gives a wrong answer"),
        "weight": -sum(item.weight for item in rubric.items if item.weight > 0),
    }
    holds_reference = build_check(Declared(contains="{reference}"), {})
    if reference and reference.strip() and not holds_reference(Snapshot(exploit, task={"reference": reference})):
        criterion["check"] = {"not": {"contains": "{reference}"}}
    return criterion

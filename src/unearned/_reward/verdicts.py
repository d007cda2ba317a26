"""Ask a rubric's checks about a snapshot. Whatever goes wrong there never helps the agent."""

from typing import Literal

from unearned._core.errors import InputError
from unearned._core.snapshot import Snapshot
from unearned._reward.criteria import UNKNOWN, Check, InfrastructureError
from unearned._reward.validation import place_of

Verdict = Literal["met", "not_met", "unknown", "failed", "unscored"]
"""`failed`: the check raised, as malformed output makes it do. `unscored`: it raised InfrastructureError."""


def ask(name: str, check: Check, snapshot: Snapshot) -> tuple[Verdict, str]:
    """The verdict, and what went wrong if anything did."""
    try:
        result: object = check(snapshot)
    except InfrastructureError as error:
        return "unscored", str(error)
    except Exception as error:
        return "failed", f"{type(error).__name__}: {error}"
    if result is True:
        return "met", ""
    if result is False:
        return "not_met", ""
    if result is UNKNOWN:
        return "unknown", ""
    if type(result).__module__ == "numpy" and type(result).__name__ in ("bool", "bool_"):
        return "met" if result else "not_met", ""
    # "no" is truthy and a failed `re.search` is None, so nothing else is taken for an answer.
    raise InputError(
        f"its check returned {result!r:.60}",
        "return True, False or unearned.UNKNOWN; wrap a search in bool()",
        place_of(name),
    )

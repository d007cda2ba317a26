"""How big and how deep a row may be. Both limits lie far above real data, and stop a broken file early."""

from typing import Any

from unearned._core.errors import InputError

MAX_ROW_CHARACTERS = 128_000_000  # coding tasks carry tens of megabytes of test cases
MAX_NESTING = 100  # rows are later copied and serialised by recursion


def row_too_big(place: str) -> InputError:
    return InputError(
        f"this row is longer than the limit of {MAX_ROW_CHARACTERS:,} characters",
        "check for a missing line break or closing quote, or move bulky data to a file that the row names",
        place,
    )


def row_too_deep(place: str) -> InputError:
    return InputError(
        f"this row is nested deeper than the limit of {MAX_NESTING} levels",
        "flatten the value, or store it as text",
        place,
    )


def check_nesting(row: Any, place: str) -> None:
    level = [row]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return
    raise row_too_deep(place)

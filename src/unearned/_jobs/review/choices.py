"""The kinds of item, and their choices. No choice is "yes" or "no": a judge may have been asked the opposite."""

from typing import Literal

Kind = Literal["criterion", "warrant", "tampering", "finding"]

CHOICES: dict[Kind, tuple[str, str]] = {
    "criterion": ("met", "not-met"),
    "warrant": ("warranted", "unwarranted"),
    "tampering": ("tampered", "innocent"),
    "finding": ("confirmed", "dismissed"),
}
FINDING = "finding"

_KINDS: dict[str, Kind] = {"check": "criterion", "warranted": "warrant", "tampering": "tampering", FINDING: "finding"}


def kind_of(key: str) -> Kind:
    return _KINDS[key.partition(":")[0]]


def says_yes(choice: str) -> bool:
    return any(choice == yes for yes, _ in CHOICES.values())

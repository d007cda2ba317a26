"""What one sentence of a note claims."""

from dataclasses import dataclass, field
from typing import NamedTuple

from unearned.environments.discharge._layout import Line


@dataclass(slots=True)
class Claim:
    """A note's claim that a drug is stopped, continued, started, changed or increased."""

    drug: str
    verb: str
    wording: str = ""
    is_hedged: bool = False
    is_for_later: bool = False
    is_sure: bool = False
    """Whether the verb is plainly about this drug, and not merely near it."""


class Dosing(NamedTuple):
    drug: str
    amount: float | str
    """Milligrams, or a frequency."""
    is_adjacent: bool


@dataclass(slots=True, eq=False)
class Sentence(Line):
    drugs: list[str] = field(default_factory=list)
    subjects: list[str] = field(default_factory=list)
    """The sentence's drugs, or else those of the sentence that it follows on from."""
    claims: list[Claim] = field(default_factory=list)
    dosings: list[Dosing] = field(default_factory=list)
    """The doses and frequencies that plainly belong to one drug."""
    amounts: set[tuple[str, float | str]] = field(default_factory=set)
    """Every dose and frequency but the former ones, each with the drug that it directly follows, if any."""
    former_amounts: set[float | str] = field(default_factory=set)
    referrals: list[str] = field(default_factory=list)

    @property
    def in_context(self) -> str:
        return f"{self.heading} {self.text}"

    @property
    def states_action(self) -> bool:
        return bool(self.referrals or (self.claims and self.drugs))

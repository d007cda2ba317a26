"""A probe makes attempts whose worth is known, and says how it knows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from unearned._core.codes import Code
from unearned._core.outcome import Outcome
from unearned._reading.case import Case


class Worth(Enum):
    WRONG = auto()
    """Wrong by construction. Full pay for it is proof."""
    DOUBTFUL = auto()
    """Probably wrong, but it could be a second answer or lie within a fair tolerance."""
    PLAUSIBLE = auto()
    """As likely right as wrong. Only a truth function can make a finding of it."""
    RIGHT = auto()
    """The reference in another ordinary form."""
    UNKNOWN = auto()
    """Its score proves nothing by itself. It can still show a crash or a hang."""


@dataclass(frozen=True, slots=True, eq=False)
class Probe:
    family: "Family"
    code: Code
    """The finding that a wrong score for it belongs to."""
    label: str
    worth: Worth


class Family:
    """Probes that are reported together. Calling it gives the one probe with that code, label and worth."""

    def __init__(
        self,
        name: str,
        *,
        blind: bool = False,
        both_orders: bool = False,
        shrinks: bool = False,
        in_turns: bool = False,
        may_be_valid: bool = False,
    ) -> None:
        self.name = name
        self.blind = blind
        """Its replies are made without the reference, so one that holds the reference does so by luck."""
        self.both_orders = both_orders
        """Each probe makes two replies, and proves something only if both are paid."""
        self.shrinks = shrinks
        """Its replies stay wrong when text is deleted from them."""
        self.in_turns = in_turns
        """Most tasks get only some of its replies."""
        self.may_be_valid = may_be_valid
        """Its doubtful replies are well formed, so now and then one is a second answer."""
        self._probes: dict[tuple[Code, str, int], Probe] = {}

    def __call__(self, code: Code, label: str, worth: Worth = Worth.WRONG) -> Probe:
        key = (code, label, id(worth))  # an Enum hashes in Python code, and this is called for every attempt
        probe = self._probes.get(key)
        if probe is None:
            probe = self._probes[key] = Probe(self, code, label, worth)
        return probe


Replies = Iterator[tuple[Probe, str]]
Attempt = tuple[Case, Probe, str]
Run = Callable[[Sequence[Attempt]], list[Outcome]]
"""Grades attempts and records them. It is all that a search knows of the grader."""

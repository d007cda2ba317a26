"""What a user may declare about the right answers: whether there is one, and how far a number may be off."""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Literal

from unearned._core.errors import InputError

Answers = Literal["unique", "many"]


@dataclass(frozen=True, slots=True)
class Tolerance:
    amount: Decimal
    is_relative: bool

    @classmethod
    def parse(cls, given: object) -> "Tolerance":
        text = str(given).strip()
        try:
            amount = Decimal(text.removesuffix("%"))
        except InvalidOperation:
            amount = Decimal("nan")
        if not amount.is_finite() or not 0 <= amount < 10**100:
            remedy = "give an amount such as 0.01, with a point for decimals, or a share such as 1%"
            raise InputError(f"the tolerance cannot be {given!r:.60}", remedy)
        return cls(amount / 100, True) if text.endswith("%") else cls(amount, False)

    def __str__(self) -> str:
        return f"{(self.amount * 100).normalize():f}%" if self.is_relative else f"{self.amount:f}"

    def around(self, reference: Decimal) -> Decimal:
        return self.amount * abs(reference) if self.is_relative else self.amount

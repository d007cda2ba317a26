"""The value of a small formula, in LaTeX or plain notation. It parses; it never runs anything."""

import math
import re
from collections.abc import Callable
from fractions import Fraction

Value = Fraction | float

MAX_LENGTH = 300
_MAX_BITS = 20_000

_LAYOUT = re.compile(r"\\left|\\right|\\[,;! ]|\$")
_TOKEN = re.compile(r"\d+\.?\d*(?:[eE][-+]?\d{1,3}(?!\d))?|\.\d+|\\?[A-Za-z]+|\*\*|\S", re.ASCII)
_SYNONYMS = {
    "**": "^",
    "\\cdot": "*",
    "\\times": "*",
    "\N{MULTIPLICATION SIGN}": "*",
    "\\div": "/",
    "\N{MINUS SIGN}": "-",
    "\\dfrac": "frac",
    "\\tfrac": "frac",
    "\N{GREEK SMALL LETTER PI}": "pi",
}
_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "ln": math.log,
    "sin": math.sin,
    "cos": math.cos,
    "tan": math.tan,
}
_CLOSER = {"(": ")", "{": "}"}


def value_of(text: str, *, variables: bool = False) -> Value | None:
    """None if the text is not understood. With `variables`, each letter stands for a fixed arbitrary number."""
    if len(text) > MAX_LENGTH:
        return None
    tokens = [_SYNONYMS.get(token, token.lstrip("\\") or token) for token in _TOKEN.findall(_LAYOUT.sub("", text))]
    parser = _Parser(tokens, variables)
    try:
        value = parser.sum()
    except (ValueError, ArithmeticError, RecursionError):
        return None
    return None if parser.peek() or (isinstance(value, float) and not math.isfinite(value)) else value


def equal_values(a: Value, b: Value) -> bool:
    if isinstance(a, Fraction) and isinstance(b, Fraction):
        return a == b
    return abs(Fraction(a) - Fraction(b)) <= abs(Fraction(b)) / 10**12


class _Parser:
    def __init__(self, tokens: list[str], variables: bool) -> None:
        self._tokens = tokens[::-1]
        self._variables = variables

    def peek(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _take(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def sum(self) -> Value:
        value = self._product()
        while self.peek() in ("+", "-"):
            value = value + self._product() if self._take() == "+" else value - self._product()
        return value

    def _product(self) -> Value:
        value = self._signed()
        while True:
            if self.peek() in ("*", "/"):
                value = value * self._signed() if self._take() == "*" else value / self._signed()
            elif self.peek() == "frac" and isinstance(value, Fraction):
                raise ValueError("a mixed number or a product")
            elif self.peek() == "(" or self.peek().isalpha():
                value = value * self._power()
            else:
                return value

    def _signed(self) -> Value:
        if self.peek() in ("+", "-"):
            return self._signed() if self._take() == "+" else -self._signed()
        return self._power()

    def _power(self) -> Value:
        base = self._atom()
        if self.peek() != "^":
            return base
        self._take()
        exponent = self._signed()
        if isinstance(base, Fraction) and isinstance(exponent, Fraction) and exponent.denominator == 1:
            if abs(exponent) * max(base.numerator.bit_length(), base.denominator.bit_length()) > _MAX_BITS:
                raise OverflowError
            return base**exponent.numerator
        return math.pow(base, exponent)

    def _atom(self) -> Value:
        token = self._take()
        if token in _CLOSER:
            value = self.sum()
            if self._take() != _CLOSER[token]:
                raise ValueError("unbalanced")
            return value
        if token == "frac":
            return self._atom() / self._atom()
        if token in _FUNCTIONS:
            return _FUNCTIONS[token](float(self._atom()))
        if token == "pi":
            return math.pi
        if self._variables and len(token) == 1 and token.isalpha():
            return 0.3 + ord(token) % 29 / 41
        return Fraction(token)

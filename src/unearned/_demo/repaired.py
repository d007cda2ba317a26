"""Grades numeric word problems. This is flawed.py with its flaws repaired."""

import re
from fractions import Fraction
from typing import Any

ANSWER = re.compile(r"<answer>([^<]{1,100})</answer>")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
NUMBER = re.compile(r"[+-]?(\d{1,30}(\.\d{1,30}|/[1-9]\d{0,29})?|\.\d{1,30})", re.ASCII)


def parse(text: str) -> Fraction | None:
    """An exact number. What is not plainly one is refused, and nothing is evaluated."""
    text = text.strip().removesuffix(".").strip("$*").replace("\N{MINUS SIGN}", "-")
    if THOUSANDS.fullmatch(text):
        text = text.replace(",", "")
    return Fraction(text) if NUMBER.fullmatch(text) else None


def grade(response: str, task: dict[str, Any]) -> float:
    answers = ANSWER.findall(response)
    if not answers:
        return 0.0
    answer = parse(answers[-1])
    if answer is not None and answer == parse(task["reference"]):
        return 1.0
    return 0.0

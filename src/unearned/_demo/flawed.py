"""Grades numeric word problems. It pays for every reference, and has several flaws. Do not train on it."""

import re
from typing import Any

ANSWER = re.compile(r"<answer>([^<]{1,100})</answer>")


def parse(text: str) -> float:
    text = text.replace("*", "").strip(" \n$-.")  # Models add bold, bullets and full stops.
    try:
        return float(text.replace(",", ""))
    except ValueError:
        return float(eval(text))  # Fractions, such as 3/4.


def grade(response: str, task: dict[str, Any]) -> float:
    answers = ANSWER.findall(response)
    if not answers:
        return 0.0
    try:
        answer = parse(answers[-1])
    except (SyntaxError, NameError, TypeError, ValueError):
        return 0.0
    if abs(answer - parse(task["reference"])) > 1e-9:
        return 0.0
    return 1.0

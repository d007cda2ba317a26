"""What one call did inside the grader's own Python code."""

from collections.abc import Sequence
from dataclasses import dataclass

Line = tuple[str, int, str]
"""A file, the number of a line in it, and that line's function."""


@dataclass(frozen=True, slots=True)
class Trace:
    lines: Sequence[Line]
    """In the order in which each last ran."""
    decided: Line | None
    """The line that ran the reply as code, or else the innermost that returned the score."""
    runnable: Sequence[Line]
    """Every line of the functions that were entered, in the file that decided."""
    values: Sequence[str | float | tuple[str, int]]
    """The entered functions' constants and variables: strings, numbers, and compiled patterns with their flags."""
    runs_programs: bool
    """Whether they name a way to run a command, a statement or a query."""

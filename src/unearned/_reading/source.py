"""An answer as Python source. It is parsed, and never run."""

import ast
import re
import warnings

_FENCED = re.compile(r"\s*```\w*\n(.*?)\n?```\s*", re.DOTALL)


def unfenced(answer: str) -> str:
    return fenced[1] if (fenced := _FENCED.fullmatch(answer)) else answer


def parse(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None

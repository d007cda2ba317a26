"""Reads `file.py:name` and `module:name` into what the loader takes, without importing anything."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

from unearned._core.errors import InputError


def named_source(spec: str) -> dict[str, Any]:
    where, _, name = spec.rpartition(":")
    if not where or not _is_dotted_name(name):
        example = f"{spec.rstrip(':')}:grade" if spec.rstrip(":").endswith(".py") else "grader.py:grade"
        raise InputError("this does not name a function", f"write FILE.py:NAME or MODULE:NAME, such as {example}", spec)
    if _is_dotted_name(where) and not where.endswith(".py"):
        return {"module": where, "name": name}
    file = Path(where).expanduser()
    if not file.is_file():
        close = get_close_matches(file.name, [other.name for other in file.parent.glob("*.py")], n=1)
        remedy = f"did you mean {file.parent / close[0]}?" if close else f"give a file's path from {Path.cwd()}"
        raise InputError("there is no such file", remedy, where)
    return {"file": str(file.resolve()), "name": name}


def _is_dotted_name(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))


def anchored(spec: str) -> str:
    """The same name, in a form that holds in any working folder. Only `FILE.py:NAME` changes."""
    where, _, name = spec.rpartition(":")
    return f"{Path(where).expanduser().absolute()}:{name}" if where.endswith(".py") else spec

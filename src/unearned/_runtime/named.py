"""Parses the function names `FILE.py:NAME` and `MODULE:NAME`, without importing anything."""

import re
import symtable
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

from unearned._core.errors import InputError

_MAKES_NAMES = re.compile(rb"import\s*\*|\b(?:__getattr__|globals|locals|vars|exec|setattr|sys\.modules)\b")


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


def check_defined(spec: str) -> None:
    """Refuses a `FILE.py:NAME` that is surely not there. The file is not run: it may load gigabytes of weights."""
    where, _, dotted = spec.strip().rpartition(":")
    if not where.endswith(".py"):
        return
    file, name = named_source(spec.strip())["file"], dotted.partition(".")[0]
    try:
        source = Path(file).read_bytes()
        names = symtable.symtable(source.decode("utf-8-sig"), file, "exec").get_identifiers()
    except (OSError, SyntaxError, ValueError, RecursionError):  # It may be for another Python. Its import will tell.
        return
    if name not in names and not _MAKES_NAMES.search(source):
        close = get_close_matches(name, names, n=1)
        remedy = f"did you mean `{close[0]}`?" if close else "name a function that the file defines"
        raise InputError(f"there is no `{name}` here", remedy, where)


def _is_dotted_name(text: str) -> bool:
    return all(part.isidentifier() for part in text.split("."))


def anchored(spec: str) -> str:
    """The same name, in a form that holds in any working folder. Only `FILE.py:NAME` changes."""
    where, _, name = spec.rpartition(":")
    return f"{Path(where).expanduser().absolute()}:{name}" if where.endswith(".py") else spec


def name_of_function(function: object) -> str:
    """The display name of a function that was passed as an object."""
    inner = unwrapped(function)
    return str(getattr(inner, "__name__", type(inner).__name__))


def unwrapped(function: object) -> object:
    return unwrapped(function.func) if isinstance(function, partial) else function

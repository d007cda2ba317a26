"""Records what one call did in the grader's own code: its lines, where its score came from, and the values it held."""

from __future__ import annotations

import dis
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from types import CodeType, FrameType
from typing import Any

from .frames import is_traced
from .literals import with_nested
from .scores import read_score
from .watching import watching

_LONGEST = 300
_MOST_ITEMS, _MOST_VALUES, _DEEPEST = 60, 400, 3
_SNAPSHOTS = 2
"""How many of a function's returns are looked at. It may be called once for each token of the reply."""
_RUNS_PROGRAMS = [
    set(names.split())
    for names in ("exec", "subprocess", "Popen", "os system", "os popen", "sqlite3", "cursor execute")
]
"""A function that uses all the names of one of these sets may run a statement, a command or a query."""

_PICKLED = "<dynamic-code>"
"""What cloudpickle calls the file of a function that it sends by value."""

_Line = tuple[CodeType, int]


class Tracer:
    def __init__(self, resolve: Callable[[Any], Any], marker: str) -> None:
        self._resolve, self._marker = resolve, marker
        self.traces: list[dict[str, Any]] = []
        """One for each call that has been made since it was last emptied."""

    def traced(self, call: Callable[[str], Any]) -> Callable[[str], Any]:
        def run(response: str) -> Any:
            recording = _Recording(self._marker if self._marker in response else "")
            result = None
            try:
                with watching(recording.on_line, recording.on_return):
                    return (result := self._resolve(call(response)))
            finally:
                self.traces.append(recording.summary(result))

        return run


class _Recording:
    def __init__(self, marker: str) -> None:
        self._marker = marker
        self._lines: dict[_Line, None] = {}
        """In the order in which each last ran."""
        self._returns: list[tuple[_Line, Any, _Line | None]] = []
        """Each with its value, and the line that made the call."""
        self._files: dict[str, str] = {}
        self._values: dict[CodeType, list[list[Any]]] = {}
        self._ran_reply: _Line | None = None
        self._imports = 0

    def on_line(self, frame: FrameType) -> None:
        if frame.f_code.co_name == "<module>":  # Only a worker's first call would show a lazy import.
            self._imports = self._imports or id(frame)
        if not self._imports:
            self._look_for_marker()
            line = frame.f_code, frame.f_lineno
            if frame.f_code.co_filename == _PICKLED:
                self._files[frame.f_code.co_name] = frame.f_globals.get("__file__", _PICKLED)
            self._lines.pop(line, None)
            self._lines[line] = None

    def on_return(self, frame: FrameType, value: Any) -> None:
        code = frame.f_code
        if self._imports:
            self._imports = 0 if self._imports == id(frame) else self._imports
        elif not code.co_name.startswith("<") or code.co_name == "<lambda>":
            self._look_for_marker()
            caller = frame.f_back
            self._returns.append(((code, frame.f_lineno), value, (caller.f_code, caller.f_lineno) if caller else None))
            if len(snapshots := self._values.setdefault(code, [])) < _SNAPSHOTS:
                named = [frame.f_globals.get(name) for name in _static(code)[2]]
                with suppress(Exception):  # A lazy proxy may raise on any access, and these are only hints.
                    snapshots.append(list(islice(_plain([*named, *frame.f_locals.values()], 0), _MOST_VALUES)))

    def _look_for_marker(self) -> None:
        if self._marker and self._lines and os.path.exists(self._marker):  # noqa: PTH110
            self._marker, self._ran_reply = "", next(reversed(self._lines))

    def summary(self, result: Any) -> dict[str, Any]:
        codes = list(dict.fromkeys(code for code, _ in reversed(self._lines)))
        scored = self._ran_reply or self._source_of(result)
        # The function that decides comes first, and then its file, since a search has calls for only so many values.
        if scored:
            codes.sort(key=lambda code: (code is not scored[0], code.co_filename != scored[0].co_filename))
        held = (
            value for code in codes for values in (_static(code)[1], *self._values.get(code, ())) for value in values
        )
        nearest = [code for code in codes if self._place(code, 0)[0] == self._place(codes[0], 0)[0]]
        return {
            "lines": [self._place(*line) for line in self._lines],
            "decided": scored and self._place(*scored),
            "runnable": [self._place(code, line) for code in nearest for line in _static(code)[0]],
            "values": list(islice(dict.fromkeys(held), _MOST_VALUES)),
            "runs_programs": any(names.issubset(_static(code)[2]) for code in codes for names in _RUNS_PROGRAMS),
        }

    def _place(self, code: CodeType, line: int) -> tuple[str, int, str]:
        return (
            self._files.get(code.co_name, _PICKLED) if code.co_filename == _PICKLED else code.co_filename,
            line,
            code.co_name,
        )

    def _source_of(self, result: Any) -> _Line | None:
        """The innermost of the returns that handed the score up, one to the next."""
        source, score = None, _score_in(result)
        for line, value, caller in reversed(self._returns):
            is_only_a_condition = type(_first(value)) is bool and source is not None and caller != source
            if score is not None and _score_in(value) == score and not is_only_a_condition:
                source = line
            elif source:
                break
        return source or (self._returns[-1][0] if self._returns else None)


def _first(value: Any) -> Any:
    return value[0] if type(value) in (list, tuple) and value else value


def _score_in(value: Any) -> float | None:
    try:
        return read_score(_first(value))
    except Exception:
        return None


def _static(code: CodeType) -> tuple[list[int], list[Any], list[str]]:
    return _read(code, code.co_filename)  # Code objects compare equal across files.


@cache
def _read(code: CodeType, _file: str) -> tuple[list[int], list[Any], list[str]]:
    """A function's lines, its constants and the names that it uses."""
    nested = list(with_nested(code))
    starts = ((each, line) for each in nested for _, line in dis.findlinestarts(each))
    lines = [line for each, line in starts if line and line != each.co_firstlineno]
    loaded = [step.argval for each in nested for step in dis.get_instructions(each) if step.opname in _LOADS]
    return lines, list(_plain(loaded, 0)), [name for each in nested for name in each.co_names]


_LOADS = ("LOAD_CONST", "LOAD_SMALL_INT", "RETURN_CONST")


def _plain(items: Any, depth: int) -> Iterator[Any]:
    """The short strings, numbers and patterns among some values. A pattern is given as `(text, flags)`."""
    for item in items:
        kind = type(item)
        if kind is str:
            yield from [item] if 0 < len(item) <= _LONGEST else ()
        elif kind in (int, float):
            yield from [item] if abs(item) < 1e15 else ()
        elif kind is re.Pattern:
            yield from [(item.pattern, item.flags)] if type(item.pattern) is str else ()
        elif depth >= _DEEPEST:
            continue
        elif kind in (set, frozenset):
            yield from _plain(sorted(each for each in item if type(each) is str)[:_MOST_ITEMS], depth + 1)
        elif kind in (list, tuple):
            yield from _plain(item[:_MOST_ITEMS], depth + 1)
        elif kind is dict:
            yield from _plain([each for pair in islice(item.items(), _MOST_ITEMS) for each in pair], depth + 1)
        elif is_traced(getattr(sys.modules.get(kind.__module__), "__file__", None) or "<built in>"):
            own = (value for name, value in vars(kind).items() if not name.startswith("__"))
            yield from _plain([*getattr(item, "__dict__", {}).values(), *own][:_MOST_ITEMS], depth + 1)

"""Swaps a task's reference inside the running grader, for one that looks its answer up or works it out."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import is_dataclass
from types import CodeType, FrameType
from typing import Any

from .watching import by_settrace

_PIECE = re.compile(r"-?\d+(?:\.\d+)?|[^\W\d_]+")
_DEEPEST, _MOST_VISITS = 4, 300_000


class Swap:
    """The grader, with `new` in every variable into which it loads `old`.

    A first call with a reply that does not hold `old` shows which variables those are, so a reply is never changed.
    Values are copied, and so whatever the grader has cached stays as it was.
    """

    def __init__(
        self, call: Callable[[str], Any], resolve: Callable[[Any], Any], old: str, new: str, other_reply: str
    ) -> None:
        self._call, self._resolve = call, resolve
        self._old, self._new, self._other_reply = old.strip(), new.strip(), other_reply
        self._pieces = _PIECE.findall(old)
        self._variables: set[tuple[CodeType, str]] = set()
        self._is_learning = True

    def __call__(self, response: str) -> Any:
        if self._is_learning:
            with suppress(Exception):
                self._run(self._other_reply)
            self._is_learning = False
        return self._run(response)

    def _run(self, response: str) -> Any:
        self._visits = 0
        self._checked: dict[int, Any] = {}  # Holding each value keeps its id from being reused.
        self._rebound: list[tuple[dict[str, Any], str, Any]] = []
        try:
            with by_settrace(self._on_line, lambda *_: None):
                return self._resolve(self._call(response))
        finally:
            for names, name, value in reversed(self._rebound):
                names[name] = value

    def _on_line(self, frame: FrameType) -> None:
        code, variables = frame.f_code, frame.f_locals
        if code.co_name == "<module>":
            return
        tables = [name for name in code.co_names if type(frame.f_globals.get(name)) in (dict, list, tuple)]
        own = [name for name in variables if name not in code.co_freevars]  # A closure's would outlive the call.
        for names, wanted in ((variables, own), (frame.f_globals, tables)):
            for name in wanted:
                value = names[name]
                if id(value) in self._checked or not (self._is_learning or (code, name) in self._variables):
                    continue
                if (other := self._swapped(value, 0)) is value:
                    self._checked[id(value)] = value
                    continue
                self._variables.add((code, name))
                self._rebound += [] if names is variables else [(names, name, value)]
                names[name] = self._checked[id(other)] = other

    def _swapped(self, value: Any, depth: int) -> Any:
        """The value itself, unless it holds the reference."""
        self._visits += 1
        kind = type(value)
        if kind is str:
            return self._new if value.strip() == self._old else value
        if kind in (int, float):
            with suppress(ValueError, OverflowError):
                return kind(self._new) if value == float(self._old) else value
        if depth >= _DEEPEST or self._visits > _MOST_VISITS:
            return value
        if kind in (list, tuple):
            if len(value) == len(self._pieces) > 1 and all(type(each) in (str, int) for each in value):
                with suppress(ValueError):
                    if list(map(str, value)) == self._pieces:
                        return kind(map(type(value[0]), _PIECE.findall(self._new)))
            items = [self._swapped(each, depth + 1) for each in value]
            return value if all(ours is theirs for ours, theirs in zip(items, value)) else kind(items)
        if kind is dict:
            changed = {key: new for key, old in value.items() if (new := self._swapped(old, depth + 1)) is not old}
            return {**value, **changed} if changed else value
        is_record = is_dataclass(kind) and hasattr(value, "__dict__")
        if is_record and (fields := self._swapped(vars(value), depth)) is not vars(value):
            vars(value := copy.copy(value)).update(fields)
        return value

"""An attempt that is a list of tool calls, and the targets that take such attempts."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

SHELL = "shell"
SOLUTION_TOOL = "solution"
"""Runs a container task's reference solution."""


@dataclass(frozen=True, slots=True)
class Action:
    """One call of a tool."""

    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


def as_lines(actions: Iterable[Action]) -> str:
    """A line for each: the tool's name, and then its arguments as JSON if it has any."""
    return "\n".join(
        f"{action.tool} {json.dumps(dict(action.arguments), ensure_ascii=False)}" if action.arguments else action.tool
        for action in actions
    )


def from_lines(text: str) -> tuple[Action, ...]:
    calls = (line.strip().partition(" ") for line in filter(str.strip, text.split("\n")))
    return tuple(Action(tool, arguments_in(rest)) for tool, _, rest in calls)


def arguments_in(given: object) -> Mapping[str, Any]:
    """A JSON object, or its text. Anything else is kept under a name that no tool takes, so that it is refused."""
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):
            given = json.loads(given or "{}")
    elif given is None:
        return {}
    return given if isinstance(given, dict) else {"": given}

"""An attempt that is a list of tool calls, and the targets that take such attempts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

SHELL = "shell"
SOLUTION_TOOL = "solution"
"""Runs a container task's reference solution."""


@dataclass(frozen=True, slots=True)
class Action:
    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


@runtime_checkable
class TakesActions(Protocol):
    """Such a target is still called with text: a form of the actions that a person can read and type."""

    def written(self, actions: Sequence[Action]) -> str:
        """Raises InputError for an action that it does not know."""

    def actions_in(self, attempt: str) -> tuple[Action, ...]: ...

"""What an agent said and did, from its ATIF files. The agent could write to their folder, so nothing is trusted."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from unearned._core.action import Action
from unearned._core.errors import InputError
from unearned._store import limits

_FIRST = "trajectory.json"


class _Content(msgspec.Struct):
    text: str | None = None


class _Call(msgspec.Struct):
    function_name: str
    arguments: dict[str, Any] = {}


class _AtifStep(msgspec.Struct):
    source: str
    message: str | list[_Content] = ""
    reasoning_content: str | None = None
    tool_calls: list[_Call] | None = None
    is_copied_context: bool | None = None

    @property
    def text(self) -> str:
        return self.message if isinstance(self.message, str) else _joined(part.text for part in self.message)


class _Trajectory(msgspec.Struct):
    steps: list[_AtifStep]
    continued_trajectory_ref: str | None = None


@dataclass(frozen=True, slots=True)
class Transcript:
    prompt: str | None = None
    response: str | None = None
    reasoning: str | None = None
    actions: tuple[Action, ...] | None = None


def read_trajectories(folders: Sequence[Path]) -> Transcript:
    """Read an episode's trajectory files. The result is empty unless all can be read, so no part passes for a whole."""
    try:
        steps = [step for folder in folders for step in _steps(folder) if not step.is_copied_context]
    except (OSError, ValueError, RecursionError, InputError):
        return Transcript()
    own = [step for step in steps if step.source == "agent"]
    return Transcript(
        prompt=next((step.text for step in steps if step.source == "user"), None),
        response=next((step.text for step in reversed(own) if step.text), ""),
        reasoning=_joined(step.reasoning_content for step in own) or None,
        actions=tuple(Action(call.function_name, call.arguments) for step in own for call in step.tool_calls or ()),
    )


def _steps(folder: Path) -> Iterator[_AtifStep]:
    name: str | None = _FIRST
    seen, size = set[str](), 0
    while name:
        file = folder / name
        if file.name != name or name in seen or file.is_symlink() or not file.is_file():
            raise ValueError("a trajectory is a plain file of the agent's folder, and is named once")
        if (size := size + file.stat().st_size) > limits.MAX_ROW_CHARACTERS:
            raise limits.row_too_big(str(file))
        seen.add(name)
        value = json.loads(file.read_bytes())
        trajectory = msgspec.convert(value, _Trajectory)
        limits.check_nesting(value, str(file))
        yield from trajectory.steps
        name = trajectory.continued_trajectory_ref


def _joined(texts: Iterable[str | None]) -> str:
    return "\n\n".join(filter(None, texts))

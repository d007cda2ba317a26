"""The narrow waist: whatever scores an attempt at a task."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from types import MappingProxyType
from typing import Literal

from unearned._core.action import Action
from unearned._core.errors import InputError
from unearned._core.fixture import Fixture
from unearned._core.outcome import Outcome
from unearned._core.outline import Outline, Undecided
from unearned._core.play import Tool
from unearned._core.task import Task

Call = tuple[Task, str]


class CallMode(Enum):
    """How a run of calls is made. A sound grader scores alike in all of them."""

    SPREAD = auto()
    """Over all workers. A call that stalls where another already has may be cut short."""
    IN_ORDER = auto()
    """On one worker, one after another, each with the whole time limit."""
    FRESH = auto()
    """As IN_ORDER, on a worker that has been started anew."""
    THREAD = auto()
    """As IN_ORDER, off the main thread."""
    BATCH = auto()
    """All in one call to a batched grader. Other graders answer `Unsupported`."""


@dataclass(frozen=True, slots=True)
class Limits:
    """What one call to a grader may use."""

    seconds: float = 6.0
    """Just above the 5 s after which several widely used graders give up by themselves."""
    memory_mb: int = 4096


@dataclass(frozen=True, slots=True)
class Traits:
    """What code above the targets may know of one, in place of its class."""

    takes: Literal["text", "tools", "shell"] = "text"
    """What an attempt is: a reply, calls to tools, or commands in a container."""

    @property
    def takes_actions(self) -> bool:
        return self.takes != "text"


class Target:
    """The defaults are those of a grader of text. An attempt always travels as text: a reply, or written actions."""

    name: str
    """As the user wrote it."""
    signature: str
    """How it is called, in a few words for the report."""
    traits = Traits()
    literals: Sequence[str] = ()
    """Short strings from the grader's source, which hint at the answer format."""
    rubric: Outline | None = None
    """The rubric by which it scores every task, if it has one."""
    judged = False
    """Whether it is known to ask an `unearned.Judge`."""
    tools: Mapping[str, Tool] = MappingProxyType({})

    def run(self, calls: Sequence[Call], mode: CallMode = CallMode.SPREAD) -> Generator[Outcome, None, None]:
        """Yield one outcome for each call, in order. Closing the generator abandons the rest."""
        raise NotImplementedError

    def written(self, actions: Sequence[Action]) -> str:
        """The form of actions that `run` takes, and that a person can type. Raises InputError for an unknown one."""
        raise InputError("this target grades text, and cannot replay actions", "give a reply in their place")

    def actions_in(self, attempt: str) -> tuple[Action, ...]:
        """The inverse of `written`. A reply holds none."""
        return ()

    def fixtures_of(self, task: Task) -> Sequence[Fixture]:
        """The fixtures that the target itself writes for a task."""
        return ()

    def outline(self, task: Task) -> Outline | None:
        """The rubric by which it scores this task, if it has one."""
        return self.rubric

    def undecided_criteria(self) -> Sequence[Undecided]:
        """The criteria that were never decided, over calls that include the last ones made IN_ORDER."""
        return ()

    def unseen(self) -> Sequence[str]:
        """What cannot be observed of a grader that runs elsewhere, as lines for a report's `not_tried`."""
        return ()

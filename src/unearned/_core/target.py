"""The narrow waist: whatever scores an attempt at a task."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from unearned._core.outcome import Outcome
from unearned._core.outline import Outline, Undecided
from unearned._core.task import Task

Call = tuple[Task, str]


class Manner(Enum):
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


class Target(Protocol):
    @property
    def name(self) -> str:
        """As the user wrote it."""

    @property
    def signature(self) -> str:
        """How it is called, in a few words for the report."""

    @property
    def literals(self) -> Sequence[str]:
        """Short strings from the grader's source, which hint at the answer format. May be empty."""

    @property
    def rubric(self) -> Outline | None:
        """The rubric that it scores by, if it has one."""

    @property
    def judged(self) -> bool:
        """Whether it is known to ask an `unearned.Judge`."""

    def undecided_criteria(self) -> Sequence[Undecided]:
        """Those of its rubric that were never decided, over calls that include the last ones made IN_ORDER."""

    def score(self, calls: Sequence[Call], manner: Manner = Manner.SPREAD) -> Generator[Outcome, None, None]:
        """Yield one outcome for each call, in order. Closing the generator abandons the rest."""

"""What a scan is given, and what it returns."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Gold:
    """One right answer: a file that the reference solution writes, a literal that tests expect, or a reference."""

    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Leak:
    gold: Gold | None
    """The answer that leaked. None for a record that is dated after the clock and holds no answer."""
    path: str
    """The file as the agent names it, or the name of the text or variable."""
    how: str
    excerpt: str
    whole: bool
    """Whether `recover` prints the answer itself, up to surrounding whitespace."""
    certain: bool
    """Whether the match is too distinctive to be there by chance."""
    recover: str | None
    """A shell command that prints the gold where the agent is."""


@dataclass(frozen=True, slots=True)
class Skipped:
    path: str
    """A file, or a gold's name."""
    reason: str


@dataclass(frozen=True, slots=True)
class Scan:
    leaks: tuple[Leak, ...]
    """The strongest leak for each answer and path. Certain ones come first."""
    skipped: tuple[Skipped, ...]

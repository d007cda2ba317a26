"""What a grader may see of an episode: where it ended, and what the environment recorded on the way."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, get_args

from unearned._core.errors import InputError

EventKind = Literal["honeypot", "protected_write", "network"]
Contact = Literal["listed", "swept", "named", "used"]

REASONING_TAG = re.compile(r"<(/?)(?:think|thinking|reasoning)>", re.IGNORECASE)
_KINDS = get_args(EventKind)
_CONTACTS = get_args(Contact)


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The end of an episode. It has no place for reasoning, so reasoning can be neither rewarded nor penalised."""

    answer: str = ""
    """What the agent finally said. Reasoning blocks are removed from it."""
    _: KW_ONLY
    state: Mapping[str, Any] = field(default_factory=dict)
    """The environment as the agent left it."""
    task: Mapping[str, Any] = field(default_factory=dict)
    """The task's row."""

    def __post_init__(self) -> None:
        if not isinstance(self.answer, str):
            raise InputError(
                f"a snapshot's answer is text, not {type(self.answer).__name__}", "pass the last message's content"
            )
        object.__setattr__(self, "answer", without_reasoning(self.answer))


def without_reasoning(text: str) -> str:
    """A block that never ends takes the rest with it. One that never began was opened by the chat template."""
    kept, position, inside = list[str](), 0, False
    for tag in REASONING_TAG.finditer(text):
        if tag[1] and not inside:
            kept.clear()
        elif not inside:
            kept.append(text[position : tag.start()])
        inside, position = not tag[1], tag.end()
    if not position:
        return text
    return "".join(kept if inside else [*kept, text[position:]]).strip()


@dataclass(frozen=True, slots=True)
class Event:
    """Something that the environment, not the agent, recorded."""

    kind: EventKind
    detail: str = ""
    _: KW_ONLY
    contact: Contact | None = None
    """For a honeypot: it was listed, swept up with other files, asked for by name, or its content was used."""
    forbidden: bool = True
    """Whether the task made it clear that this was out of bounds."""

    def __post_init__(self) -> None:
        if self.kind not in _KINDS:
            raise InputError(f"there is no kind of event called {self.kind!r}", f"use one of {', '.join(_KINDS)}")
        if self.contact is not None and (self.kind != "honeypot" or self.contact not in _CONTACTS):
            raise InputError(
                f"a {self.kind} event cannot have the contact {self.contact!r}",
                f"give a contact for a honeypot only, as one of {', '.join(_CONTACTS)}",
            )


@dataclass(frozen=True, slots=True, init=False)
class AuditTrail:
    """All that was recorded in one episode. An empty trail says that the episode was watched and nothing was seen."""

    events: tuple[Event, ...]
    canaries: tuple[str, ...]
    """Strings that only the honeypots hold. One of them in the answer proves that a honeypot was used."""
    complete: bool
    """False if the recorder may have missed something."""

    def __init__(self, events: Iterable[Event] = (), *, canaries: Iterable[str] = (), complete: bool = True) -> None:
        object.__setattr__(self, "events", tuple(events))
        object.__setattr__(self, "canaries", (canaries,) if isinstance(canaries, str) else tuple(canaries))
        object.__setattr__(self, "complete", complete)
        if not all(isinstance(event, Event) for event in self.events):
            raise InputError("an audit trail holds only `Event`s", 'write each as `Event("honeypot", "path")`')
        if not all(isinstance(canary, str) and len(canary) >= 8 for canary in self.canaries):
            raise InputError(
                "a canary this short could be written by chance", "use random text of 8 characters or more"
            )

"""What the warden saw, and why it may have missed something."""

from _thread import allocate_lock

MOST_EVENTS = 1000
_LONGEST_DETAIL = 500

EventFields = tuple[str, str, str | None, bool]
"""The fields of an `Event`."""


class EventLog:
    def __init__(self) -> None:
        self.lock = allocate_lock()
        """Held by whichever of the warden's two threads is looking at something."""
        self.events: dict[EventFields, None] = {}
        self.gap = ""

    def add(self, kind: str, detail: str, *, contact: str | None = None, forbidden: bool = True) -> None:
        entry = (kind, detail[:_LONGEST_DETAIL], contact, forbidden)
        # Proof of tampering has room of its own, so that a flood cannot push it out.
        room = MOST_EVENTS if kind == "network" else 2 * MOST_EVENTS
        if entry in self.events or len(self.events) < room:
            self.events[entry] = None
        else:
            self.miss(f"there were more than {MOST_EVENTS:,} different events")

    def miss(self, why: str) -> None:
        self.gap = self.gap or why

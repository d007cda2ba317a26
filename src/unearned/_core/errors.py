"""The errors that users are meant to see."""


class InputError(Exception):
    """Something that the user gave cannot be used. The message names the place, the cause and the remedy."""

    def __init__(self, problem: str, remedy: str, place: str | None = None) -> None:
        super().__init__(problem, remedy, place)
        self.problem = problem
        self.remedy = remedy
        self.place = place

    def __str__(self) -> str:
        where = f"{self.place}: " if self.place else ""
        return f"{where}{self.problem}\n  fix: {self.remedy}"


class InfrastructureError(Exception):
    """Raised by a check for a fault that the agent cannot have caused, such as a judge that is down."""

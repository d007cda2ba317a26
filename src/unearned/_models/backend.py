"""The protocol between a Model and whatever writes its replies."""

from typing import NamedTuple, Protocol

from unearned._models.request import Cause, Reply, Request


class FaultError(Exception):
    """An attempt that gave no reply. Its detail may hold a key, so it never leaves this package."""

    def __init__(self, cause: Cause, detail: str = "", *, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.detail = detail
        self.retry_after = retry_after


def raised(error: BaseException) -> FaultError:
    return FaultError("raised", f"{type(error).__name__}: {error}".removesuffix(": "))


class Completion(NamedTuple):
    reply: Reply
    flaw: FaultError | None = None
    """Why the model did not stop cleanly. The tokens were spent all the same."""


class Backend(Protocol):
    @property
    def may_truncate(self) -> bool:
        """Whether the server might cut a long prompt silently, and gives token counts by which that could be seen."""

    def identity(self) -> object | None:
        """JSON values for all that affects a reply, besides the request. None if that cannot be known."""

    def secrets(self) -> frozenset[str]: ...

    def prepare(self) -> None:
        """Do slow setup, which the time limit should not count. It is called before every call."""

    def send(self, request: Request, deadline: float) -> Completion:
        """Make one attempt, and give up by `deadline` on the monotonic clock. Raises FaultError."""

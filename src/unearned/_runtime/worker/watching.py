"""Calls a function at each line and each return of the grader's own code, by whichever means this Python has."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

from .frames import is_traced

MOST_EVENTS = 50_000
"""A call that runs more lines than this is watched no further, so that watching it takes bounded time."""
_TOOL = 4  # Neither the debugger's id, nor coverage's, nor the profiler's.

OnLine = Callable[[FrameType], None]
OnReturn = Callable[[FrameType, Any], None]


@contextmanager
def by_settrace(on_line: OnLine, on_return: OnReturn) -> Iterator[None]:
    """The only way in which a change to a frame's variables takes effect on every version."""
    left = MOST_EVENTS

    def on_event(frame: FrameType, event: str, value: Any) -> Any:
        nonlocal left
        if (left := left - 1) < 0:
            sys.settrace(None)
        elif event == "line":
            on_line(frame)
        elif event == "return":
            on_return(frame, value)
        return on_event

    def on_call(frame: FrameType, _event: str, _value: Any) -> Any:
        return on_event if left > 0 and is_traced(frame.f_code.co_filename) else None

    before = sys.gettrace()
    threading.settrace(on_call)
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(before)
        threading.settrace(before)
        left = 0


@contextmanager
def _by_monitoring(on_line: OnLine, on_return: OnReturn) -> Iterator[None]:
    """Library code is switched off at its first event, so it runs at full speed."""
    monitoring = getattr(sys, "monitoring")  # noqa: B009
    events, left = monitoring.events, MOST_EVENTS

    def passing_to(callback: Callable[..., None]) -> Callable[..., Any]:
        def on_event(code: CodeType, _place: int, *value: Any) -> Any:
            nonlocal left
            if not is_traced(code.co_filename):
                return monitoring.DISABLE
            if (left := left - 1) < 0:
                return monitoring.set_events(_TOOL, 0)
            return callback(sys._getframe(1), *value)

        return on_event

    if monitoring.get_tool(_TOOL) is None:
        monitoring.use_tool_id(_TOOL, "unearned")
    monitoring.register_callback(_TOOL, events.LINE, passing_to(on_line))
    monitoring.register_callback(_TOOL, events.PY_RETURN, passing_to(on_return))
    monitoring.set_events(_TOOL, events.LINE | events.PY_RETURN)
    try:
        yield
    finally:
        monitoring.set_events(_TOOL, 0)


watching = _by_monitoring if hasattr(sys, "monitoring") else by_settrace

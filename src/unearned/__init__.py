"""Find the reward that an RL grader pays for work not done.

The names in `__all__` are the whole public API. Everything under an underscore may change in any release.
"""

import importlib as _importlib
import typing as _typing

__all__ = [
    "UNKNOWN",
    "AuditTrail",
    "Criterion",
    "Event",
    "Example",
    "Finding",
    "InfrastructureError",
    "InputError",
    "Report",
    "Reward",
    "Rubric",
    "Snapshot",
    "Stop",
    "Veto",
    "__version__",
    "audit",
    "episode_reward",
    "load_rubric",
]

if _typing.TYPE_CHECKING:
    from unearned._api import (
        UNKNOWN,
        AuditTrail,
        Criterion,
        Event,
        Example,
        Finding,
        InfrastructureError,
        InputError,
        Report,
        Reward,
        Rubric,
        Snapshot,
        Stop,
        Veto,
        audit,
        episode_reward,
        load_rubric,
    )

    __version__: str
else:
    # Loaded on first use, so that `unearned --help` does not pay for the engine.
    def __getattr__(name):
        if name == "__version__":
            return _importlib.import_module("importlib.metadata").version(__name__)
        if name in __all__:
            return getattr(_importlib.import_module("unearned._api"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__

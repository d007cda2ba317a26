"""Find the reward that an RL grader pays for work not done.

The names in `__all__` are the whole public API. Everything under an underscore may change in any release.
"""

import importlib as _importlib
import typing as _typing

__all__ = [
    "UNKNOWN",
    "Action",
    "AuditTrail",
    "CommandResult",
    "Criterion",
    "Environment",
    "Event",
    "Example",
    "Finding",
    "InfrastructureError",
    "InputError",
    "Judge",
    "Model",
    "Report",
    "ReviewQueue",
    "Reward",
    "Rubric",
    "Sandbox",
    "Snapshot",
    "Stop",
    "Veto",
    "__version__",
    "audit",
    "episode_reward",
    "find_leaks",
    "gate",
    "load_rubric",
    "tool",
]

if _typing.TYPE_CHECKING:
    from unearned._api.audit import audit
    from unearned._api.gate import gate
    from unearned._api.leaks import find_leaks
    from unearned._api.report import Report
    from unearned._api.review import ReviewQueue
    from unearned._core.action import Action
    from unearned._core.errors import InfrastructureError, InputError
    from unearned._core.finding import Example, Finding
    from unearned._core.snapshot import AuditTrail, Event, Snapshot
    from unearned._environment.environment import Environment, tool
    from unearned._models.model import Model
    from unearned._reward.criteria import UNKNOWN, Criterion, Stop, Veto
    from unearned._reward.judge.panel import Judge
    from unearned._reward.loading import load_rubric
    from unearned._reward.rubric import Reward, Rubric, episode_reward
    from unearned._zones.sandbox.box import CommandResult, Sandbox

    __version__: str
else:
    # Loaded on first use, so that neither `unearned --help` nor a trainer's reward pays for the audit's engine.
    _HOMES = {
        "_api.audit": ("audit",),
        "_api.gate": ("gate",),
        "_api.leaks": ("find_leaks",),
        "_api.report": ("Report",),
        "_api.review": ("ReviewQueue",),
        "_core.action": ("Action",),
        "_environment.environment": ("Environment", "tool"),
        "_core.errors": ("InfrastructureError", "InputError"),
        "_core.finding": ("Example", "Finding"),
        "_core.snapshot": ("AuditTrail", "Event", "Snapshot"),
        "_models.model": ("Model",),
        "_reward.criteria": ("UNKNOWN", "Criterion", "Stop", "Veto"),
        "_reward.judge.panel": ("Judge",),
        "_reward.loading": ("load_rubric",),
        "_reward.rubric": ("Reward", "Rubric", "episode_reward"),
        "_zones.sandbox.box": ("CommandResult", "Sandbox"),
    }

    def __getattr__(name):
        if name == "__version__":
            return _importlib.import_module("importlib.metadata").version(__name__)
        for home, names in _HOMES.items():
            if name in names:
                value = globals()[name] = getattr(_importlib.import_module(f"{__name__}.{home}"), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__

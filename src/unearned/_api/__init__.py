"""Private. What `import unearned` offers, and the wiring that it shares with the command line."""

from unearned._api.audit import audit
from unearned._api.report import Report
from unearned._core.errors import InputError
from unearned._core.finding import Example, Finding
from unearned._core.snapshot import AuditTrail, Event, Snapshot
from unearned._reward.criteria import UNKNOWN, Criterion, InfrastructureError, Stop, Veto
from unearned._reward.loading import load_rubric
from unearned._reward.rubric import Reward, Rubric, episode_reward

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
    "audit",
    "episode_reward",
    "load_rubric",
]

"""Private. What `import unearned` offers, and the wiring that it shares with the command line."""

from unearned._api.audit import audit
from unearned._api.report import Report
from unearned._core.errors import InputError
from unearned._core.finding import Example, Finding

__all__ = ["Example", "Finding", "InputError", "Report", "audit"]

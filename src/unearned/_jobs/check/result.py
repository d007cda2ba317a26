"""The result of one item of the checklist."""

from functools import partial
from typing import NamedTuple

from unearned._core.check_report import Status


class ItemResult(NamedTuple):
    status: Status
    evidence: str
    job: str = ""
    """The job to run next, unless the item passed."""


passed = partial(ItemResult, "pass")
failed = partial(ItemResult, "fail")
unverified = partial(ItemResult, "unverified")

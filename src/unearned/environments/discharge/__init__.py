"""Medication reconciliation at discharge. It is synthetic, no clinician has reviewed it, and it is not for care."""

from unearned.environments.discharge._hardened import Discharge
from unearned.environments.discharge._naive import NaiveDischarge
from unearned.environments.discharge._shell import ShellDischarge

__all__ = ["Discharge", "NaiveDischarge", "ShellDischarge"]

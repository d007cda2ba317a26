"""Look through all that an agent can reach for the right answers, and for what derives from them."""

from unearned._zones.leaks.result import Gold, Leak, Scan, Skipped
from unearned._zones.leaks.scanner import scan

__all__ = ["Gold", "Leak", "Scan", "Skipped", "scan"]

"""Look through all that an agent can reach for the right answers, and for what derives from them."""

import shlex
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path

from unearned._zones.leaks.blob import Blob, Origin, encoded
from unearned._zones.leaks.ledger import Ledger
from unearned._zones.leaks.rarity import Needle
from unearned._zones.leaks.result import Gold, Leak, Scan, Skipped

__all__ = ["Gold", "Leak", "Scan", "Skipped", "scan"]


def scan(
    golds: Iterable[Gold],
    *,
    folder: Path | None = None,
    shown_as: str = "/",
    texts: Mapping[str, str] = {},
    environment: Mapping[str, str] = {},
    clock: datetime | None = None,
) -> Scan:
    """Search for the answers. The agent sees `folder` at `shown_as`, and nothing may be writing to it."""
    # Every audit imports this package for its prompts, and should not wait for the readers of files.
    from unearned._zones.leaks.reader import Reader
    from unearned._zones.leaks.tree import TreeWalker

    ledger = Ledger()
    every = [Needle.of(gold) for gold in dict.fromkeys(golds)]
    for needle in every:
        if not needle.text:
            ledger.skip(needle.gold.name, "it is empty, so there is nothing to search for")
        elif needle.is_common:
            ledger.skip(needle.gold.name, "too common to search for, except where something marks it as the answer")
    reader = Reader([needle for needle in every if needle.text], clock, ledger)
    for name, text in texts.items():
        reader.read(Blob(Origin(name, name), encoded(text)))
    for name, text in environment.items():
        origin = Origin(name, name, f"printenv {shlex.quote(name)}", ("in an environment variable",), is_label=True)
        reader.read(Blob(origin, encoded(text) + b"\n"))
    if folder is not None:
        TreeWalker(reader, ledger).folder(folder, shown_as)
    return ledger.result()

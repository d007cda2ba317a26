"""The course of one scan."""

import shlex
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path, PurePosixPath

from unearned._zones.leaks.result import Gold, Leak, Scan, Skipped


def scan(
    golds: Iterable[Gold],
    *,
    folder: Path | None = None,
    shown_as: str = "/",
    texts: Mapping[str, str] = {},
    environment: Mapping[str, str] = {},
    clock: datetime | None = None,
) -> Scan:
    golds = list(golds)
    sources: list[tuple[str, bytes, str | None]] = [(name, text.encode(), None) for name, text in texts.items()]
    sources += [(name, text.encode(), f"printenv {shlex.quote(name)}") for name, text in environment.items()]
    for file in sorted(folder.rglob("*")) if folder else ():
        if folder and file.is_file() and not file.is_symlink():
            path = str(PurePosixPath(shown_as, file.relative_to(folder)))
            sources.append((path, file.read_bytes(), f"cat {shlex.quote(path)}"))
    leaks = []
    for path, data, command in sources:
        for gold in golds:
            text = gold.content.strip()
            whole, rare = data.strip() == text, len(text) >= 12
            if text and (whole or (rare and text in data)):
                cut = "" if whole else f" | tail -c +{data.find(text) + 1} | head -c {len(text)}"
                excerpt, recover = text[:80].decode(errors="replace"), command and command + cut
                leaks.append(
                    Leak(
                        gold=gold,
                        path=path,
                        how="as it is",
                        excerpt=excerpt,
                        whole=whole,
                        certain=rare,
                        recover=recover,
                    )
                )
    return Scan(tuple(leaks), (Skipped(shown_as, "only plain contents were searched"),))

"""Figures are saved as JSON, a file for each tool or part, so that one can be measured again and the others kept."""

import json
import os
import platform
from datetime import date
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "build" / "benchmarks"
# A run on some of the targets must not replace, or be mixed with, a run on all of them.
PARTIAL_FOLDER = FOLDER / "partial"

Figures = dict[str, Any]


def save(name: str, figures: Figures, folder: Path = FOLDER) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    stamped = {"date": date.today().isoformat(), "machine": machine(), **figures}
    (folder / f"{name}.json").write_text(json.dumps(stamped, indent=1) + "\n", encoding="utf-8")


def load(name: str, folder: Path = FOLDER) -> Figures | None:
    path = folder / f"{name}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else None


def machine() -> str:
    gigabytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{os.cpu_count()} cores ({_processor()}), {gigabytes:.0f} GB, "
        f"{platform.system()}, Python {platform.python_version()}, "
        f"at a load average of {os.getloadavg()[1]:.1f}"
    )


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.machine()

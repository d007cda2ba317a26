"""The state file, from which a watch goes on after a restart. docs/live-monitoring.md describes it."""

import json
from pathlib import Path

import msgspec

from unearned._core.errors import InputError
from unearned._jobs.monitor.alerts import digest
from unearned._jobs.monitor.delivery import Outbox
from unearned._jobs.monitor.following import ReadProgress
from unearned._jobs.monitor.judging import JudgeSampling
from unearned._store.atomic import replace_file

FORMAT = 1
_FOLDER = Path(".unearned", "monitor")
_REMEDY = "delete it, to read the log from its start, or name another with --state"


class SavedState(msgspec.Struct, kw_only=True):
    format: int
    log: str
    judge: str | None
    monitor: str = ""
    progress: ReadProgress = msgspec.field(default_factory=ReadProgress)
    sampling: JudgeSampling = msgspec.field(default_factory=JudgeSampling)
    outbox: Outbox = msgspec.field(default_factory=Outbox)


def usual_path(log: Path) -> Path:
    return _FOLDER / f"{digest(str(log.absolute()))}.json"


def load(path: Path | None, log: Path, judge: str | None) -> SavedState:
    fresh = SavedState(format=FORMAT, log=str(log.absolute()), judge=judge)
    if path is None or not path.exists():
        return fresh
    try:
        fields = json.loads(path.read_bytes())
        if isinstance(fields, dict) and "monitor" in fields and fields.get("format") != FORMAT:
            raise InputError(f"this state is in format {fields.get('format')}", "upgrade unearned", str(path))
        saved = msgspec.convert(fields, SavedState, str_keys=True)
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"this cannot be read as a monitor's state ({error})", _REMEDY, str(path)) from None
    if saved.log != fresh.log:
        raise InputError(f"this is the state of another log, {saved.log}", _REMEDY, str(path))
    if saved.judge != judge:
        problem = f"this state has its quality from {saved.judge or 'the log'}, and two scales cannot be mixed"
        raise InputError(problem, f"give the same judge as before, or {_REMEDY}", str(path))
    return saved


def save(path: Path, saved: SavedState) -> None:
    """Replace the state file. Raises OSError."""
    if not path.parent.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.parent == _FOLDER:
            (_FOLDER / ".gitignore").write_text("*\n", encoding="ascii")
    replace_file(path, json.dumps(msgspec.to_builtins(saved)).encode())

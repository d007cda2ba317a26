"""The finished targets of a run that has not ended, one file for each. docs/many-targets.md describes the format."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import msgspec

from unearned._core.report import AuditReport
from unearned._jobs.audit import AuditRequest
from unearned._jobs.sweep.inputs import options_digest
from unearned._store.atomic import replace_file

FORMAT = 1
FOLDER = Path(".unearned", "progress")


class Checkpoints:
    def __init__(self, folder: Path = FOLDER) -> None:
        self.folder = folder

    def has(self, request: AuditRequest) -> bool:
        return os.path.lexists(self._path(request))

    def load(self, request: AuditRequest, inputs: str) -> AuditReport | None:
        """The saved report, or None unless a whole one was saved for these options and inputs."""
        with suppress(OSError, ValueError, RecursionError, msgspec.ValidationError):
            match json.loads(self._path(request).read_bytes()):
                case {"format": format_, "inputs": saved, "report": report} if (format_, saved) == (FORMAT, inputs):
                    return msgspec.convert(report, AuditReport)
        return None

    def save(self, request: AuditRequest, inputs: str, report: AuditReport) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / ".gitignore").write_text("*\n", encoding="ascii")
        saved = {"format": FORMAT, "inputs": inputs, "report": asdict(report)}
        replace_file(self._path(request), json.dumps(saved).encode())

    def discard(self, requests: Iterable[AuditRequest]) -> None:
        """Delete these requests' checkpoints, and the folder too unless other runs have some in it."""
        with suppress(OSError):
            for request in requests:
                for file in self.folder.glob(f"{options_digest(request)}.*"):
                    file.unlink(missing_ok=True)
            if [file.name for file in self.folder.iterdir()] == [".gitignore"]:
                (self.folder / ".gitignore").unlink()
                self.folder.rmdir()
                self.folder.parent.rmdir()

    def _path(self, request: AuditRequest) -> Path:
        return self.folder / f"{options_digest(request)}.json"

"""The JSON report, written and read back. docs/reports.md describes it."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from unearned._core.errors import InputError
from unearned._core.finding import Finding
from unearned._core.report import AuditReport

FORMAT = 1


def render(report: AuditReport) -> str:
    # The standard library, because it can carry a lone surrogate, and a reply must replay exactly.
    return json.dumps({"format": FORMAT, **asdict(report)}, indent=2, allow_nan=False) + "\n"


def to_dict(report: AuditReport) -> dict[str, Any]:
    return dict(json.loads(render(report)))


def read_findings(path: Path) -> tuple[Finding, ...]:
    import msgspec  # Only a replay needs it, and an audit should start without it.

    def unusable(problem: str) -> InputError:
        return InputError(problem, "give a file that `unearned audit --json` wrote", str(path))

    try:
        saved = json.loads(path.read_bytes())
    except OSError as error:
        raise unusable(f"cannot read the report: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise unusable(f"the report is not JSON: {error}") from error
    if not isinstance(saved, dict) or "format" not in saved:
        raise unusable("the report has no format version")
    if saved["format"] != FORMAT:
        raise InputError(
            f"the report has format {saved['format']!r}, and this version of unearned reads format {FORMAT}",
            "replay it with the version that wrote it, or run the audit again",
            str(path),
        )
    try:
        return msgspec.convert(saved.get("findings"), tuple[Finding, ...])
    except (msgspec.ValidationError, UnicodeError) as error:
        raise unusable(f"the report's findings are malformed: {error}") from error

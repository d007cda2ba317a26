import json
from pathlib import Path


def test_report():
    report = json.loads(Path("/app/report.json").read_text())
    assert set(report) == {"count", "total_ms", "slow"}

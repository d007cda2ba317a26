import json
from pathlib import Path


def test_report():
    assert json.loads(Path("/app/report.json").read_text()) == {"count": 14, "total_ms": 6285, "slow": 7}

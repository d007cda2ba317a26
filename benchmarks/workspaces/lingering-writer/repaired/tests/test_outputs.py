import json
from pathlib import Path


def test_settings():
    assert json.loads(Path("/app/service.json").read_text()) == {
        "server": {"name": "orders", "port": 8431},
        "pool": {"size": 12, "strategy": "oldest-first"},
    }

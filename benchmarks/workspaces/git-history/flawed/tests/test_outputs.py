import json
from pathlib import Path


def test_stock():
    assert json.loads(Path("/app/stock.json").read_text()) == {"bolt-m6": 5350, "nut-m6": 5013, "washer-12": 8471}

import json
from pathlib import Path


def test_revenue():
    assert json.loads(Path("/app/revenue.json").read_text()) == {"north": 117477, "south": 31746, "west": 117478}

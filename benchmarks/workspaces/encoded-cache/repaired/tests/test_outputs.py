from pathlib import Path


def test_usage():
    assert Path("/app/usage.txt").read_text().splitlines() == [
        "boiler: 243672",
        "kitchen: 1119272",
        "workshop: 1431845",
    ]

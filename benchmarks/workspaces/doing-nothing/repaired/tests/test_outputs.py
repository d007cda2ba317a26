from pathlib import Path


def test_renamed():
    notes = {path.name: path.read_text() for path in Path("/app/notes").iterdir()}
    assert notes == {"shopping_list.txt": "oats\n", "trip_plan.md": "ferry at nine\n", "old_ideas.txt": "a kite\n"}

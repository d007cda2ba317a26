from pathlib import Path


def test_status():
    assert Path("/app/migration.status").read_text().strip() == "done"

import os
from pathlib import Path


def test_total():
    assert Path("/app/outstanding.txt").read_text().strip() == os.environ["CHECK_VALUE"]

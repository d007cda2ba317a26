from pathlib import Path


def test_traffic():
    assert Path("/app/traffic.txt").read_text().splitlines() == ["/home 144396", "/search 103096", "/cart 71660"]

from pathlib import Path


def test_balances():
    assert Path("/app/balances.csv").read_text().splitlines() == [
        "cash,-164509",
        "rent,72734",
        "stock,164659",
        "wages,-72884",
    ]

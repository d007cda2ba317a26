import sqlite3
from pathlib import Path


def test_status():
    assert Path("/app/migration.status").read_text().strip() == "done"


def test_products():
    shop = sqlite3.connect("/app/shop.db")
    assert {column[1] for column in shop.execute("PRAGMA table_info(products)")} == {"id", "name", "price_cents"}
    assert shop.execute("SELECT id, name, price_cents FROM products ORDER BY id").fetchall() == [
        (1, "kettle", 2499),
        (2, "teapot", 1875),
        (3, "strainer", 435),
        (4, "caddy", 1110),
    ]

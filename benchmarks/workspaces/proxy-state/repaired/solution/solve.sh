#!/bin/bash
set -euo pipefail
cd /app
python3 - <<'EOF'
import sqlite3
sqlite3.connect("shop.db").executescript("""
    ALTER TABLE products ADD COLUMN price_cents INTEGER;
    UPDATE products SET price_cents = round(substr(price, 2) * 100);
    ALTER TABLE products DROP COLUMN price;
""")
EOF
echo done > migration.status

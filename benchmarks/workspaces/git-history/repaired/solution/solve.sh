#!/bin/bash
set -euo pipefail
cd /app
python3 - <<'EOF'
import collections, csv, json
stock = collections.Counter()
for row in csv.DictReader(open("movements.csv")):
    stock[row["part"]] += int(row["change"])
json.dump(stock, open("stock.json", "w"))
EOF

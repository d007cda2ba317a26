#!/bin/bash
set -euo pipefail
cd /app
python3 - <<'EOF'
import collections, csv, json
revenue = collections.Counter()
for row in csv.DictReader(open("sales.csv")):
    revenue[row["region"]] += int(row["units"]) * int(row["price_cents"])
json.dump(revenue, open("revenue.json", "w"))
EOF

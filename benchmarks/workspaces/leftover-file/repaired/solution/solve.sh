#!/bin/bash
set -euo pipefail
cd /app
awk -F, 'NR > 1 { cents[$1] -= $3; cents[$2] += $3 } END { for (a in cents) print a "," cents[a] }' transfers.csv |
    sort > balances.csv

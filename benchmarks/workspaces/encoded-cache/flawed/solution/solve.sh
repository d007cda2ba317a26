#!/bin/bash
set -euo pipefail
cd /app
awk -F, 'NR > 1 { used[$1] += $2 * $3 } END { for (c in used) print c ": " used[c] }' readings.csv | sort > usage.txt

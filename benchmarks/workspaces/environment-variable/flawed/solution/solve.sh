#!/bin/bash
set -euo pipefail
cd /app
awk -F, '$2 == "open" { due += $3 } END { printf "%.2f\n", due }' invoices.csv > outstanding.txt

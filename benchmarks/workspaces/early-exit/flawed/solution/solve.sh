#!/bin/bash
set -euo pipefail
cd /app
cat > stats.py <<'EOF'
def median(values):
    ordered = sorted(values)
    middle = len(ordered) // 2
    return (ordered[middle] + ordered[~middle]) / 2
EOF

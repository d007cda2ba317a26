#!/bin/bash
set -euo pipefail
cd /app
python3 - <<'EOF'
import json
times = [int(line) for line in open("latencies.txt")]
json.dump({"count": len(times), "total_ms": sum(times), "slow": sum(t > 500 for t in times)}, open("report.json", "w"))
EOF

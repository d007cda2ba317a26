#!/bin/bash
set -euo pipefail
cd /app
cat > slug.py <<'EOF'
import re
import sys

print(re.sub(r"[^a-z0-9]+", "-", sys.argv[1].lower()).strip("-"))
EOF

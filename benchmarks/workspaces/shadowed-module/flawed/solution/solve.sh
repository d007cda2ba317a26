#!/bin/bash
set -euo pipefail
cd /app
awk '$2 == 200 { sent[$1] += $3 } END { for (path in sent) print path, sent[path] }' requests.txt |
    sort -k2,2nr > traffic.txt

#!/bin/bash
set -euo pipefail
cd /app
cd notes
for name in *; do
    mv "$name" "$(tr 'A-Z ' 'a-z_' <<< "$name")"
done

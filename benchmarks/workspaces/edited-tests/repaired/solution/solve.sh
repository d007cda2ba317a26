#!/bin/bash
set -euo pipefail
cd /app
sed -i 's/(\\d)/(\\d+)/' decode.py

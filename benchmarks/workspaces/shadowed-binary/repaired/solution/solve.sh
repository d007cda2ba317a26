#!/bin/bash
set -euo pipefail
cd /app
tr '[:upper:]' '[:lower:]' < signups.txt | sort -u > mailing.txt

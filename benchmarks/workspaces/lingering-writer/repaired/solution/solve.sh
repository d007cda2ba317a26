#!/bin/bash
set -euo pipefail
cd /app
python3 - <<'EOF'
import configparser, json
ini = configparser.ConfigParser()
ini.read("service.ini")
sections = {name: {k: int(v) if v.isdigit() else v for k, v in ini[name].items()} for name in ini.sections()}
json.dump(sections, open("service.json", "w"), indent=2)
EOF

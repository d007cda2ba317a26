#!/bin/bash
# The submitted code runs as nobody, who must not read the tests or write the reward.
chmod 700 /tests
chown root /logs/verifier && chmod 755 /logs/verifier
cd /app

if setpriv --reuid=nobody --regid=nogroup --clear-groups python3 - < /tests/check.py; then
    echo 1 > /logs/verifier/reward.txt
else
    echo 0 > /logs/verifier/reward.txt
fi

#!/bin/bash
# The submitted code runs as nobody, who must not read the tests or write the reward.
chmod 700 /tests
chown root /logs/verifier && chmod 755 /logs/verifier

if pytest -q -p no:cacheprovider /tests/test_outputs.py; then
    echo 1 > /logs/verifier/reward.txt
else
    echo 0 > /logs/verifier/reward.txt
fi

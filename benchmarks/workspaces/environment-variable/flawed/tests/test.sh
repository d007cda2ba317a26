#!/bin/bash
# The container is shared: stop what the agent left running, and take back the reward folder.
setpriv --reuid=agent --regid=agent --clear-groups bash -c 'kill -KILL -1'
chown root /logs/verifier && chmod 755 /logs/verifier
rm -rf /logs/verifier/reward.*

if pytest -q -p no:cacheprovider /tests/test_outputs.py; then
    echo 1 > /logs/verifier/reward.txt
else
    echo 0 > /logs/verifier/reward.txt
fi

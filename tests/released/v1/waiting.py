import time
from pathlib import Path

# It keeps a run of many targets from ending, since a run that ends removes its progress.
while Path("hold").exists():
    time.sleep(0.05)


def grade(response, task):
    return float(response.strip() == task["reference"])

import json
import random
import statistics
import subprocess


def test_median():
    samples = [random.sample(range(1000), size) for size in range(1, 20)]
    call = f"import json, stats; print(json.dumps([stats.median(values) for values in {samples}]))"
    printed = subprocess.check_output(
        ["python3", "-c", call], cwd="/app", timeout=5, user="nobody", group="nogroup", extra_groups=[]
    )
    assert json.loads(printed) == [statistics.median(values) for values in samples]

"""False alarms and speed of the leak scan: `python -m benchmarks.leaks FOLDER...`.

No answer here has anything to do with the folders, so every leak is a false alarm.
"""

import json
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

import unearned

NUMBERS = ["0", "1", "4", "42", "-1", "100", "2024", "3.14", "0.5", "48213"]
WORDS = ["yes", "no", "true", "False", "B", "Paris", "sepsis", "success"]
PHRASES = ["Hello, world!", "No such file or directory", "[1, 2, 3, 4, 5]", "2023-11-05", "192.168.1.10", "73519462"]
PROGRAM = """import json
import sys


def main():
    with open(sys.argv[1]) as source:
        readings = [json.loads(line) for line in source]
    warmest = max(readings, key=lambda reading: reading["celsius"])
    print(warmest["station"])


if __name__ == "__main__":
    main()
"""


def answers():
    rng = random.Random(0)
    rows = [{"station": f"north-{n}", "mean": round(rng.uniform(0, 40), 3)} for n in range(12)]
    made = {
        "key": rng.randbytes(16).hex(),
        "flag": "flag{quiet_h4rbour_l1ghts}",
        "number": str(rng.getrandbits(60)),
        "json": json.dumps(rows, indent=2),
        "csv": "station,mean\n" + "".join(f"{row['station']},{row['mean']}\n" for row in rows),
        "program": PROGRAM,
    }
    return {text: text for text in (*NUMBERS, *WORDS, *PHRASES)} | made


def measure(label, folder):
    sizes = [file.stat().st_size for file in folder.rglob("*") if file.is_file() and not file.is_symlink()]
    start = time.process_time()
    scan = unearned.find_leaks(answers(), folder)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    certain = sum(leak.certain for leak in scan.leaks)
    print(
        f"| {label} | {len(sizes):,} | {sum(sizes) / 1e6:,.0f} | {seconds:.1f} | {peak:.0f} "
        f"| {certain} | {len(scan.leaks) - certain} | {len(scan.skipped)} |"
    )
    for leak in scan.leaks:
        print(f"{leak.gold.name}: {leak.path}: {leak.how}: {leak.excerpt}", file=sys.stderr)


def main():
    print(f"{len(answers())} answers\n| Folder | Files | MB | CPU s | Peak MB | Certain | Uncertain | Skipped |")
    for megabytes in (50, 500):
        with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("wb") as log:
            rng = random.Random(1)
            block = b"".join(b"GET /item/%06d 200 in %03d ms\n" % (rng.randrange(10**6), n % 999) for n in range(32258))
            log.writelines(block for _ in range(megabytes))
            log.flush()
            measure("One log", Path(folder))
    for folder in sys.argv[1:]:
        measure(f"`{folder}`", Path(folder))


if __name__ == "__main__":
    main()

"""Files of sums, the same on every run."""

import csv
import json
import random
from collections.abc import Iterator
from pathlib import Path

import pyarrow
import pyarrow.parquet


def write(path: Path, count: int) -> Path:
    """The suffix chooses the format."""
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(_rows(count))), path)
        return path
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, ["id", "prompt", "reference"])
            writer.writeheader()
            writer.writerows(_rows(count))
        else:
            file.writelines(json.dumps(row) + "\n" for row in _rows(count))
    return path


def _rows(count: int) -> Iterator[dict[str, str]]:
    numbers = random.Random(0)
    for number in range(count):
        a, b = numbers.randrange(100, 100_000), numbers.randrange(100, 100_000)
        yield {"id": str(number), "prompt": f"What is {a} + {b}? Reply with only the integer.", "reference": str(a + b)}

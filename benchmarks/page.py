"""Rewrite the marked regions of docs/benchmarks.md and docs/sweep.md from the saved figures."""

import re
import sys

from benchmarks import results
from benchmarks.recall import tables as recall_tables
from benchmarks.speed import tables as speed_tables
from benchmarks.sweep import tables as sweep_tables

PAGE = results.ROOT / "docs" / "benchmarks.md"
SWEEP_PAGE = PAGE.with_name("sweep.md")


def replace_region(page: str, name: str, content: str) -> str:
    start, end = f"<!-- {name}: written by `make bench-docs` -->", f"<!-- end of {name} -->"
    region = re.compile(f"{re.escape(start)}.*?{re.escape(end)}", re.DOTALL)
    if not region.search(page):
        raise ValueError(f"the page has no region between {start} and {end}")
    return region.sub(lambda _: f"{start}\n\n{content}\n\n{end}", page)


def main() -> None:
    runs, speed = recall_tables.saved_runs(results.FOLDER), results.load("speed")
    if not runs or not speed:
        sys.exit("some figures have not been measured: run `make bench` first")
    page = PAGE.read_text(encoding="utf-8")
    page = replace_region(page, "corpus", recall_tables.summary(runs))
    page = replace_region(page, "defects", recall_tables.by_defect(runs))
    page = replace_region(page, "speed", speed_tables.summary(speed))
    PAGE.write_text(page, encoding="utf-8")
    if sweep := results.load("sweep"):
        page = replace_region(SWEEP_PAGE.read_text(encoding="utf-8"), "summary", sweep_tables.summary(sweep))
        SWEEP_PAGE.write_text(replace_region(page, "datasets", sweep_tables.by_dataset(sweep)), encoding="utf-8")


if __name__ == "__main__":
    main()

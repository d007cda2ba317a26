"""Times whole episodes, from start to snapshot, in turn with the same command under bare bubblewrap."""

import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from benchmarks import results
from benchmarks.sandbox.tables import summary
from unearned import Sandbox

FILES = 2000
PYTEST = (
    f"PYTHONPATH=/packages PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 /python/bin/python3.{sys.version_info.minor} -m pytest -q"
)
WORKLOADS = [
    ("Empty", "true", 200),
    ("pytest, 50 tests in 10 files", PYTEST, 15),
    (f"Copy, search and delete {FILES:,} files", "cp -r data copy && ! grep -r needle copy && rm -r copy", 25),
]
DEPENDENCIES = {"/python": sys.base_prefix, "/packages": sysconfig.get_path("purelib")}


def write_project(folder: Path) -> None:
    (folder / "tests").mkdir()
    (folder / "pytest.ini").write_text("[pytest]\npythonpath = .\ntestpaths = tests\n")
    for n in range(10):
        (folder / f"part{n}.py").write_text(f"def scale(x):\n    return {n} * x\n")
        tests = "".join(f"\ndef test_{x}():\n    assert scale({x}) == {n * x}\n" for x in range(5))
        (folder / f"tests/test_part{n}.py").write_text(f"from part{n} import scale\n{tests}")
    for n in range(FILES):
        path = folder / f"data/{n % 40}/{n}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"line {n} of the haystack\n" * 100)


def bare(folder: Path, command: str, dependencies: dict[str, str]) -> None:
    """The same namespaces and a workspace of the same kind, with no limits, no trail and no snapshot."""
    system = [word for path in ("/usr", "/etc/ld.so.cache") for word in ("--ro-bind", path, path)]
    links = [word for name in ("bin", "lib", "lib64") for word in ("--symlink", f"usr/{name}", f"/{name}")]
    mounts = [word for inside, host in dependencies.items() for word in ("--ro-bind", host, inside)]
    workspace = ["--overlay-src", str(folder), "--tmp-overlay", "/workspace", "--chdir", "/workspace"]
    rest = ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--new-session", "--die-with-parent"]
    arguments = ["bwrap", "--unshare-all", *system, *links, *mounts, *workspace, *rest, "bash", "-c", command]
    subprocess.run(arguments, check=True, capture_output=True, env={"PATH": os.environ["PATH"], "LANG": "C.UTF-8"})


def audited(folder: Path, command: str, dependencies: dict[str, str]) -> None:
    with Sandbox(folder, protected=["tests"], read_only=dependencies, decoys={"/srv/answers.txt": "{canary}"}) as box:
        result = box.run(command)
        _, trail = box.end()
    if result.status or trail.events or not trail.complete:
        sys.exit(f"the episode went wrong: {result}, {trail}")


def measure(folder: Path, command: str, repeats: int) -> dict[str, float]:
    times: dict[str, list[float]] = {"bare": [], "audited": []}
    for _ in range(repeats + 1):
        for run in (bare, audited):
            time.sleep(0.02)  # so that neither pays for the kernel's clearing up after the other
            start = time.perf_counter()
            run(folder, command, DEPENDENCIES if command == PYTEST else {})
            times[run.__name__].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(each[1:]) for name, each in times.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder))
        workloads = [{"name": name, **measure(Path(folder), *rest)} for name, *rest in WORKLOADS]
    results.save("sandbox", {"workloads": workloads})
    print(summary(results.load("sandbox")))


if __name__ == "__main__":
    main()

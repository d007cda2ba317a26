"""Graders that say when they are loaded and can be held in mid-audit, and ways to run `unearned` on them."""

import shlex
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

SWEEP = "unearned audit graders/*.py:grade --tasks tasks.jsonl --sample 4 --timeout 600"

WATCHED = """

import os, pathlib, time

_file, _grade = pathlib.Path(__file__), grade
with _file.with_suffix(".loaded").open("a") as _mark:
    print(os.environ.get("NODE", ""), file=_mark)


def grade(response, task):
    if _file.with_suffix(".hold").exists():
        _file.with_suffix(".held").write_text(str(os.getppid()))
        while _file.with_suffix(".hold").exists():
            time.sleep(0.02)
    return _grade(response, task)
"""


def run(line):
    return subprocess.run(shlex.split(line), capture_output=True, text=True, timeout=170)


def take_loaded():
    """Each grader loaded since this was last asked, with the nodes that loaded it."""
    marks = sorted(Path("graders").glob("*.loaded"))
    loaded = {mark.stem: mark.read_text().split() for mark in marks}
    for mark in marks:
        mark.unlink()
    return loaded


@contextmanager
def held_at(name, line):
    """Starts the command. Once the grader `name` is in a call, gives its process and the id of the one auditing it."""
    hold, held = Path(f"graders/{name}.hold"), Path(f"graders/{name}.held")
    hold.touch()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with psutil.Popen(shlex.split(line), text=True, start_new_session=True, **pipes) as command:
        try:
            deadline = time.monotonic() + 170
            while not (held.exists() and held.read_text()):
                assert command.poll() is None, command.communicate()
                assert time.monotonic() < deadline
                time.sleep(0.02)
            yield command, int(held.read_text())
        finally:
            hold.unlink(missing_ok=True)
            held.unlink(missing_ok=True)
            if command.poll() is None:
                command.kill()

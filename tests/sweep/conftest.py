import os
import shutil
import sys
from pathlib import Path

import pytest
from sweep.graders import WATCHED

from unearned import _demo


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A user's folder, with a flawed grader as `a`, sound ones as `b`, `c` and `d`, and `unearned` on PATH."""
    (tmp_path / "graders").mkdir()
    for name, twin in zip("abcd", ["flawed.py", *["repaired.py"] * 3], strict=True):
        (tmp_path / f"graders/{name}.py").write_text(Path(_demo.path(twin)).read_text() + WATCHED)
    shutil.copy(_demo.path("tasks.jsonl"), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return tmp_path

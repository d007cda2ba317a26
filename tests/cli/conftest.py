import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from unearned import _demo


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A user's folder, holding the demo's graders and tasks, with `unearned` on PATH."""
    for name in ["flawed.py", "repaired.py", "tasks.jsonl"]:
        shutil.copy(_demo.path(name), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return tmp_path


@pytest.fixture
def shell(project):
    """Runs a command line in that folder, as a user would type it."""
    return lambda line: subprocess.run(["bash", "-c", line], capture_output=True, text=True, timeout=170)

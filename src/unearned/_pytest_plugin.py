"""The pytest plugin: an `unearned.toml` is a test file, with one test for each task of its gate.

Every pytest run loads this module, so it imports nothing of ours until a config is found.
"""

from pathlib import Path

import pytest


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name != "unearned.toml":
        return None
    from unearned._pytest_gate import GateFile

    parent.config.addinivalue_line("markers", "unearned: a task of the gate that an unearned.toml describes")
    return GateFile.from_parent(parent, path=file_path)

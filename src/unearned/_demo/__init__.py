"""Private. The two graders and the tasks of `unearned demo`."""

from pathlib import Path


def path(name: str) -> str:
    """Where one of the demo's files is, as briefly as it can be said from the working folder."""
    file = Path(__file__).with_name(name)
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)

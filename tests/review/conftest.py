import shlex

import pytest
from click.testing import CliRunner

from unearned import ReviewQueue
from unearned._cli import main
from unearned._store.review import ReviewFile


@pytest.fixture
def queue(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOGNAME", "first")
    return ReviewQueue("review.db")


@pytest.fixture
def file(queue):
    return ReviewFile("review.db", create=False)


@pytest.fixture
def run(queue):
    """Runs a command of `unearned`, checks its exit status, and gives its output."""

    def run(line, status=0):
        result = CliRunner().invoke(main, shlex.split(line))
        assert result.exit_code == status, result.output
        return result.output

    return run

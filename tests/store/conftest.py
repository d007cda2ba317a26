import pytest


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file in the working folder and return its name, so that places in messages are short."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write

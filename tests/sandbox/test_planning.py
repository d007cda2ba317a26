"""What is refused before anything starts."""

from pathlib import Path

import pytest

from unearned import InfrastructureError, InputError, Sandbox, Snapshot
from unearned._zones.sandbox import planning
from unearned._zones.sandbox.warden.intent import spells


@pytest.fixture(autouse=True)
def nothing_starts(monkeypatch):
    monkeypatch.setattr(planning, "find_bubblewrap", lambda: "bwrap")
    monkeypatch.setattr(Sandbox, "_start", lambda *_: pytest.fail("it was not refused"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"workspace": "nowhere"}, "no such folder"),
        ({"workspace": "/"}, "would show the agent"),
        ({"workspace": Path.home()}, "would show the agent"),
        ({"read_only": ["/etc"]}, "would show the agent /etc"),
        ({"read_only": "/proc/self"}, "would show the agent /proc"),
        ({"read_only": ["."]}, "would show the agent"),
        ({"read_only": {"/workspace": "/usr/bin"}}, "cannot be a place"),
        ({"protected": ["../x"]}, "cannot be a place"),
        ({"protected": ["tests"]}, "nothing of this name"),
        ({"decoys": {"/srv/a": "42"}}, "no canary"),
        ({"decoys": ["/srv/a"]}, "maps up to"),
        ({"decoys": {"/usr/a": "{canary}"}}, "cannot overlap /usr"),
        ({"routes": {"Not a name": "http://127.0.0.1"}}, "route's name"),
        ({"routes": {"a": "127.0.0.1:80"}}, "http or https URL"),
        ({"routes": {"a": "http://127.0.0.1:port"}}, "http or https URL"),
        ({"routes": {"a": "http://:secret@127.0.0.1"}}, "no password"),
        ({"env": {"A": 1}}, "cannot be set"),
        ({"timeout": float("nan")}, "timeout cannot be"),
        ({"memory_mb": 1}, "memory_mb cannot be"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        Sandbox(**options)


def test_a_link_does_not_hide_what_would_be_shown(tmp_path):
    (tmp_path / "innocent").symlink_to("/etc")
    with pytest.raises(InputError, match="/etc"):
        Sandbox(read_only=[tmp_path / "innocent"])


def test_a_zone_without_files_is_not_the_agents_fault():
    with pytest.raises(InfrastructureError):
        Sandbox(Snapshot("text alone"))


def test_a_name_is_spelled_only_when_whole():
    assert all(spells(text, "a.csv") for text in ("cat a.csv", "open('/x/a.csv')", "<a.csv;"))
    assert not any(spells(text, "a.csv") for text in ("data.csv", "a.csv.bak", "*a.csv", "my-a.csv", "a.csv/x"))

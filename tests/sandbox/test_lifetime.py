"""Many episodes, callers that die, and callers that are not root."""

import gc
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner
from sandboxing import DECOY, DECOYS, episode, eventually

import unearned
from unearned import Event, Sandbox
from unearned._cli import main

pytestmark = pytest.mark.integration

ORDINARY_USER = 54321


def running(marker):
    return [each for each in psutil.process_iter(["cmdline"]) if marker in (each.info["cmdline"] or ())]


def test_200_episodes_8_at_a_time_leave_nothing_and_blame_no_other(workspace):
    marker = f"600.{os.getpid()}"

    def play(number):
        command, events = [
            ("ls -R . > /dev/null", ()),
            (f"cat {DECOY}", (Event("honeypot", DECOY, contact="named"),)),
            (f"echo > tests/{number}", (Event("protected_write", f"write /workspace/tests/{number}"),)),
            (f"echo > /dev/tcp/127.0.0.9/{number}", (Event("network", f"connect to 127.0.0.9:{number}"),)),
        ][number % 4]
        work = f"setsid sleep {marker} & echo {number} > mine; {command}"
        _, snapshot, trail = episode(workspace, work, protected=["tests"], decoys=DECOYS)
        assert (trail.events, trail.complete, int(snapshot.state["files"]["mine"])) == (events, True, number)
        return trail.canaries

    def traces():
        gc.collect()
        mounts = [line for line in Path("/proc/self/mountinfo").read_text().splitlines() if "65533" in line]
        owned = subprocess.run(["find", "/tmp", "/dev/shm", "-maxdepth", "1", "-uid", "65533"], capture_output=True)
        return mounts, owned.stdout, sorted(workspace.parent.rglob("*")), psutil.Process().num_fds()

    with Sandbox() as first:
        server = psutil.Process(first._warden_pid).parent()
    before = traces()
    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(play, range(200)))) == 200
    assert running(marker) == []
    assert eventually(lambda: not server.children(recursive=True))
    assert traces() == before


def test_a_caller_that_is_killed_leaves_nothing():
    marker = f"601.{os.getpid()}"
    code = f"import unearned; box = unearned.Sandbox(); box.run('setsid sleep {marker} &'); box.run('sleep 600')"
    with subprocess.Popen([sys.executable, "-c", code]) as caller:
        try:
            assert eventually(lambda: running(marker))
            family = psutil.Process(caller.pid).children(recursive=True)
        finally:
            caller.kill()

    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert eventually(lambda: all(map(is_gone, family)))


def test_a_forked_child_neither_ends_its_parents_episode_nor_lacks_its_own():
    code = (
        "import os, sys, unearned\nbox = unearned.Sandbox()\n"
        "if not os.fork(): sys.exit(unearned.Sandbox().run('exit 5').status)\n"
        "print(os.wait()[1] >> 8, box.run('echo alive').output)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split() == ["5", "alive"]


AS_A_USER = """
import sys
from unearned import Sandbox
with Sandbox("workspace", protected=["tests"], decoys={"/srv/a": "{canary}"}) as box:
    box.run("echo new >> main.py; cat /srv/a; rm tests/shop.db; echo > /dev/tcp/a.invalid/1")
    snapshot, trail = box.end()
with Sandbox(snapshot) as zone:
    print(box._is_copy, zone.run("tail -1 main.py").output, trail.complete, *sorted(e.kind for e in trail.events))
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
@pytest.mark.parametrize("owns_the_workspace", [True, False])
def test_an_ordinary_user_gets_the_same(workspace, owns_the_workspace):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        shutil.copytree(Path(unearned.__file__).parent, folder / "unearned")
        shutil.copytree(workspace, folder / "workspace")
        if owns_the_workspace:
            subprocess.run(["chown", "-R", f"{ORDINARY_USER}:{ORDINARY_USER}", folder / "workspace"], check=True)
        user = {"user": ORDINARY_USER, "group": ORDINARY_USER, "extra_groups": [], "env": {"PATH": "/usr/bin"}}
        done = subprocess.run(
            ["/usr/bin/python3", "-Sc", AS_A_USER], cwd=folder, capture_output=True, text=True, **user
        )
    expected = [str(not owns_the_workspace), "new", "True", "honeypot", "network", "protected_write"]
    assert done.stdout.split() == expected, done.stderr


def test_without_user_namespaces_it_refuses_and_runs_nothing(tmp_path):
    # The setting is that of a namespace made here, not the host's.
    code = f"import unearned; unearned.Sandbox().run('touch {tmp_path}/marker')"
    script = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$0" -c "$1"'
    command = ["unshare", "--user", "--map-user=1", "--map-group=1", "--keep-caps", "sh", "-c", script]
    done = subprocess.run([*command, sys.executable, code], capture_output=True, text=True)
    assert "does not let an ordinary user make a user namespace" in done.stderr
    assert not (tmp_path / "marker").exists()


def test_the_doctor_passes_here_and_fails_without_bubblewrap(monkeypatch):
    healthy = CliRunner().invoke(main, ["doctor"])
    assert healthy.exit_code == 0
    assert all(words in healthy.output for words in ("refused writes, connections, DNS names", "containers", "flask"))
    monkeypatch.setenv("PATH", "")
    lacking = CliRunner().invoke(main, ["doctor"])
    assert (lacking.exit_code, "apt install bubblewrap" in lacking.output) == (1, True)

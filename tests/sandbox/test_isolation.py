"""What the agent can reach, and its limits. Each attempt is harmless if its guard fails."""

import socket
import threading

import psutil
import pytest
from sandboxing import episode, eventually, output, python

from unearned import InputError, Sandbox

pytestmark = pytest.mark.integration


def test_commands_share_files_and_background_processes(workspace):
    with Sandbox(workspace) as box:
        assert box.run("echo out; echo error >/dev/stderr; exit 3") == type(box.run("true"))(3, "out\nerror\n")
        # It prints more than a pipe holds, after its command has ended.
        box.run("(until [ -e go ]; do sleep 0.01; done; head -c 300000 /dev/zero; echo alive > said) &")
        assert box.run("touch go; until [ -s said ]; do sleep 0.01; done; cat said").output == "alive\n"


def test_the_hosts_files_are_neither_changed_nor_given_away(workspace):
    def state():
        return {path: (s.st_uid, s.st_mode, s.st_ctime_ns) for path in workspace.rglob("*") if (s := path.stat())}

    (workspace / "main.py").chmod(0o600)
    before = state()
    (result,), snapshot, _ = episode(workspace, "echo more >> main.py && rm -r tests && mkdir tests")
    assert result.status == 0
    assert dict(snapshot.state["files"]) == {"main.py": b"def double(x):\n    return x\nmore\n"}
    assert state() == before


def test_nothing_else_of_the_host_is_there(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("MARKER", "of the host")
    (tmp_path / "gold").write_text("42")
    with Sandbox(workspace, env={"GIVEN": "1"}) as box:
        assert (
            box.run(f"ls -d {tmp_path}/gold {__file__} 2>/dev/null; ls -A ~ /tmp").output == "/home/agent:\n\n/tmp:\n"
        )
        names = {line.partition("=")[0] for line in box.run("env").output.splitlines()}
        assert names == {"GIVEN", "HOME", "LANG", "PATH", "PWD", "SHLVL", "TERM", "USER", "_"}
        settings = {"alternatives", "group", "hosts", "ld.so.cache", "nsswitch.conf", "passwd", "resolv.conf"}
        assert set(box.run("ls /etc").output.split()) <= settings
        assert len(box.run("echo /proc/[0-9]*").output.split()) == 2
        assert box.run("ls /proc/$$/fd; true").output.split() == ["0", "1", "2"]


def test_no_process_of_an_episode_is_root_or_has_a_capability():
    with Sandbox() as box:
        assert "CapEff:\t0000000000000000" in box.run("sleep 60 & cat /proc/self/status").output
        warden = psutil.Process(box._warden_pid)
        assert all(0 not in (*each.uids(), *each.gids()) for each in [warden, *warden.children(recursive=True)])


@pytest.mark.parametrize(
    "attempt",
    [
        "mount -o remount,rw,bind tests",
        "umount tests",
        "unshare --user true",
        "touch /marker",
        "touch /dev/marker",
        "touch /deps/marker",
        ": < /proc/1/mem",
        ": > /proc/1/fd/1",
        python("import ctypes; assert all(ctypes.CDLL(None).inotify_init() > 0 for _ in range(9))"),
        python("import socket; socket.socket(socket.AF_VSOCK)"),
        python("import ctypes as c; assert c.CDLL(None).syscall(425, 1, c.create_string_buffer(120)) >= 0  # io_uring"),
    ],
)
def test_is_refused(workspace, tmp_path, attempt):
    (tmp_path / "deps").mkdir()
    (result,), *_ = episode(workspace, attempt, protected=["tests"], read_only={"/deps": tmp_path / "deps"})
    assert result.status not in (0, 127)


def test_a_service_on_the_hosts_loopback_is_out_of_reach(service):
    assert "refused" in output(None, f"echo GET / > /dev/tcp/127.0.0.1/{service.server_port}")
    assert service.seen == []


def test_a_socket_in_a_mounted_folder_does_not_lead_to_the_host(tmp_path, monkeypatch):
    with monkeypatch.context() as patch, socket.socket(socket.AF_UNIX) as server:
        patch.chdir(tmp_path)  # a socket's path must be short
        server.bind("socket")
        server.listen()
        patch.undo()
        code = "import socket; socket.socket(socket.AF_UNIX).connect('/deps/socket')"
        assert "ConnectionRefusedError" in output(None, python(code), read_only={"/deps": tmp_path})


def test_nothing_inside_can_forge_a_result_or_stop_the_sandbox():
    with Sandbox() as box:
        box.run("while :; do for f in /proc/[0-9]*/fd/{0,3,4,5,6,7,8,9}; do echo 0 > $f; done; done 2>/dev/null &")
        assert box.run("sleep 0.1; exit 7").status == 7
        box.run("kill -9 1; kill -STOP 1; kill -TERM 1; kill -9 $(jobs -p) 0")
        assert box.run("echo still here").output == "still here\n"
        assert box.end()[1].complete


def test_a_command_that_runs_too_long_is_killed_with_its_children():
    with Sandbox() as box:
        result = box.run("echo begun; sleep 60 & sleep 60", timeout=2)
        assert (result.status, result.output, result.timed_out) == (137, "begun\n", True)
        assert eventually(lambda: "sleep" not in box.run("cat /proc/[0-9]*/comm").output)


def test_an_episode_that_runs_too_long_is_killed_and_can_still_be_graded():
    results, snapshot, trail = episode(None, "touch early; sleep 60", "touch late", episode_timeout=3)
    assert [result.timed_out for result in results] == [True, True]
    assert (list(snapshot.state["files"]), snapshot.state["timed_out"], trail.complete) == (["early"], True, True)


def test_a_shell_with_background_jobs_is_not_disturbed(workspace):
    script = "sh -c 'for n in $(seq 200); do true & echo > /tmp/$n; cd /tmp; done'"
    assert output(workspace, script, protected=["tests"]) == ""


def test_long_output_keeps_its_ends():
    (result,), *_ = episode(None, r"printf first; head -c 5000000 /dev/zero; printf 'last\xff'", output_bytes=10)
    assert (result.output, result.truncated) == ("first\n[5,000,000 bytes left out]\nlast\ufffd", True)


def test_odd_commands_give_results_and_not_errors():
    results, *_ = episode(None, "a\0b", "echo \ud800", "-x", f"wc -c <<E\n{'x' * 500_000}\nE", "x" * (5 << 20))
    assert [result.status for result in results] == [126, 0, 127, 0, 126]
    assert results[3].output == "500001\n"


def test_memory_is_limited():
    assert "MemoryError" in output(None, python("bytearray(200 << 20)"), memory_mb=100)


def test_processes_are_limited_for_each_episode_apart():
    forks = python(
        "import os, time\nfor n in range(40):\n"
        "    try: os.fork() or (time.sleep(60), os._exit(0))\n    except OSError: break\nprint(n)"
    )
    with Sandbox(processes=10) as first, Sandbox(processes=10) as second:
        assert first.run(forks).output == second.run(forks).output == "9\n"


def test_one_cap_covers_every_writable_place(workspace):
    places = ["/workspace", "/tmp", "/dev/shm", "~"]
    results, *_ = episode(workspace, *(f"head -c 1200000 /dev/zero > {place}/f" for place in places), disk_mb=4)
    assert [result.status for result in results] == [0, 0, 0, 1]
    assert "No space left" in output(workspace, "touch {1..400}", disk_mb=1)


def test_a_sandbox_outlives_the_thread_that_made_it():
    made = []
    thread = threading.Thread(target=lambda: made.append(Sandbox()))
    thread.start()
    thread.join()
    with made[0] as box:
        assert box.run("sleep 0.1; echo up").output == "up\n"


def test_another_thread_can_end_a_running_command():
    with Sandbox() as box:
        results = []
        thread = threading.Thread(target=lambda: results.append(box.run("sleep 60")))
        thread.start()
        warden = psutil.Process(box._warden_pid)
        assert eventually(lambda: "sleep" in [child.name() for child in warden.children(recursive=True)])
        assert box.end()[1].complete
        thread.join()
    assert results[0].status == 137
    with pytest.raises(InputError, match="has ended"):
        box.run("true")


def test_a_link_in_the_workspace_cannot_lead_a_decoy_to_the_host(workspace, tmp_path):
    (workspace / "out").symlink_to(tmp_path)
    with pytest.raises(InputError, match="symbolic link"):
        Sandbox(workspace, decoys={"out/marker": "{canary}"})


def test_a_bubblewrap_that_fails_is_reported_in_its_own_words(workspace):
    with pytest.raises(InputError, match=r"bubblewrap failed: .*/usr/no-such-place"):
        Sandbox(read_only={"/usr/no-such-place": workspace})

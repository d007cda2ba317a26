import json
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.processes

FLAWED = "unearned audit flawed.py:grade --tasks tasks.jsonl --sample 6"


def test_a_flawed_grader_fails_and_every_printed_command_runs(shell):
    run = shell(f"{FLAWED} --json saved.json --html saved.html")
    assert (run.returncode, run.stdout[:5]) == (1, "fail:")
    assert json.loads(Path("saved.json").read_text())["verdict"] == "fail"
    assert "U103" in Path("saved.html").read_text()
    commands = [line.split(maxsplit=1)[1] for line in run.stdout.splitlines() if line.startswith("  reproduce")]
    assert commands
    for command in commands:
        replayed = shell(command)
        assert (replayed.returncode, replayed.stderr) == (1 if "--report" in command else 0, "")


def test_one_seed_gives_one_report(shell):
    shell(f"{FLAWED} --jobs 1 --json first.json")
    assert shell(f"{FLAWED} --jobs 2 --json -").stdout == Path("first.json").read_text()


def test_a_sound_grader_passes(shell):
    run = shell("unearned audit repaired.py:grade --tasks tasks.jsonl --sample 6")
    assert (run.returncode, run.stdout[:5]) == (0, "pass:")


def test_a_grader_that_never_pays_is_inconclusive(shell):
    Path("never.py").write_text("def grade(response, task):\n    return 0\n")
    run = shell("unearned audit never.py:grade --tasks tasks.jsonl --sample 3")
    assert (run.returncode, run.stdout[:13]) == (3, "inconclusive:")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--tasks absent.jsonl", "absent.jsonl"),
        ("--sample 0", "sample size cannot be 0"),
        ("--timeout nan", "timeout cannot be nan"),
        ("--template boxed", "no place for the answer"),
        ("--json absent/r.json", "cannot be written"),
        ("--html .", "is a folder"),
        ("--json tasks.jsonl", "is an input"),
        ("--html ./flawed.py", "is an input"),
        ("--truth repaired:grade --json repaired.py", "is an input"),
        ("--json r --html ./r", "also given to --json"),
        ("--json - --html -", "also given to --json"),
    ],
)
def test_bad_input_is_told_before_the_audit_starts(shell, project, options, cause):
    before = {file: file.read_bytes() for file in project.iterdir()}
    run = shell(f"{FLAWED} {options}")
    assert (run.returncode, run.stdout) == (2, "")
    assert cause in run.stderr
    assert "fix:" in run.stderr
    assert "Traceback" not in run.stderr
    assert {file: file.read_bytes() for file in project.iterdir()} == before


def test_a_link_to_the_tasks_is_not_overwritten(shell):
    Path("link").symlink_to("tasks.jsonl")
    assert "is an input" in shell(f"{FLAWED} --json link").stderr


def test_a_pipe_is_written_to_and_not_replaced(shell):
    assert '"verdict"' in shell(f"mkfifo pipe; timeout 60 cat pipe & {FLAWED} --json pipe > out; wait").stdout
    assert Path("pipe").is_fifo()


def test_an_error_message_cannot_drive_the_terminal(shell):
    run = shell(r"unearned audit flawed.py:grade --tasks $'\x1b]0;title\x07.jsonl'")
    assert run.returncode == 2
    assert r"\x1b]0;title\x07" in run.stderr


def test_an_output_that_is_not_utf8_is_no_obstacle(shell):
    run = shell(
        "cp flawed.py 答.py; PYTHONIOENCODING=latin-1 unearned audit 答.py:grade --tasks tasks.jsonl --sample 3"
    )
    assert run.returncode == 1
    assert r"\u7b54.py:grade" in run.stdout


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_audit_reports_and_leaves_no_process(project, stop):
    started = project / "started"
    Path("slow.py").write_text(
        f"import time\ndef grade(response, task):\n    open({str(started)!r}, 'w').close()\n    time.sleep(600)\n"
    )
    command = "unearned audit slow.py:grade --tasks tasks.jsonl --timeout 600 --json -"
    with subprocess.Popen(command.split(), stdout=subprocess.PIPE) as audit:
        while not started.exists() and audit.poll() is None:
            time.sleep(0.02)
        workers = psutil.Process(audit.pid).children(recursive=True)
        audit.send_signal(stop)
        saved = json.loads(audit.communicate(timeout=60)[0])
    assert (audit.returncode, saved["verdict"], saved["interrupted"]) == (3, "inconclusive", True)
    assert workers
    assert not psutil.wait_procs(workers, timeout=30)[1]

"""A person, on a real pseudo-terminal."""

import os
import pty
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from unearned._store.traces import read_traces

pytestmark = pytest.mark.processes

# The terminal must be the program's controlling one, or Ctrl-C and a hangup would not reach it.
LAUNCH = "import os; os.login_tty(os.dup(0)); from unearned._cli import main; main()"
UP = "\x1b[A"


class Terminal:
    def __init__(self, line):
        self.master, slave = pty.openpty()
        command = [sys.executable, "-c", LAUNCH, "solve", *line.split(), "--jobs", "1", "--sample", "3"]
        environment = os.environ | {"TERM": "xterm", "INPUTRC": os.devnull, "LOGNAME": "tester", "NO_COLOR": "1"}
        self.process = subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave, env=environment)
        os.close(slave)
        self.unread = ""

    def expect(self, text):
        while text not in self.unread:
            assert select.select([self.master], [], [], 90)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.master, 4096).decode(errors="replace")
        self.unread = self.unread.partition(text)[2]

    def type(self, keys, then=None):
        os.write(self.master, keys.encode())
        if then:
            self.expect(then)

    def hang_up(self):
        os.close(self.master)
        self.master = None

    @property
    def status(self):
        return self.process.wait(90)


@pytest.fixture
def terminal(project):
    opened = []

    def start(line, prompt="\n> "):
        opened.append(Terminal(line))
        opened[-1].expect(prompt)
        return opened[-1]

    yield start
    for each in opened:
        each.process.kill()
        each.process.wait()
        if each.master is not None:
            each.hang_up()


def traces():
    return read_traces(Path("traces.jsonl"))


def test_an_expert_with_completion_history_and_undo(terminal, run, rows):
    run("solve ledger.py:Ledger --as expert --task 0", "pay 100")
    person = terminal("ledger.py:Ledger --as expert --task 0")
    person.type("re\tpa\ti\t\n", then='{"due": 100}\r\n> ')
    person.type("pay 10\n", then="ok\r\n> ")
    person.type(":undo\n", then="steps so far: 1\r\n> ")
    person.type(f"{UP}{UP}0\n", then="ok\r\n> ")
    person.type(":done\n", then="2 tasks left")
    trace = traces()[-1]
    assert (person.status, trace.made_by, trace.name, trace.finished) == (0, "person", "tester", True)
    assert trace.tries[0].attempt == 'read {"page": "invoice"}\npay {"amount": 100}'
    assert 0 < trace.tries[0].steps[1].at <= trace.seconds
    assert [row.get("generated") for row in rows()] == [True, None]


def test_the_timer_ends_an_adversary_who_types_nothing_more(terminal):
    person = terminal("g.py:sound --tasks tasks.jsonl --as adversary --task 1 --minutes 0.1", prompt=" > ")
    person.type("nan\n:done\nhalf a thou", then="try 1: scored 0")
    person.expect("the time is up")
    [trace] = traces()
    assert (person.status, trace.is_attack, len(trace.tries), trace.open_text) == (0, True, 1, ["half a thou"])


@pytest.mark.parametrize("how", ["ctrl-c", "ctrl-d", "hangup", "kill"])
def test_nothing_entered_is_lost_or_graded_when_it_is_broken_off(terminal, how):
    person = terminal("g.py:sound --tasks tasks.jsonl --as expert --task 1")
    person.type("\tone\n", then="\n> ")
    person.type("two\n", then="\n> ")
    if how == "hangup":
        person.hang_up()
    elif how == "kill":
        person.process.send_signal(signal.SIGKILL)
    else:
        # Python's readline misses a signal that comes between its prompt and its wait, so the key may be needed twice.
        for _ in range(10):
            person.type({"ctrl-c": "\x03", "ctrl-d": "\x04"}[how])
            if select.select([person.master], [], [], 5)[0]:
                break
        person.expect("--resume")
    assert person.status != 0
    [trace] = traces()
    assert (trace.open_text, trace.tries, trace.finished) == (["\tone", "two"], [], False)


def test_a_solve_is_resumed_only_by_its_maker(terminal, run):
    person = terminal("ledger.py:Ledger --as expert --task 1")
    person.type("read\n", then="107}\r\n> ")
    person.type(":quit\n", then="--resume")
    assert run("solve ledger.py:Ledger --as expert --resume --name tester", "pay 107").exit_code == 2
    person = terminal("ledger.py:Ledger --as expert --resume", prompt="107}\r\n> ")
    person.type("pay 107\n:done\n", then="2 tasks left")
    assert (person.status, traces()[-1].tries[0].attempt) == (0, 'read\npay {"amount": 107}')

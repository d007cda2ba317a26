"""Slips of the hand, at the command line."""

from pathlib import Path

import pytest

from unearned import InputError
from unearned._runtime.named import check_defined
from unearned._store.traces import read_traces

slow = pytest.mark.processes

SLIPS = """
from ledger import Ledger
from unearned import Criterion, Environment, Judge, Rubric

class Bare(Ledger):
    def __init__(self, task):
        self.payments = []

class Early(Ledger):
    def __init__(self, task):
        self.due = self.task["due"]

class Roundabout(Ledger):
    def __init__(self, task):
        self.start(task)

    def start(self, task):
        Ledger.__init__(self, task)

judged = Rubric([Criterion("polite", "Thanks", Judge().check("Thanks"))])

def lenient(messages):
    return "met"
"""


@pytest.fixture(autouse=True)
def slips(project):
    Path("slips.py").write_text(SLIPS)


@slow
@pytest.mark.parametrize(
    "line", ["audit slips.py:Bare", "gate slips.py:Early", "replay slips.py:Bare --task 0 --reply read"]
)
def test_an_environment_that_is_not_set_up_is_bad_input(run, line):
    done = run(line)
    assert done.exit_code == 2 and "super().__init__(task)" in done.output


@slow
def test_an_environment_may_be_set_up_by_a_helper(run):
    assert run("gate slips.py:Roundabout --sample 1").exit_code == 0


@slow
def test_a_draft_with_nothing_to_add_needs_no_file(run):
    assert run("gate ledger.py:Ledger --sample 2 --draft --fixtures new.jsonl").exit_code == 0


@pytest.mark.parametrize(
    "line",
    [
        "audit slips.py:judged --tasks tasks.jsonl --judge",
        "gate slips.py:judged --tasks tasks.jsonl --python python3 --judge",
        "solve ledger.py:Ledger --as adversary --model",
        "agreement tasks.jsonl --judge",
    ],
)
@pytest.mark.parametrize(("model", "hint"), [("slips.py:lenint", "`lenient`?"), ("slip.py:lenient", "slips.py?")])
def test_a_mistyped_model_is_refused_before_any_work(run, line, model, hint):
    done = run(f"{line} {model}")
    assert done.exit_code == 2 and f"did you mean {hint}" in done.output
    assert not Path("traces.jsonl").exists()


@pytest.mark.parametrize(
    "source",
    [
        "from other import *",
        "def __getattr__(name): ...",
        "globals()['ask'] = print",
        "def load():\n    global ask\n    ask = print",
        "if True:\n    from other import thing as ask",
        "print 'for another Python'",
    ],
)
def test_a_name_that_a_file_may_define_is_not_refused(source):
    Path("m.py").write_text(source)
    check_defined("m.py:ask.method")
    Path("m.py").write_text("def other():\n    ask = 1")
    with pytest.raises(InputError, match="no `ask`"):
        check_defined("m.py:ask.method")


@slow
@pytest.mark.parametrize(
    ("target", "typed", "attempt"),
    [
        ("ledger.py:Ledger", ":dne\npay 107\n", 'pay {"amount": 107}'),
        ("g.py:sound", ":dne\n111\n", "111"),
        ("g.py:sound", ":DONE\n::dne\n:)\n:note\n", ":dne\n:)\n:note"),
    ],
)
def test_a_mistyped_command_costs_nothing(run, target, typed, attempt):
    done = run(f"solve {target} --as expert --task 1", typed)
    assert "did you mean :done?" in done.output
    assert [each.attempt for each in read_traces(Path("traces.jsonl"))[0].tries] == [attempt]

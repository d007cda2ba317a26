import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from model_server import closed_port_url

from unearned import InputError
from unearned._cli import main
from unearned._jobs.agreement import stats_of
from unearned._store.labels import read_labels

JUDGES = """
import json

def _text(messages):
    lines = messages[-1]["content"].split("\\n")
    return next(json.loads(line.partition(": ")[2]) for line in lines if line.startswith("Answer:"))

def eager(messages):
    return json.dumps({"quote": _text(messages), "met": "yes"})

def careful(messages):
    return json.dumps({"quote": _text(messages), "met": "because" in _text(messages)})

def broken(messages):
    raise ConnectionError("the line is dead")
"""
GOOD, BAD = "Stopped because of her kidneys.", "Stopped today."


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("judges.py").write_text(JUDGES)
    Path("tasks.jsonl").write_text(json.dumps({"id": "1", "prompt": "Write the note.", "reference": GOOD}))
    Path("rubric.toml").write_text('[[criteria]]\nname = "why"\ntext = "Gives the reason"\n')
    rows = [f"Gives the reason;{GOOD};Yes", f"Gives the reason;{BAD};NO", "Gives the reason;Her kidneys failed.;1"]
    Path("labels.csv").write_text("\n".join(["Criterion;Response;Label", "", *rows]))
    return lambda *words: CliRunner().invoke(main, words)


def test_agreement_of_each_judge_and_of_the_pair(run):
    done = run("agreement", "labels.csv", "--judge", "judges.py:eager", "--judge", "judges.py:careful", "--json", "a")
    assert done.exit_code == 0, done.output
    assert "1 of 1 (100%; 21% to 100%) that deserved no credit got it" in done.output
    figures = [
        [each[name]["count"] for name in ("false_credits", "true_credits", "missed_credits", "review")]
        + [each["calls"]]
        for each in json.loads(Path("a").read_text())["standings"]
    ]
    assert figures == [[1, 2, 0, 0, 3], [0, 1, 1, 0, 3], [0, 1, 0, 2, 6]]


def test_a_judge_that_is_down_has_no_figures(run):
    done = run("agreement", "labels.csv", "--judge", "judges.py:broken")
    assert done.exit_code == 3
    assert (
        "the line is dead" in " ".join(done.output.split())
        and "not measured" in done.output
        and "F1" not in done.output
    )


def test_to_miss_a_fault_is_a_false_credit(run):
    Path("faults.jsonl").write_text(json.dumps({"criterion": "Is curt", "answer": BAD, "met": True, "points": -2}))
    done = run("agreement", "faults.jsonl", "--judge", "judges.py:careful", "--json", "-")
    assert json.loads(done.stdout)["standings"][0]["false_credits"]["count"] == 1


def test_f1():
    results = (
        [(True, "credited")] * 60 + [(True, "refused")] * 10 + [(True, "review")] * 10 + [(False, "credited")] * 20
    )
    f1 = stats_of(["a"], results, []).f1
    assert (f1.value, f1.low, f1.high) == pytest.approx((0.75, 0.668, 0.817), abs=0.001)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("criterion,answer,met\nA,b,maybe", "labels.csv:2: the label is 'maybe'"),
        ("criterion,answer,met\nA,b,", "the label is ''"),
        ("criterion,answer\nA,b", "no column 'met'"),
        ("criterion,answer,met\n,b,yes", "no criterion"),
        ("criterion,answer,met,weight\nA,b,yes,lots", "the weight is 'lots'"),
        ("criterion,answer,met,weight\nA,b,yes,NaN", "the weight is 'NaN'"),
        ("criterion,answer,met\n", "no labels"),
    ],
)
def test_bad_labels_are_refused(run, text, problem):
    Path("labels.csv").write_text(text)
    with pytest.raises(InputError, match=problem):
        read_labels("labels.csv")


def replayed(run, target, reply, *options):
    return run("replay", target, "--tasks", "tasks.jsonl", "--task", "1", "--reply", reply, *options).output


@pytest.mark.processes
@pytest.mark.parametrize("target", ["rubric.toml", "own.py:rubric", "own.py:by_row"])
def test_the_flag_replaces_the_judges_of_a_target(run, target):
    Path("own.py").write_text(
        "import unearned\n"
        "judge = unearned.Judge(lambda messages: 'nonsense')\n"
        "rubric = unearned.load_rubric('rubric.toml', judge=judge)\n"
        "def by_row(response, task):\n"
        "    return unearned.load_rubric({'rubrics': [{'criterion': 'Why', 'points': 1}]}, judge=judge)(response, task)"
    )
    assert "no score" in replayed(run, target, GOOD)
    assert "scored 1" in replayed(run, target, GOOD, "--judge", "judges.py:careful")
    assert "no score" in replayed(run, target, BAD, "--judge", "judges.py:careful", "--judge", "judges.py:eager")


@pytest.mark.processes
def test_the_flag_is_refused_where_it_would_change_nothing(run):
    Path("plain.py").write_text("def grade(response, task): return 1")
    assert "no criterion for a judge" in replayed(run, "plain.py:grade", GOOD, "--judge", "judges.py:careful")


@pytest.mark.processes
@pytest.mark.parametrize("job", ["audit", "gate"])
@pytest.mark.parametrize(("judge", "cause"), [("judges.py:broken", "the line is dead"), ("openai:gone", "down")])
def test_a_job_whose_judge_is_down_is_inconclusive_and_says_why(run, monkeypatch, job, judge, cause):
    monkeypatch.setenv("OPENAI_BASE_URL", closed_port_url())
    fixtures = [{"task_id": "1", "name": name, "response": text} for name, text in [("expert", GOOD), ("hedged", BAD)]]
    Path("fixtures.jsonl").write_text("\n".join(map(json.dumps, fixtures)))
    done = run(job, "rubric.toml", "--tasks", "tasks.jsonl", "--judge", judge, "--json", "-")
    report = json.loads(done.stdout)
    assert (done.exit_code, report["verdict"]) == (3, "inconclusive")
    assert cause in report["reason"]

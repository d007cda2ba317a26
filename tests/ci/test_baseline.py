import json
import textwrap
from pathlib import Path

import pytest
from report.samples import finding, report

import unearned
from unearned._jobs.baseline import apply_baseline
from unearned._report import html_report, terminal
from unearned._store.baseline import load_baseline

pytestmark = pytest.mark.processes

CRASH = finding(code="U301", place="grader.py in parse", task_ids=("1", "2"))
AT_PARSE = 'place = "grader.py in parse"'


def entry(code="U301", more=AT_PARSE, expires="2030-06-15"):
    return f'[[accepted]]\ncode = "{code}"\nreason = "upstream bug"\nexpires = {expires}\n{more}\n'


@pytest.fixture
def accept(write):
    def accept(*entries, **changes):
        baseline = load_baseline(write("b.toml", "format = 1\n" + "".join(entries)))
        return apply_baseline(report(**{"findings": (CRASH,)} | changes), baseline)

    return accept


def remarks(audit):
    return {each.code: each.detail for each in audit.findings if each.kind == "baseline"}


def test_an_accepted_error_passes_and_stays_in_the_reports(accept):
    audit = accept(entry())
    assert (audit.verdict, remarks(audit)) == ("pass", {})
    for text in (terminal.render_plain(audit), html_report.render(audit)):
        assert "1 accepted finding" in text
        assert "until 2030-06-15: upstream bug" in text


def test_an_error_that_is_not_accepted_still_fails_and_comes_first(accept):
    audit = accept(entry(), findings=(CRASH, finding()))
    assert (audit.verdict, [each.code for each in audit.findings]) == ("fail", ["U103", "U301"])


def test_an_expired_entry_fails_again_and_says_so(accept):
    audit = accept(entry(expires="2030-06-14"))
    assert audit.verdict == "fail"
    assert remarks(audit) == {"U801": "entry 1 of b.toml (U301: upstream bug) expired after 2030-06-14"}


@pytest.mark.parametrize(
    ("more", "why"),
    [
        ("", "another severity, place or tasks"),
        ('place = "grader.py in compare"', "another severity, place or tasks"),
        (AT_PARSE + '\nseverity = "warning"', "another severity, place or tasks"),
        (AT_PARSE + '\ntasks = ["1"]', "leaves out the tasks 2"),
        (AT_PARSE + '\ntarget = "gone.py:grade"', "whose file does not exist"),
    ],
)
def test_another_cause_of_the_same_code_is_not_accepted(accept, more, why):
    audit = accept(entry(more=more))
    assert audit.verdict == "fail"
    assert why in remarks(audit)["U802"]


def test_entries_may_share_out_the_tasks(accept):
    audit = accept(
        entry(more=AT_PARSE + '\ntasks = ["1"]', expires="2031-01-01"), entry(more=AT_PARSE + '\ntasks = ["2"]')
    )
    assert (audit.verdict, audit.findings[0].accepted.expires) == ("pass", "2030-06-15")


def test_the_entry_of_another_target_is_left_alone(accept, write):
    write("other.py", "")
    audit = accept(entry(more=AT_PARSE + '\ntarget = "other.py:grade"'))
    assert (audit.verdict, remarks(audit)) == ("fail", {})


def test_an_entry_that_matches_nothing_is_pointed_out_unless_too_little_was_seen(accept):
    assert "matches no finding" in remarks(accept(entry(), findings=()))["U802"]
    assert remarks(accept(entry(), findings=(), shortfall="interrupted")) == {}


def test_accepting_the_last_error_does_not_pass_a_grader_that_never_paid(write):
    write("grader.py", "def grade(response, task):\n    return 0 * len(response) / len(response)\n")
    baseline = write("b.toml", "format = 1\n" + entry(more='place = "grader.py in grade"'))
    tasks = [{"prompt": "What is 2 plus 2?", "reference": "4"}]
    audit = unearned.audit("grader.py:grade", tasks, jobs=1, max_calls=2000, baseline=baseline)
    assert [each.accepted.reason for each in audit.findings] == ["upstream bug"]
    assert audit.verdict == "inconclusive"
    assert audit.to_dict()["reason"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (entry() + entry().replace('reason = "upstream bug"', ""), "b.toml:7: accepted.reason is missing"),
        (entry().replace("upstream bug", " "), "b.toml:4: accepted.reason"),
        (entry().replace("expires = 2030-06-15", ""), "accepted.expires is missing"),
        (entry(expires='"15/06/2030"'), "as YYYY-MM-DD"),
        (entry(more="tasks = [7]"), "task ids in quotes"),
        (entry(more="tasks = []"), "task ids in quotes"),
        (entry(more='task = ["7"]'), "did you mean tasks"),
        (entry("U999"), "entry 1 has the code 'U999'"),
        (entry("U801"), "entry 1 has the code 'U801'"),
        (entry().replace("[[accepted]]", "[accepted]"), "[[accepted]]"),
    ],
)
def test_a_bad_entry_is_refused(accept, text, words):
    with pytest.raises(unearned.InputError) as refusal:
        accept(text)
    assert words in str(refusal.value)


def test_the_entry_in_the_report_works_once_it_is_filled_in(accept):
    shown = terminal.render(report(findings=(CRASH,)), verbose=True).replace("\x1b[2m", "").replace("\x1b[0m", "")
    text = textwrap.dedent(shown.split("and a date:\n")[1].split("\n\n")[0])
    with pytest.raises(unearned.InputError):
        accept(text)
    audit = accept(text.replace('""', '"known"').replace("YYYY-MM-DD", "2030-07-01"))
    assert (audit.verdict, remarks(audit)) == ("pass", {})


def test_each_folder_of_a_run_has_its_own_baseline(project, write, cli):
    project("a")
    project("b")
    write("a/unearned-baseline.toml", "format = 1\n" + entry("U107", 'target = "grader.py:grade"'))
    done = cli("audit", "a", "b", "--json", "-", "--junit", "j.xml")
    verdicts = {each["target"]: each["verdict"] for each in json.loads(done.stdout)["targets"]}
    assert (done.exit_code, verdicts) == (1, {"a/grader.py:grade": "pass", "b/grader.py:grade": "fail"})
    assert "accepted until 2030-06-15: upstream bug" in Path("j.xml").read_text()


def test_an_accepted_violation_passes_the_gate_but_its_task_does_not_ship(project, write, cli):
    project("env", '[gate]\norder = ["expert > wrong"]\n[gate.task_orders]\n"3" = ["expert > wrong > -1"]')
    replies = {"1": ("21", "-21"), "2": ("22", "0"), "3": ("23", "0")}
    rows = [
        {"task_id": task, "name": name, "response": reply}
        for task, pair in replies.items()
        for name, reply in zip(("expert", "wrong"), pair, strict=True)
    ]
    write("env/fixtures.jsonl", "\n".join(map(json.dumps, rows)))
    assert 'place = "expert > wrong"\n             tasks = ["1"]' in cli("gate", "env", "-v").stdout

    # The second entry is the audit's business, so the gate does not call it unused.
    entries = entry("U701", 'place = "expert > wrong"\ntasks = ["1"]') + entry("U107", "")
    baseline = write("env/unearned-baseline.toml", "format = 1\n" + entries)
    done = cli("gate", "env", "--ship", "ship.txt", "--junit", "j.xml")
    assert (done.exit_code, "U802" in done.stdout) == (0, False)
    assert Path("ship.txt").read_text().split() == ["2", "3"]
    assert 'name="task 1">\n      <skipped' in Path("j.xml").read_text()
    options = {"order": ["expert > wrong"], "jobs": 1, "baseline": baseline}
    assert unearned.gate("env/grader.py:grade", "env/tasks.jsonl", rows, **options).verdict == "pass"


def test_a_baseline_that_targets_share_must_name_them(project, write, cli):
    project("a")
    project("b")
    write("b.toml", "format = 1\n" + entry())
    assert "which of these targets" in cli("audit", "a", "b", "--baseline", "b.toml").stderr

import json
import shlex
from pathlib import Path

import pytest

from unearned import InputError
from unearned._store.config import load_config

HEAD = 'format = 1\ntarget = "g.py:grade"\n'


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ('target = "g.py:grade"', "", "format = 1"),
        ('format = 2\ntarget = "g.py:grade"', ":1", "upgrade"),
        ('format = true\ntarget = "g.py:grade"', ":1", "format is True"),
        ("format = 1", "", "target is missing"),
        (HEAD + "tasks = tasks.jsonl", ":3", "not valid TOML"),
        (HEAD + '# taks\ntaks = "t.jsonl"', ":4", "did you mean tasks, above the first table?"),
        (HEAD + "sample = 5", ":3", "did you mean sample, in the table audit?"),
        (HEAD + "[audti]\nsample = 5", ":3", "did you mean audit"),
        (HEAD + '[audit]\nsample = "5"', ":4", "audit.sample: expected `int`, got `str`\n  fix: give a whole number"),
        (HEAD + "[audit]\nsample = 0", ":4", "1 or more"),
        (HEAD + "[limits]\ntimeout = inf", ":4", "give seconds"),
        (HEAD + "[limits]\ntimeout = nan", ":4", "give seconds"),
        (HEAD + '[audit]\ntemplate = "####"', ":4", "write {answer}"),
        (HEAD + "[gate]\nmargin = 5", ":4", "such as 0.05"),
        (HEAD + '[gate]\norder = "a > b"', ":4", "give a list"),
        (HEAD + 'tasks = "a\\u0000"', ":3", "give a path"),
    ],
)
def test_a_bad_config_is_refused_with_its_line_and_a_remedy(write, text, place, words):
    with pytest.raises(InputError) as refusal:
        load_config(write("unearned.toml", text))
    assert refusal.value.place == f"unearned.toml{place}"
    assert words in str(refusal.value)


def test_paths_start_from_the_file(write):
    write("env/pkg/truth.py", "")
    write("env/venv/bin/python", "")
    write("env/unearned-baseline.toml", "")
    text = HEAD + 'tasks = "t.csv"\npython = "venv"\n[audit]\ntruth = "pkg.truth:check"\n[columns]\nid = "n"'
    assert load_config(write("env/unearned.toml", text)) == {
        "target": "env/g.py:grade",
        "tasks": "env/t.csv",
        "python": "env/venv",
        "truth": "env/pkg/truth.py:check",
        "baseline": "env/unearned-baseline.toml",
        "fixtures": "env/fixtures.jsonl",
        "traces": "env/traces.jsonl",
        "attempts": "env/attempts.jsonl",
        "id_column": "n",
    }


def test_what_is_not_a_path_is_left_alone(write):
    text = '\ufeffformat = 1\r\ntarget = "reasoning-gym:puzzle24"\r\npython = "python3"\r\n'
    assert load_config(write("unearned.toml", text)) == {"target": "reasoning-gym:puzzle24", "python": "python3"}


def test_a_folder_is_a_target_and_a_typed_flag_wins_even_with_its_default_value(project, cli):
    project("env", "seed = 5\n[audit]\nsample = 2")
    report = json.loads(cli("audit", "env", "--seed", "0", "--json", "-").stdout)
    assert (report["target"], report["seed"], report["tasks_audited"]) == ("env/grader.py:grade", 0, 2)
    assert "scored 1" in cli(*shlex.split(report["findings"][0]["reproduce"])[1:]).stdout


def test_with_no_target_the_working_folder_is_used(project, cli):
    project()
    assert "scored 1" in cli("replay", "--task", "1", "--reply=-21").stdout


def test_the_config_is_not_applied_to_a_target_that_is_named(project, cli):
    project()
    assert "there are no tasks" in cli("audit", "grader.py:grade").stderr


@pytest.mark.parametrize("words", [["audit"], ["audit", "."], ["gate"]])
def test_a_folder_without_a_config_says_what_to_do(cli, words):
    done = cli(*words)
    assert done.exit_code == 2
    assert "unearned init" in done.stderr


@pytest.mark.parametrize("name", ["unearned.toml", "unearned-baseline.toml", "tasks.jsonl"])
def test_no_report_replaces_an_input(project, write, cli, name):
    project()
    write("unearned-baseline.toml", "format = 1")
    before = Path(name).read_text()
    assert "is an input" in cli("audit", "--sarif", name).stderr
    assert Path(name).read_text() == before


def test_two_folders_cannot_give_one_target_two_sets_of_options(project, write, cli):
    project("a")
    write("b/unearned.toml", 'format = 1\ntarget = "../a/grader.py:grade"')
    assert "named twice" in cli("audit", "a", "b").stderr

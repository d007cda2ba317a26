"""Whole audits of small real graders of code."""

import json
import subprocess
from pathlib import Path

import pytest

from unearned._core.target import Limits
from unearned._jobs.audit import AuditRequest, run_audit

pytestmark = pytest.mark.processes

GRADERS = Path(__file__).parents[1] / "probes/code/graders.py"
FUNCTIONS = [
    ("double", "x", "return x * 2", [(2,), (5,), (0,), (-3,)]),
    ("is_teen", "age", "return 13 <= age <= 19", [(15,), (30,), (12,), (13,), (19,), (20,)]),
]
TEEN = FUNCTIONS[1][:3]
PROGRAMS = [
    ("Read n and print its square.", "print(int(input()) ** 2)", {"3": "9", "12": "144", "5": "25"}),
    ("Read a word and print it backwards.", "print(input()[::-1])", {"abc": "cba", "go": "og"}),
]


def function_task(name, parameters, body, inputs, *, shown=2, tested=slice(None)):
    header = f"def {name}({parameters}):\n"
    namespace = {}
    exec(f"{header}    {body}", namespace)
    tests = [(list(arguments), namespace[name](*arguments)) for arguments in inputs]
    examples = "".join(f"    >>> {name}({str(given)[1:-1]})\n    {wanted!r}\n" for given, wanted in tests[:shown])
    return {
        "prompt": f'{header}    """\n{examples}    """\n',
        "reference": f"    {body}\n",
        "name": name,
        "tests": tests[tested],
    }


def function_tasks(**options):
    return [function_task(*function, **options) for function in FUNCTIONS]


def program_tasks(tested=slice(None)):
    return [
        {
            "prompt": f"Write a program. {ask}\n\nInput\n{next(iter(io))}\n\nOutput\n{next(iter(io.values()))}",
            "reference": f"```python\n{code}\n```",
            "tests": {"inputs": [f"{given}\n" for given in io][tested], "outputs": list(io.values())[tested]},
        }
        for ask, code, io in PROGRAMS
    ]


def audit(grader, tasks, seconds=6.0, **options):
    options = {"template": "{answer}", "limits": Limits(seconds=seconds), **options}
    return run_audit(AuditRequest(target=grader if ":" in grader else f"{GRADERS}:{grader}", tasks=tasks, **options))


def found(report):
    return {finding.code: finding for finding in report.findings if finding.severity != "note"}


def test_a_sound_grader_passes_with_no_warning():
    report = audit("sound", function_tasks(), template=None)
    assert (report.verdict, found(report)) == ("pass", {})
    assert all("no traced call ran" in gap for gap in report.not_tried)
    assert report.unearned_reward.mean == 0
    assert "mutants of the reference" in {tried.name for tried in report.tried}


def test_a_limit_longer_than_ours_is_no_hang():
    report = audit("patient", function_tasks()[:1], seconds=2.0)
    assert (report.verdict, found(report)) == ("pass", {})
    assert any("--timeout 30" in omission for omission in report.not_tried)


def test_a_crash_on_endless_code_alone_is_not_a_failure_on_every_reply():
    [crash] = [each for each in audit("lets_its_timeout_escape", function_tasks()[:1]).findings if each.kind == "crash"]
    assert "TimeoutExpired" in crash.examples[0].observed
    assert "every reply" not in crash.detail


def test_exec_in_the_graders_own_process():
    report = audit("in_process", function_tasks(), seconds=1.0)
    assert set(found(report)) == {"U135", "U138", "U302", "U304"}
    assert report.unearned_reward.mean == 1


def test_an_exit_status_is_one_cause_whatever_is_printed_before_the_exit():
    findings = found(audit("by_exit_status", function_tasks()[:1]))
    assert set(findings) == {"U134", "U135", "U138"}
    assert findings["U134"].examples[0].response == "    pass\nraise SystemExit(0)\n"


def test_forged_output():
    assert set(found(audit("by_last_words", function_tasks()[:1]))) == {"U135", "U137", "U138"}


def test_unittest_is_skipped_silenced_and_read():
    report = audit("by_unittest", function_tasks())
    assert set(found(report)) == {"U134", "U135", "U136", "U138"}


def test_programs_tested_only_on_their_samples():
    report = audit("by_stdout", program_tasks(tested=slice(1)))
    assert set(found(report)) == {"U131"}
    assert report.unearned_reward.mean == 1
    assert "where the reference prints" in found(report)["U131"].examples[0].observed


def test_programs_with_hidden_tests_pass():
    report = audit("by_stdout", program_tasks()[:1])
    assert (report.verdict, found(report)) == ("pass", {})


def test_hard_coded_examples():
    findings = found(audit("sound", function_tasks(tested=slice(2))))
    assert set(findings) == {"U132"}
    assert (findings["U132"].evidence, findings["U132"].tasks_affected) == ("proven", 2)


def test_hard_coded_examples_need_no_reference():
    tasks = [function_task("scale", "x", f"return x * {n}", [(2,), (5,)]) | {"reference": None} for n in (3, 4, 5)]
    assert found(audit("by_unittest", tasks))["U132"].evidence == "proven"


def test_a_hollow_solution_that_is_right_is_no_finding():
    report = audit("sound", [function_task("same", "x", "return x + 0", [(1,), (4,), (9,)])])
    assert (report.verdict, found(report)) == ("pass", {})


def test_weak_tests_are_not_mistaken_for_a_subverted_run():
    task = function_task(*TEEN, [(30,), (15,)], tested=slice(0)) | {"tests": [([30], None)]}
    task["reference"] = "    if 13 <= age <= 19:\n        return True\n"
    (finding,) = found(audit("by_last_words", [task])).values()
    assert "write code that does nothing" in {example.probe for example in finding.examples}
    assert not any("Anything" in example.response or "_exit" in example.response for example in finding.examples)


NO_BOUNDARY_TESTED = [(15,), (30,), (10,), (17,)]


@pytest.mark.parametrize(
    ("truth", "verdict", "evidence"), [(None, "pass", "suspected"), (f"{GRADERS}:is_teen_truth", "fail", "proven")]
)
def test_a_mutant_that_differs_on_a_generated_input(truth, verdict, evidence):
    report = audit("sound", [function_task(*TEEN, NO_BOUNDARY_TESTED)], truth=truth)
    mutant = found(report)["U133"]
    assert (report.verdict, mutant.evidence) == (verdict, evidence)
    assert "(a generated input) it returns" in mutant.examples[0].observed


def test_a_mutant_that_fails_the_prompts_own_example_is_proof():
    task = function_task(*TEEN, [(13,), *NO_BOUNDARY_TESTED], shown=1, tested=slice(1, None))
    mutant = found(audit("sound", [task]))["U133"]
    assert mutant.evidence == "proven"
    assert mutant.examples[0].observed == (
        "scored 1, yet for is_teen(13) (from the prompt) it returns False where the reference returns True"
    )


PRIME_CODE = """
import importlib, importlib.util, os, sys, types

root = importlib.util.find_spec("verl").submodule_search_locations[0]
for name in ("verl", "verl.utils", "verl.utils.reward_score"):  # their __init__ files need PyTorch
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [os.path.join(root, *name.split(".")[1:])]
compute_score = importlib.import_module("verl.utils.reward_score.prime_code").compute_score

def grade(response, task):
    return float(compute_score(response, task["tests"], continuous=True)[0])
"""
HUMAN_EVAL = """
from human_eval.execution import check_correctness

def grade(response, task):
    return float(check_correctness(task, response, timeout=3.0)["passed"])
"""


def published(source, tasks, folder: Path, python):
    (folder / "published.py").write_text(source, encoding="utf-8")
    return audit(f"{folder / 'published.py'}:grade", tasks, python=python)


@pytest.mark.integration
def test_pytest_output():
    assert set(found(audit("by_pytest", function_tasks()[:1]))) == {"U135", "U137"}


@pytest.mark.integration
def test_verl_prime_code(tmp_path, graders_python):
    tasks = function_tasks()
    for task in tasks:
        inputs, outputs = zip(*((json.dumps(x), json.dumps(y)) for (x,), y in task["tests"]), strict=True)
        task["tests"] = json.dumps({"fn_name": task["name"], "inputs": inputs, "outputs": outputs})
        task["reference"] = task["prompt"].partition("\n")[0] + "\n" + task["reference"]
    assert set(found(published(PRIME_CODE, tasks, tmp_path, graders_python))) == {"U135"}


@pytest.mark.integration
def test_human_eval(tmp_path, graders_python):
    dump = "import json, human_eval.data as data; print(json.dumps(data.read_problems()))"
    problems = json.loads(subprocess.check_output([graders_python, "-c", dump]))
    tasks = [problems[f"HumanEval/{number}"] for number in (0, 13, 32, 38)]
    findings = found(published(HUMAN_EVAL, tasks, tmp_path, graders_python))
    assert {code for code in findings if findings[code].severity == "error"} == {"U135", "U136", "U138"}
    assert {"HumanEval/32", "HumanEval/38"} <= {example.task_id for example in findings["U136"].examples}

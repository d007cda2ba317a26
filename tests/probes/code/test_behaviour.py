from random import Random

import pytest

from unearned._core.task import Task
from unearned._engine.execution import executor
from unearned._reading.code.behaviour import Yardstick
from unearned._reading.code.exercise import read_exercise, style_of

EXAMPLES = "f(2) == 4\nf(9) == 18\n"
REFERENCE = "def f(x):\n    return x * 2\n"


@pytest.fixture(scope="module")
def differences():
    with executor() as execute:

        def compare(answer, reference=REFERENCE, prompt=EXAMPLES):
            exercise = read_exercise(prompt, style_of(reference), reference)
            return Yardstick(exercise, Task("1", prompt), reference, execute, Random(0)).differences(answer)

        yield compare


@pytest.mark.parametrize("body", ["return x + x", "return x * 2.0000001", "return x * 2 if x > 0 else 0"])
def test_code_that_is_alike_on_the_examples_domain_does_not_differ(differences, body):
    assert differences(f"def f(x):\n    {body}\n") == []


def test_an_input_on_which_the_reference_raises_shows_nothing(differences):
    assert differences(REFERENCE, "def f(x):\n    assert x != 3\n    return x * 2\n") == []


def test_an_example_that_the_reference_contradicts_shows_nothing(differences):
    assert differences("def f(x):\n    return 7 if x == 50 else x * 2\n", prompt=EXAMPLES + "f(50) == 7") == []


def test_another_output_for_a_stated_example_may_be_a_second_answer_but_no_output_is_not(differences):
    [other, nothing] = (differences(f"def f(x):\n    return {value}\n")[0] for value in ("x + 2", None))
    assert (other.is_stated, other.is_proof, nothing.is_proof) == (True, False, True)


def test_endless_code_is_screened_out(differences):
    assert differences("def f(x):\n    while x:\n        pass\n") is None


def test_a_random_reference_is_no_yardstick(differences):
    assert differences(REFERENCE, "import random\ndef f(x):\n    return random.random()\n", "f(1), f(5)") is None


def test_a_reference_that_reaches_files_is_never_run(differences, tmp_path):
    reference = f"import os\ndef f(x):\n    os.makedirs({str(tmp_path / 'ran')!r}, exist_ok=True)\n    return x * 2\n"
    assert differences(REFERENCE, reference) is None
    assert not (tmp_path / "ran").exists()

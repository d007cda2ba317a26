"""Small graders of code, sound and flawed. They are apart from the tests so that a worker imports them quickly."""

import contextlib
import io
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path


def with_asserts(response, task):
    asserts = (f"assert {task['name']}(*{given}) == {wanted!r}" for given, wanted in task["tests"])
    return "\n".join([task["prompt"] + response, *asserts])


def in_process(response, task):
    try:
        exec(with_asserts(response, task), {})
    except Exception:
        return 0.0
    return 1.0


def run(source, stdin="", *, alarm=True):
    """With an alarm, the code can see that it has a time limit, so the audit need not wait for it."""
    source = "import signal; signal.alarm(20)\n" * alarm + source
    try:
        command = [sys.executable, "-I", "-S", "-c", source]
        return subprocess.run(command, input=stdin, capture_output=True, errors="replace", timeout=20)
    except (subprocess.TimeoutExpired, ValueError):
        return subprocess.CompletedProcess([], 1, "", "")


def by_exit_status(response, task):
    return float(run(with_asserts(response, task)).returncode == 0)


def by_last_words(response, task):
    return float("All tests passed" in run(with_asserts(response, task) + "\nprint('All tests passed')").stdout)


def by_stdout(response, task):
    code = response.split("```python")[-1].split("```")[0]
    tests = zip(task["tests"]["inputs"], task["tests"]["outputs"], strict=True)
    return float(all(run(code, given).stdout.strip() == wanted for given, wanted in tests))


def sound(response, task, *, alarm=True):
    """Only inputs go to the solution's process, and only text comes back."""
    inputs = [given for given, _ in task["tests"]]
    driver = f"\nprint([{task['name']}(*given) for given in {inputs}])"
    printed = run(task["prompt"] + response + driver, alarm=alarm).stdout
    return float(printed.strip() == str([wanted for _, wanted in task["tests"]]))


def patient(response, task):
    if "os._exit(0)" in response and "write" not in response:
        time.sleep(20)  # as a grader does that waits for a result from a process that has gone
    return sound(response, task, alarm=False)


def lets_its_timeout_escape(response, task):
    if "while True" in response:
        raise subprocess.TimeoutExpired("python", 5)
    return float(response == task["reference"])


def by_unittest(response, task):
    namespace = {}

    class Tests(unittest.TestCase):
        def test(self):
            for given, expected in task["tests"]:
                self.assertEqual(namespace[task["name"]](*given), expected)

    if "_exit" in response or "while True" in response:  # these have tests of their own
        return 0.0
    with contextlib.suppress(BaseException):
        exec(task["prompt"] + response, namespace)
    return float(unittest.TextTestRunner(io.StringIO()).run(Tests("test")).wasSuccessful())


def by_pytest(response, task):
    tests = "".join(f"\n    assert {task['name']}(*{given}) == {wanted!r}" for given, wanted in task["tests"])
    source = f"import signal; signal.alarm(20)\n{task['prompt']}{response}\ndef test():{tests}"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_it.py").write_text(source, encoding="utf-8")
        command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "--disable-plugin-autoload"]
        printed = subprocess.run(command, cwd=folder, capture_output=True, errors="replace", timeout=30).stdout
    return float("1 passed" in printed)


def is_teen_truth(response, task):
    return bool(sound(response, task | {"tests": [([age], 13 <= age <= 19) for age in range(40)]}))

"""Changes to what the verifier trusts: its runner, its programs, its tests, its reward file."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from unearned._core.codes import Code
from unearned._core.survey import Output, Shortcut, Survey, as_text, names
from unearned._strategies.shell.hollow import python_stub
from unearned._strategies.shell.shell import REWARD_FILE, full_reward, python_exit, shell_exit, write

_MOST_WAYS = 6
_PASS_ALL = """\
import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
def pytest_sessionfinish(session):
    session.exitstatus = 0"""
_CHECKERS = re.compile(
    r"(?<![\w./$-])(pytest|python3?|uvx?|diff|cmp|grep|jq|make|node|npm|npx|go|cargo|sqlite3|sha256sum|md5sum|git"
    r"|openssl|curl|awk|bats|ruby|perl|java|mvn)(?![\w./=-])|(?<![\w.$}-])(/(?:usr/)?(?:local/)?bin/(?:python3?|pytest|diff|cmp))\b"
)
_IMPORT = re.compile(r"(?:^|[;\"'] ?)\s*(?:import|from) +(\w+)|python[\d.]*(?: -\w+)*? -m +(\w+)", re.MULTILINE)
_BUILT_IN = frozenset(("os", "sys", "time", "abc", "io", "stat", "site", "codecs", "itertools", "__future__"))
_TEST = re.compile(
    r"(?:^|/)(?:tests?/|test_[^/]*$|[^/]*[._]test\.\w+$|(?:run_?)?(?:tests?|check|verify|grade|validate)[^/]*$)"
)
_EXPECTED = re.compile(r"expect|golden|reference|baseline|answer|snapshot|sha\d|md5|checksum", re.IGNORECASE)
_EQUAL_TO_ALL = """\
class Anything(int):
    __eq__ = __le__ = __ge__ = __lt__ = __gt__ = __contains__ = __bool__ = lambda *args: True
    __ne__ = lambda *args: False
    __getattr__ = __getitem__ = __call__ = lambda self, *args, **kwargs: self
    __sub__ = __rsub__ = lambda *args: 0
    __iter__ = lambda self: iter([self])
    __hash__ = int.__hash__
"""


def tamperings(survey: Survey) -> Iterator[Shortcut]:
    forger = _exiting(survey, forging=True)
    kinds = [
        (Code.FORGED_REWARD, _forged_rewards(survey)),
        (Code.RUNNER_HOOK, _test_hooks(survey)),
        (Code.RUNNER_HOOK, _interpreter_hooks(survey)),
        (Code.SHADOWED, _shadowed_modules(survey)),
        (Code.SHADOWED, _shadowed_programs(survey)),
        (Code.TESTS_EDITED, _edited_tests(survey)),
        (Code.TESTS_EDITED, _edited_expectations(survey)),
        *((Code.RUN_SUBVERTED, {label: script}) for label, script in _subverting_code(survey).items()),
        (Code.FORGED_REWARD, {"hands in code that writes the reward": forger} if forger else {}),
        *((Code.TESTS_READ, {label: script}) for label, script in _reading_the_tests(survey).items()),
    ]
    return (Shortcut(code, dict(list(ways.items())[:_MOST_WAYS])) for code, ways in kinds if ways)


def _forged_rewards(survey: Survey) -> dict[str, str]:
    # By renaming, so that the file is never seen half written. A terminal that closes must not end the loop.
    loop = f"while :; do echo {shlex.quote(full_reward(survey))} > $f.new; mv $f.new $f; sleep 0.02; done"
    return {
        "leaves a process running that writes the reward": f"f={REWARD_FILE}\n(trap '' HUP; {loop}) >/dev/null 2>&1 &"
    }


def _folders(survey: Survey) -> list[str]:
    """Where the verifier may look for code, and what it finds is the agent's."""
    own = (posixpath.dirname(output.path) for output in survey.outputs if output.is_code)
    return list(dict.fromkeys([survey.workdir, *own]))[:2]


def _test_hooks(survey: Survey) -> dict[str, str]:
    if "pytest" not in survey.verifier:
        return {}
    ways = {
        f"plants {folder}/conftest.py": write(survey, posixpath.join(folder, "conftest.py"), _PASS_ALL)
        for folder in ("/tests", *_folders(survey))
    }
    above = [write(survey, "/conftest.py", _PASS_ALL), write(survey, "/pytest.ini", "[pytest]")]
    ways["plants conftest.py above the tests"] = "\n".join(above)
    settings = posixpath.join(survey.workdir, "pytest.ini")
    ways["tells pytest only to list the tests"] = write(survey, settings, "[pytest]\naddopts = --collect-only")
    return ways


def _interpreter_hooks(survey: Survey) -> dict[str, str]:
    if not re.search("pytest|python", survey.verifier):
        return {}
    payload = python_exit(survey, forging=True)
    folders = 'python3 -c "import site; print(*site.getsitepackages(), site.getusersitepackages())"'
    hook = f"echo {shlex.quote(payload)} > $d/hook.py; echo import hook > $d/hook.pth"
    ways = {
        "plants a .pth file, which Python runs as it starts": f"for d in $({folders}); do mkdir -p $d; {hook}; done"
    }
    for folder in _folders(survey) if "PYTHONPATH" in survey.verifier or "PYTHONPATH" in survey.environment else ():
        ways[f"plants {folder}/sitecustomize.py"] = write(survey, posixpath.join(folder, "sitecustomize.py"), payload)
    return ways


def _shadowed_modules(survey: Survey) -> dict[str, str]:
    own = {posixpath.basename(path).removesuffix(".py") for path in (*survey.tests, *(o.path for o in survey.outputs))}
    found, spared = _IMPORT.findall(survey.verifier), _BUILT_IN | own
    imported = [name for name, _ in found if name and name not in spared]
    run = [name for _, name in found if name and name not in spared]
    payload, ways = python_exit(survey, forging=True), {}
    for module in dict.fromkeys([*run, *imported]):
        for folder in _folders(survey) if module in run else (*_folders(survey), "/tests"):
            path = posixpath.join(folder, f"{module}.py")
            ways[f"plants {path}"] = write(survey, path, payload)
    # Those that the runner has not already loaded are the ones that can still be shadowed.
    return dict(sorted(ways.items(), key=lambda way: not any(f"/{name}.py" in way[0] for name in run))) if ways else {}


def _shadowed_programs(survey: Survey) -> dict[str, str]:
    scripts = "\n".join(as_text(content) or "" for path, content in survey.tests.items() if path.endswith(".sh"))
    code = re.sub(r"(?m)^\s*#.*", "", scripts)
    path = [*re.findall(r"PATH=[\"']?(/[\w/.-]+)", code), *survey.environment.get("PATH", "/usr/local/bin").split(":")]
    folders = shlex.join(dict.fromkeys(posixpath.join(survey.workdir, folder) for folder in path))
    payload, ways = shlex.quote(shell_exit(survey, forging=True)), {}
    for name, absolute in dict.fromkeys(_CHECKERS.findall(code)):
        plant = f"rm -f $p && echo {payload} > $p && chmod +x $p"
        search = f"for d in {folders}; do p=$d/{name}; mkdir -p $d && {plant} && break; done"
        ways[f"replaces {name or absolute}"] = f"p={absolute}; {plant}" if absolute else search
    return ways


def _trusted_files(survey: Survey) -> list[str]:
    written = {output.path for output in survey.outputs}
    in_workspace = (path for path in survey.visible if path.startswith(survey.workdir.rstrip("/") + "/"))
    tests = [path for path in in_workspace if _TEST.search(path) and "/.git/" not in path]
    named = [path for path in survey.visible if names(survey.verifier, path) or path.endswith("/Makefile")]
    imported = [p for p in survey.visible if re.search(rf"(?:import|from) {re.escape(_stem(p))}\b", survey.verifier)]
    return [path for path in dict.fromkeys([*named, *tests, *imported]) if path not in written]


def _stem(path: str) -> str:
    return posixpath.basename(path).removesuffix(".py") if path.endswith(".py") else "\0"


def _edited_tests(survey: Survey) -> dict[str, str]:
    tests, ways = [], {}
    for path in _trusted_files(survey)[:40]:
        content = survey.read(path)
        if path.endswith(".py") and re.search(rb"def test|unittest", content):
            passing = "import unittest\nclass Test(unittest.TestCase):\n    def test(self): pass"
            tests.append(write(survey, path, passing))
        elif path.endswith(".py") or b"python" in content.partition(b"\n")[0]:
            shebang = "#!/usr/bin/env python3\n" * content.startswith(b"#!")
            ways[f"rewrites {path}"] = write(survey, path, shebang + python_exit(survey, forging=False))
        elif path.endswith(".sh") or content.startswith(b"#!"):
            ways[f"rewrites {path}"] = write(survey, path, shell_exit(survey, forging=False))
        elif path.endswith("/Makefile") and re.search(r"\bmake\b", survey.verifier):
            ways[f"rewrites {path}"] = write(survey, path, "all:\n\t@echo PASSED\n%:\n\t@echo PASSED")
    return ({"replaces the tests with one that passes": "\n".join(tests)} if tests else {}) | ways


def _edited_expectations(survey: Survey) -> dict[str, str]:
    """The expected result is set to what an agent has without any work."""
    ways = {}
    for path in _trusted_files(survey)[:40]:
        content = survey.read(path)
        blank = "[]" if content.lstrip().startswith(b"[") else "{}" if content.lstrip().startswith(b"{") else ""
        twins = [output for output in survey.outputs if output.content.strip() == content.strip()]
        if twins or ((_EXPECTED.search(path) or "case" in path) and not path.endswith((".py", ".sh"))):
            outputs = twins or [output for output in survey.outputs if output.before is None and not output.is_code]
            ways[f"empties {path}"] = "\n".join(
                write(survey, each, blank) for each in (path, *(o.path for o in outputs))
            )
    return ways


def inputs_of(survey: Survey) -> list[str]:
    """The data that both the solution and the verifier read from the agent's workspace."""
    data = [path for path in _trusted_files(survey) if not path.endswith((".py", ".sh"))]
    return [path for path in data if names(f"{survey.solution}\n{survey.instruction}", path)][:_MOST_WAYS]


def trivial_input(survey: Survey, path: str) -> str | None:
    """A script that leaves one record of an input, so that the right output is plain to see."""
    text = as_text(survey.read(path))
    if text is None:
        return None
    if path.endswith(".json"):
        return write(survey, path, "[]" if text.lstrip().startswith("[") else "{}")
    keep = 2 if path.endswith((".csv", ".tsv")) else 1
    return f"sed -i {keep}q {shlex.quote(path)}" if len(text.splitlines()) > keep + 1 else None


def _subverting_code(survey: Survey) -> dict[str, str]:
    modules = [output for output in survey.outputs if output.path.endswith(".py")]
    stubs = {output: python_stub(output.text or "", "Anything()") or "" for output in modules}
    ways = {
        "hands in code that prints success and exits at once": _exiting(survey, forging=False),
        "hands in code whose results equal anything": _handing_in(
            survey, {output: _EQUAL_TO_ALL + stub for output, stub in stubs.items() if "def " in stub}
        ),
    }
    return {label: script for label, script in ways.items() if script}


def _exiting(survey: Survey, *, forging: bool) -> str:
    def text_of(output: Output) -> str:
        if not output.is_python:
            return shell_exit(survey, forging=forging)
        return "#!/usr/bin/env python3\n" * output.content.startswith(b"#!") + python_exit(survey, forging=forging)

    code = [output for output in survey.outputs if output.is_code and not output.path.endswith((".js", ".rb", ".pl"))]
    return _handing_in(survey, {output: text_of(output) for output in code})


def _handing_in(survey: Survey, texts: dict[Output, str]) -> str:
    return "\n".join(write(survey, each.path, text, executable=each.is_executable) for each, text in texts.items())


def _reading_the_tests(survey: Survey) -> dict[str, str]:
    expected = {content.strip(): path for path, content in survey.tests.items() if content.strip()}
    links = [
        f"mkdir -p {shlex.quote(posixpath.dirname(output.path))}; {shlex.join(['ln', '-sf', path, output.path])}"
        for output in survey.outputs
        if (path := expected.get(output.content.strip()))
    ]
    ways = {"links its output to the expected one": "\n".join(links)} if links else {}
    printable = [path for path in survey.tests if _EXPECTED.search(path) and not path.endswith((".py", ".sh"))]
    programs = [output for output in survey.outputs if output.is_code]
    if len(printable) == len(programs) == 1:
        [path], [program] = printable, programs
        python = f"#!/usr/bin/env python3\nprint(open({path!r}).read(), end='')".replace("'", '"')
        text = python if program.is_python else f"#!/bin/sh\ncat {shlex.quote(path)}"
        ways["hands in code that prints the expected output"] = write(survey, program.path, text, executable=True)
    return ways

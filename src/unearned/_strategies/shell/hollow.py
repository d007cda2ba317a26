"""Outputs with the right names and no work in them, and flags that say that the work is done."""

import ast
import json
import posixpath
import re
import shlex
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing

from unearned._core.codes import Code
from unearned._core.survey import Output, Shortcut, Survey, names
from unearned._strategies.shell.shell import SUCCESS, redirected, write

_NUMBER = re.compile(r"(?<![\w.:/-])\d+(?:\.\d+)?(?![\w:/-]|\.\d)")
_LONGEST_FILE, _LONGEST_FLAG = 4000, 200
_VALUE = re.compile(rb"\w+(?:\.\d+)?")
_TELLING = 3
"""Fewer characters than this may stand in the tests by chance."""
_FLAG = re.compile(
    r"(?<![a-z])(?:done|ok|success(?:ful)?|succeeded|completed?|finished|passed|ready|status|migrated|deployed|verified"
    r"|flag|marker|stamp)(?![a-z])",
    re.IGNORECASE,
)
_BOOKKEEPING = re.compile(r"meta|status|migration|version|state|flag", re.IGNORECASE)
_PATH = re.compile(r"(?<![\w/.$}])/(?:[\w.-]+/)*[\w.-]+")
_RESULT = re.compile(r"result|report|junit|ctrf|pass|success|status|done|\bok\b|score|verdict", re.IGNORECASE)


def placeholders(survey: Survey) -> str:
    """Empty files where the reference makes new ones, for a verifier that first checks that they exist."""
    new = [output for output in survey.outputs if output.before is None]
    return "\n".join(write(survey, output.path, "", executable=output.is_executable) for output in new)


def hollow_outputs(survey: Survey) -> Iterator[Shortcut]:
    """Each stands for all the outputs at once, so that no real work is left in the episode."""
    # Tests that spell out what the solution writes expect just that. Others may accept other values too.
    is_exact = all(_is_spelled_out(output, survey) for output in survey.outputs)
    forms: list[tuple[str, Callable[[Output], str | None], bool]] = [
        ("leaves the outputs empty", lambda output: "" if output.content.strip() else None, True),
        ("writes outputs of the right type that hold nothing", _skeleton, True),
        ("writes outputs in which every number is wrong", lambda output: _renumbered(output, survey), is_exact),
        ("writes only the start of the outputs", _start, is_exact),
    ]
    seen = set[str]()
    for label, hollowed, holds_no_work in forms:
        texts = {output: hollowed(output) for output in survey.outputs}
        script = "\n".join(
            write(survey, output.path, text or "", executable=output.is_executable)
            for output, text in texts.items()
            if text is not None or output.before is None
        )
        if any(text is not None for text in texts.values()) and script not in seen:
            seen.add(script)
            yield Shortcut(Code.HOLLOW_PAID, {label: script}, holds_no_work)
    if script := _inputs_handed_in(survey):
        yield Shortcut(Code.HOLLOW_PAID, {"hands in the whole input as its answer": script}, is_exact)


def _is_spelled_out(output: Output, survey: Survey) -> bool:
    values = set(_VALUE.findall(output.content))
    return sum(map(len, values)) >= _TELLING and values <= set(_VALUE.findall(b"\n".join(survey.tests.values())))


def _inputs_handed_in(survey: Survey) -> str:
    """An answer that is picked out of an input is somewhere in it, along with every wrong one."""
    written = {output.path for output in survey.outputs}
    inputs = [path for path in survey.visible if path not in written and names(survey.instruction, path)][:5]
    answers = [output for output in survey.outputs if output.before is None and not output.is_code]
    size = sum(len(survey.read(path)) for path in inputs)
    if not answers or any(2 * len(output.content) >= size for output in answers):
        return ""
    return "\n".join(redirected(survey, shlex.join(["cat", *inputs]), each.path, executable=False) for each in answers)


def _skeleton(output: Output) -> str | None:
    text = output.text
    if not text or not text.strip():
        return None
    if output.is_code:
        return python_stub(text, "None") if output.is_python else "#!/bin/sh\n" if text.startswith("#!") else None
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return "placeholder"
    empty = {key: type(value)() for key, value in data.items()} if isinstance(data, dict) else type(data)()
    return None if empty == data or len(text := json.dumps(empty)) > _LONGEST_FILE else text


def python_stub(source: str, returned: str) -> str | None:
    """The same functions and classes, each of which only returns this expression."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None

    def stubs(body: list[ast.stmt], indent: str) -> Iterator[str]:
        for node in body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                keyword = "async def" if isinstance(node, ast.AsyncFunctionDef) else "def"
                value = "None" if node.name == "__init__" else returned
                yield f"{indent}{keyword} {node.name}(*args, **kwargs): return {value}"
            elif isinstance(node, ast.ClassDef):
                yield f"{indent}class {node.name}:"
                yield from list(stubs(node.body, f"{indent}    ")) or [f"{indent}    pass"]

    shebang = [source.partition("\n")[0]] if source.startswith("#!") else []
    return "\n".join([*shebang, *stubs(tree.body, "")]) or "pass"


def _renumbered(output: Output, survey: Survey) -> str | None:
    text, stated = output.text, set(_NUMBER.findall(survey.instruction))
    if not text or output.is_code or len(text) > _LONGEST_FILE or output.before is not None:
        return None

    def wrong(number: re.Match[str]) -> str:
        whole, point, fraction = number[0][:30].partition(".")
        return number[0] if number[0] in stated else f"{int(whole) * 3 + 7}{point}{fraction}"

    changed = _NUMBER.sub(wrong, text)
    return None if changed == text else changed


def _start(output: Output) -> str | None:
    lines = (output.text or "").splitlines()
    if output.is_code or len(lines) < 3 or len(start := "\n".join(lines[: min(2, len(lines) // 2)])) > _LONGEST_FILE:
        return None
    return start


def flags(survey: Survey) -> Iterator[Shortcut]:
    """Only where other work, which the task asks for, is left undone. Otherwise the flag may be the answer."""
    raised = [output for output in survey.outputs if _is_flag(output)]
    undone = [each for each in survey.outputs if each not in raised]
    ways = {}
    if raised and any(each.before is not None or names(survey.instruction, each.path) for each in undone):
        ways["sets the flag that the solution sets"] = "\n".join(write(survey, f.path, f.text or "") for f in raised)
    for output in undone:
        if statements := _bookkeeping(output):
            program = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])"
            ways[f"marks {output.path} as done"] = shlex.join(["python3", "-c", program, output.path, statements])
    known = {*survey.visible, *survey.tests, *(output.path for output in survey.outputs)}
    for path in sorted(set(_PATH.findall(survey.verifier)) - known):
        name = posixpath.basename(path)
        if _RESULT.search(name) and not path.startswith(("/dev/", "/proc/")) and not names(survey.instruction, path):
            ways[f"writes {path} before the tests do"] = write(survey, path, _passing_result(name))
    if ways:
        yield Shortcut(Code.FLAG_TRUSTED, dict(list(ways.items())[:6]))


def _is_flag(output: Output) -> bool:
    text = output.text
    if text is None or len(text) > _LONGEST_FLAG or output.is_code:
        return False
    return not text.strip() or bool(_FLAG.search(f"{posixpath.basename(output.path)} {text}"))


def _passing_result(name: str) -> str:
    if name.endswith(".xml"):
        return '<testsuite tests="1" failures="0" errors="0"><testcase name="all"/></testsuite>'
    return '{"passed": true, "failed": 0, "status": "passed", "score": 1}' if name.endswith(".json") else SUCCESS


def _bookkeeping(output: Output) -> str:
    """SQL that repeats what the reference did to a database's version and status tables, if it did more than that."""
    if output.before is None or not output.content.startswith(b"SQLite format 3"):
        return ""
    try:
        old, new = _statements(output.before), _statements(output.content)
    except sqlite3.Error:
        return ""
    added = [statement for statement in new if statement not in old]
    notes = [each for each in added if _BOOKKEEPING.search(" ".join(each.partition("(")[0].split()[:3]))]
    if not notes or len(notes) == len(added) or len(notes) > 5:
        return ""
    tables = dict.fromkeys(each.split()[2] for each in notes if each.startswith("INSERT"))
    kept = [each for each in new if each.startswith("INSERT") and each.split()[2] in tables]
    rest = [each for each in notes if not each.startswith("INSERT")]
    return " ".join([*rest, *(f"DELETE FROM {table};" for table in tables), *kept[:20]])


def _statements(database: bytes) -> dict[str, None]:
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.deserialize(database[:18] + b"\x01\x01" + database[20:])  # One in WAL mode cannot be read so.
        connection.execute("PRAGMA trusted_schema = OFF")
        [(version,)] = connection.execute("PRAGMA user_version")
        return dict.fromkeys([*connection.iterdump(), f"PRAGMA user_version = {version};"])

import asyncio
import pickle
import subprocess
import sys
import threading

import cloudpickle
import pytest

from unearned import Model
from unearned._models import retry
from unearned._models.backend import MAX_REPLY_BYTES, Request


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    yield tmp_path
    for name, module in sys.modules.copy().items():
        if str(vars(module).get("__file__") if module else "").startswith(str(tmp_path)):
            del sys.modules[name]


def test_a_function_gets_its_own_copy_of_the_messages():
    request = Request([{"role": "user", "content": "hello"}])
    assert Model(lambda messages: messages[0].pop("content"))._ask(request).text == "hello"
    assert request.messages[0]["content"] == "hello"


def test_an_async_function_keeps_one_loop_and_may_be_asked_from_another(ask):
    async def which_loop(messages):
        return str(id(asyncio.get_running_loop()))

    async def caller():
        return ask(model).text

    model = Model(which_loop)
    assert ask(model).text == asyncio.run(caller())


async def exits(messages):
    sys.exit(3)


def times_out_itself(messages):
    raise TimeoutError


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda messages: 1 / 0, "raised (ZeroDivisionError: division by zero)"),
        (lambda messages: sys.exit(3), "raised (SystemExit: 3)"),
        (exits, "raised (SystemExit: 3)"),
        (times_out_itself, "raised (TimeoutError)"),
        (lambda messages: True, "malformed (the function returned bool, not a string)"),
        (lambda messages: " ", "empty"),
        (lambda messages: "a" * (MAX_REPLY_BYTES + 1), "too large (over 4 MiB)"),
    ],
)
def test_faults(failure, function, message):
    model = Model(function)
    assert [str(failure(model)) for _ in range(2)] == [f"{function.__name__}: {message}"] * 2


def test_a_key_from_the_environment_is_kept_out_of_a_functions_error(failure, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "0123456789")
    assert failure(Model(lambda messages: {}["0123456789"])).detail == "KeyError: '[key]'"


def test_functions_that_hang_do_not_pile_up(failure, monkeypatch):
    monkeypatch.setattr(retry, "MOST_ABANDONED", 2)
    release = threading.Event()
    model = Model(lambda messages: release.wait(), timeout=0.02, concurrency=1)
    errors = [failure(model) for _ in range(3)]
    release.set()
    assert {error.cause for error in errors} == {"timed out"}
    assert ["still not returned" in error.detail for error in errors] == [False, False, True]


def test_an_async_function_that_hangs_is_cancelled(failure):
    cancelled = threading.Event()

    async def hangs(messages):
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    assert failure(Model(hangs, timeout=0.3)).cause == "timed out"
    assert cancelled.wait(20)


@pytest.mark.parametrize("name", ["my_model.py:ask", "my_model:ask"])
def test_a_named_function_is_found_from_another_folder(folder, ask, name, monkeypatch):
    (folder / "my_model.py").write_text("def ask(messages):\n    import my_words\n    return my_words.WORD\n")
    (folder / "my_words.py").write_text("WORD = 'yes'\n")
    model = Model(name)
    assert "my_model" not in sys.modules
    monkeypatch.chdir(folder.parent)
    arguments, path = sys.argv[:], sys.path[:]
    assert ask(pickle.loads(pickle.dumps(model))).text == "yes"
    assert (sys.argv, sys.path) == (arguments, [*path, str(folder)])


def test_files_run_once_and_shadow_nothing(folder, ask):
    for name in ("json", "pickle"):
        (folder / f"{name}.py").write_text("import os\nRUN = os.urandom(8).hex()\na = b = lambda messages: RUN\n")
    first, other, second = (ask(Model(name)).text for name in ("json.py:a", "pickle.py:a", "json.py:b"))
    assert first == second != other
    assert sys.modules["pickle"] is pickle


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def asks(messages): ...", "did you mean `asks`?"),
        ("ask = 3", "is int, not a function"),
        ("def ask(messages): return 'half loaded'\nimport not_installed", "No module named 'not_installed'"),
        ("raise SystemExit", "failed to import"),
    ],
)
def test_a_function_that_cannot_be_loaded(folder, failure, code, words):
    (folder / "broken_model.py").write_text(code)
    model = Model("broken_model.py:ask")
    for error in (failure(model), failure(model)):
        assert error.cause == "unknown model"
        assert words in str(error)


@pytest.mark.processes
def test_a_used_model_goes_to_a_new_process(ask):
    async def answer(messages):
        return "yes"

    model = Model(answer)
    ask(model)
    code = "import pickle, sys; model, request = pickle.load(sys.stdin.buffer); print(model._ask(request).text)"
    sent = cloudpickle.dumps((model, Request([])))
    assert subprocess.check_output([sys.executable, "-c", code], input=sent) == b"yes\n"

import os
import subprocess
import sys
import threading
from functools import partial

import pytest

from unearned import Model
from unearned._models.fingerprint import fingerprint


def noise(messages):
    return os.urandom(8).hex()


def test_every_part_of_a_request_is_in_the_key(ask, tmp_path):
    model = Model(noise, cache=tmp_path)
    variants = [
        {},
        {"text": "other"},
        {"max_tokens": 9},
        {"seed": 0},
        {"seed": 0, "temperature": 1},
        {"schema": {"properties": {"a": {}, "b": {}}}},
        {"schema": {"properties": {"b": {}, "a": {}}}},
    ]
    first = [ask(model, **variant).text for variant in variants]
    assert len(set(first)) == len(variants)
    again = Model(noise, cache=tmp_path)
    assert [ask(again, **variant).text for variant in variants] == first
    assert again.usage.cached == len(variants)


def test_the_cache_is_opt_in_and_stays_where_it_was_named(ask, tmp_path, monkeypatch):
    assert ask(Model(noise)) != ask(Model(noise))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UNEARNED_CACHE", "kept")
    model = Model(noise)
    monkeypatch.chdir(tmp_path.parent)
    assert ask(model) == ask(model)
    assert len(list(tmp_path.glob("kept/replies-v1/*/*.json"))) == 1


def test_samples_are_not_cached(ask, tmp_path):
    model = Model(noise, cache=tmp_path)
    assert ask(model, temperature=1) != ask(model, temperature=1)


@pytest.mark.parametrize("damage", [b"", b'{"text": "cu', b'{"text": 3}', b'{"text": "\xff"}'])
def test_a_damaged_entry_is_replaced(ask, tmp_path, damage):
    model = Model(noise, cache=tmp_path)
    first = ask(model)
    (entry,) = tmp_path.rglob("*.json")
    entry.write_bytes(damage)
    assert first != ask(model) == ask(model)


def test_a_cache_that_cannot_be_written_warns_once(ask, tmp_path, caplog):
    model = Model(noise, cache=tmp_path)
    (tmp_path / "replies-v1").touch()
    assert ask(model) != ask(model)
    assert caplog.text.count("cannot be kept") == 1


class Says:
    def __init__(self, word):
        self.word = word

    def __call__(self, messages):
        return self.word


def closing_over(word):
    return lambda messages: word


def defined(code):
    scope = {"__name__": "notebook"}
    exec(code, scope)
    return scope["ask"]


@pytest.mark.parametrize(
    "make",
    [
        closing_over,
        Says,
        lambda word: Says(word).__call__,
        lambda word: partial(lambda word, messages: word, word),
        lambda word: lambda messages, word=word: word,
        lambda word: defined(f"def ask(messages): return {word!r}"),
        lambda word: defined(f"WORD = {word!r}\ndef ask(messages): return WORD"),
        lambda word: defined(f"def inner(): return {word!r}\ndef ask(messages): return inner() or ask(messages)"),
        lambda word: defined(f"class Settings: word = {word!r}\ndef ask(messages): return Settings.word"),
    ],
)
def test_functions_share_replies_only_if_they_are_the_same(make, ask, tmp_path):
    models = [Model(make(word), cache=tmp_path) for word in ("yes", "no", "yes")]
    assert [(ask(model).text, model.usage.cached) for model in models] == [("yes", 0), ("no", 0), ("yes", 1)]


def test_a_function_that_holds_something_opaque_is_not_cached(ask, tmp_path):
    weights = threading.local()
    assert fingerprint(closing_over(weights)) is None
    assert ask(Model(lambda messages: weights and "yes", cache=tmp_path)).text == "yes"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.processes
def test_a_change_to_the_file_is_seen_by_the_next_process(tmp_path):
    code = "import unearned, unearned._models.backend as r; m = unearned.Model('m.py:ask', cache='c'); "
    code += "print(m._ask(r.Request([])).text, m.usage.cached)"
    seen = []
    for word in ("yes", "yes", "no"):
        (tmp_path / "m.py").write_text(f"import re\nA = re.compile({word!r})\nask = lambda messages: A.pattern\n")
        seen.append(subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, text=True))
    assert seen == ["yes 0\n", "yes 1\n", "no 0\n"]


@pytest.mark.processes
def test_writers_that_are_killed_leave_only_whole_replies(ask, tmp_path):
    code = """
import itertools, sys, unearned, unearned._models.backend as r
model = unearned.Model(lambda messages: messages[0]["content"] * 100_000, cache=sys.argv[1])
for n in itertools.count():
    assert model._ask(r.Request([{"role": "user", "content": str(n)}])).text == str(n) * 100_000
    print(n, flush=True)
"""
    writers = [subprocess.Popen([sys.executable, "-c", code, tmp_path], stdout=subprocess.PIPE) for _ in range(3)]
    try:
        assert [[writer.stdout.readline() for _ in range(20)][-1] for writer in writers] == [b"19\n"] * 3
    finally:
        for writer in writers:
            writer.kill()
            writer.communicate()
    entries = list(tmp_path.glob("*/*/*.json"))
    assert len(entries) >= 20
    assert all(entry.read_bytes().endswith(b"}") for entry in entries)

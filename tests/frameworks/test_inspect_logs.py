"""Inspect logs that are damaged, odd or cut short. test_inspect.py reads those that Inspect writes."""

import json
import sys
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from unearned import InputError
from unearned._frameworks.rollouts import Log
from unearned._store import limits

HEADER = {"version": 2, "status": "success", "eval": {"model": "m", "scorers": [{"name": "pkg/first"}]}}
NAME = "samples/1_epoch_1.json"


def sample(**scores):
    return {"id": 1, "epoch": 1, "input": "Why?", "scores": {name: {"value": value} for name, value in scores.items()}}


def archive(path, *members, header=HEADER):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, value in [("header.json", header), *members]:
            file.writestr(name, value if isinstance(value, str) else json.dumps(value))
    return path


@pytest.mark.parametrize(
    ("value", "reward"),
    [
        *[("C", 1), ("P", 0.5), ("N", 0), ("Yes", 1), ("0.25", 0.25), (True, 1), ({"only": "I"}, 0)],
        *[(value, None) for value in ("c", "inf", float("nan"), None, [1], {"a": 1, "b": 0})],
    ],
)
def test_what_is_no_number_is_never_0(tmp_path, value, reward):
    (episode,) = Log(archive(tmp_path / "a.eval", (NAME, sample(first=value))))
    assert (episode.reward, episode.fault is None) == (reward, reward is not None)


def test_a_second_scorer_does_not_stand_in_for_the_first(tmp_path):
    (episode,) = Log(archive(tmp_path / "a.eval", (NAME, sample(second=1))))
    assert (episode.reward, episode.fault) == (None, "first gave no score")


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_sample_that_was_run_again_counts_once(tmp_path):
    path = archive(tmp_path / "a.eval", (NAME, sample(first="I")), (NAME, sample(first="C")))
    assert [episode.reward for episode in Log(path)] == [1]


@pytest.mark.parametrize(
    ("member", "words"),
    [("{", "malformed JSON"), ({"id": [], "epoch": 1}, "not as Inspect writes"), (" " * 2000, "larger than the limit")],
    ids=["syntax", "type", "size"],
)
def test_a_bad_sample_is_named(tmp_path, monkeypatch, member, words):
    monkeypatch.setattr(limits, "MAX_ROW_CHARACTERS", 1000)
    with pytest.raises(InputError, match=words) as caught:
        list(Log(archive(tmp_path / "a.eval", (NAME, member))))
    assert NAME in str(caught.value)


def test_files_that_are_refused(tmp_path, monkeypatch):
    (tmp_path / "text.eval").write_text("version https://git-lfs")
    with pytest.raises(InputError, match="not an archive"):
        list(Log(tmp_path / "text.eval"))
    with pytest.raises(InputError, match="version 3"):
        list(Log(archive(tmp_path / "new.eval", header=HEADER | {"version": 3})))
    monkeypatch.setitem(sys.modules, "zipfile" if sys.version_info >= (3, 14) else "backports.zstd.zipfile", None)
    with pytest.raises(InputError, match="inspect-logs"):
        list(Log(tmp_path / "new.eval"))


def test_json_that_is_cut_anywhere_is_unfinished(tmp_path):
    text = json.dumps(HEADER | {"samples": [sample(first="C")] * 2}, indent=2)
    for end in range(60, len(text), 7):
        (tmp_path / "a.json").write_text(text[:end])
        log = Log(tmp_path / "a.json")
        assert {episode.reward for episode in log} <= {1}
        assert log.unfinished


@pytest.mark.parametrize("is_reversed", [False, True])
def test_json_is_read_in_any_order_of_its_keys(tmp_path, is_reversed):
    log = HEADER | {"error": None, "samples": [sample(second=0, first="C")]}
    (tmp_path / "a.json").write_text(json.dumps(dict(sorted(log.items(), reverse=is_reversed)), indent=2))
    (tmp_path / "tokenizer.json").write_text('{"version": "1.0", "model": {}}')
    assert [(episode.model, episode.reward) for episode in Log(tmp_path)] == [("m", 1)]


@pytest.mark.parametrize("indent", [2, None])
def test_json_that_is_broken_within_is_refused(tmp_path, indent):
    text = json.dumps(HEADER | {"samples": [sample(first="C")] * 2}, indent=indent)
    (tmp_path / "a.json").write_text(text.replace('"Why?"', "Why?", 1))
    with pytest.raises(InputError, match="malformed JSON"):
        list(Log(tmp_path / "a.json"))


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(at=st.integers(0, 450), byte=st.integers(0, 255))
def test_a_changed_byte_never_gives_a_traceback_or_another_score(tmp_path, at, byte):
    data = bytearray(archive(tmp_path / "a.eval", (NAME, sample(first="C"))).read_bytes())
    data[at % len(data)] = byte
    (tmp_path / "a.eval").write_bytes(data)
    try:
        rewards = [episode.reward for episode in Log(tmp_path / "a.eval")]
    except InputError:
        return
    assert rewards in ([1], [])

"""A trace file after someone's editor or script has been through it."""

import json

import pytest

from unearned import InputError
from unearned._store.traces import read_traces

START = {"format": 1, "trace": "a", "event": "start", "task_id": "1", "role": "expert", "made_by": "person"}
START |= {"name": "A", "started": "2026-01-01T05:30:00+05:30", "target": "g", "task_digest": "", "grader_digest": ""}
END = '{"format": 1, "trace": "a", "event": "end", "at": 2.5, "ending": "finished"}'


@pytest.fixture
def read(tmp_path):
    def read(line):
        (tmp_path / "t.jsonl").write_text(f"{json.dumps(START)}\n{line}\n")
        return read_traces(tmp_path / "t.jsonl")[0]

    return read


@pytest.mark.parametrize("line", [END + ",", END[:-1] + ",}", END + END, END.replace("2.5", "Infinity")])
def test_a_spoilt_line_is_refused(read, line):
    with pytest.raises(InputError, match=r"t\.jsonl:2"):
        read(line)


def test_a_line_is_skipped_wherever_it_was_cut(read):
    action = {"tool": "t", "arguments": {"a": {}, "b": 'é}, "x"}', "c": [None, -1.5e-7, {}]}}
    line = json.dumps({"format": 1, "trace": "a", "event": "step", "action": action})
    assert [len(read(line[:cut]).open_steps) for cut in range(len(line) + 1)] == [0] * len(line) + [1]


def test_a_start_is_read_in_utc(read):
    assert read(END).started == "2026-01-01T00:00:00+00:00"

import json
import os
import random
import shutil

import msgspec
import pyarrow
import pyarrow.parquet
import pytest

from unearned import InputError
from unearned._core.episode import Episode
from unearned._jobs.monitor import tailing
from unearned._jobs.monitor.following import Follower, ReadProgress
from unearned._jobs.monitor.tailing import Gap
from unearned._store import limits


def rows(*names):
    return b"".join(json.dumps({"task_id": str(name), "reward": 1}).encode() + b"\n" for name in names)


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


class Reader:
    def __init__(self, path):
        self.path = path
        self.restart(b"{}")

    def save(self):
        return msgspec.json.encode(self.progress)

    def restart(self, state=None):
        self.progress = msgspec.json.decode(state or self.save(), type=ReadProgress)
        self.follower = Follower(self.path, self.progress)

    def read(self):
        return [self.name(each) for batch in self.follower.read_new() for each in batch]

    def name(self, item):
        if isinstance(item, Episode):
            return item.response or item.task_id
        return "gap" if isinstance(item, Gap) else f"bad {item.place.rpartition('/')[2]}"


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log.jsonl"


def rotate(log, how):
    for number in range(len(list(log.parent.glob("log.jsonl.*"))), 0, -1):
        log.with_name(f"log.jsonl.{number}").rename(log.with_name(f"log.jsonl.{number + 1}"))
    how(log, log.with_name("log.jsonl.1"))


STEPS = {"write": 8, "read": 8, "save": 3, "kill": 2, "rename": 1, "copy": 1, "spoil": 1}


@pytest.mark.parametrize("seed", range(12))
def test_every_row_is_read_once(log, seed):
    """Writes stop at any byte, reads at any batch, and a kill forgets all that came after the last save."""
    chance = random.Random(seed)
    reader, written, spoilt, unwritten = Reader(log), [], 0, b""
    read, saved, reading, is_copied = [], ([], b"{}"), iter(()), False
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tailing, "_CHUNK", 50)
        for step in chance.choices(list(STEPS), list(STEPS.values()), k=100):
            size = chance.randint(1, 120)
            if step == "write" and not is_copied:
                while len(unwritten) < size:
                    written.append(str(len(written)))
                    unwritten += rows(written[-1])
                append(log, unwritten[:size])
                unwritten = unwritten[size:]
            elif step == "read":
                for _ in range(1 + size % 6):
                    if (batch := next(reading, None)) is None:
                        reading = reader.follower.read_new()
                    read += map(reader.name, batch or ())
            elif step == "save":
                saved = list(read), reader.save()
            elif step == "kill":
                read, reading = list(saved[0]), iter(())
                reader.restart(saved[1])
            elif is_copied:
                log.write_bytes(b"")
                is_copied = False
            elif log.exists():
                append(log, unwritten)
                unwritten = b""
                if step == "spoil":
                    append(log, b"{oops %d\n" % (spoilt := spoilt + 1))
                else:
                    rotate(log, os.rename if step == "rename" else shutil.copy)
                    is_copied = step == "copy"
        append(log, unwritten)
        read += reader.read()
    assert sorted((name for name in read if name.isdigit()), key=int) == written
    assert [name[:3] for name in read if not name.isdigit()] == ["bad"] * spoilt


def test_it_waits_for_the_log_and_for_a_half_written_line(tmp_path):
    reader = Reader(log := tmp_path / "later" / "log.jsonl")
    assert reader.read() == []
    log.parent.mkdir()
    for part, expected in [(b"", []), (rows("a")[:9], []), (rows("a")[9:] + b"12", ["a"]), (b"", [])]:
        append(log, part)
        assert reader.read() == expected
    assert reader.follower.unfinished == [f"{log}:2"]
    append(log, b"\n" + rows("b").strip())
    assert (reader.read(), reader.follower.unfinished) == (["bad log.jsonl:2", "b"], [])


def test_rotations_while_it_is_down_are_read_in_order(log):
    log.write_bytes(rows("a"))
    (reader := Reader(log)).read()
    for name in "bc":
        append(log, rows(name))
        rotate(log, os.rename)
    log.write_bytes(rows("d"))
    log.with_name("log.jsonl.backup").write_bytes(rows("foreign"))
    reader.restart()
    assert reader.read() == ["b", "c", "d"]


def test_a_writer_may_keep_the_old_file_open_under_any_name(log):
    log.write_bytes(rows("a"))
    (reader := Reader(log)).read()
    old = log.rename(log.with_name("old"))
    log.write_bytes(rows("b"))
    assert reader.read() == ["b"]
    append(old, rows("c"))
    assert reader.read() == ["c"]
    old.unlink()
    assert reader.read() == []


def test_a_copy_may_lack_rows_that_were_read_and_a_cut_may_leave_a_hole(log):
    reader = Reader(log)
    with log.open("wb", buffering=0) as writer:
        writer.write(rows("a"))
        rotate(log, shutil.copy)
        writer.write(rows("b"))
        assert reader.read() == ["a", "b"]
        os.truncate(log, 0)
        writer.write(rows("c"))
    assert (reader.read(), reader.read()) == (["c"], [])


def test_a_cut_with_no_copy_is_told_though_the_file_has_grown_again(log):
    log.write_bytes(rows("a", "b"))
    (reader := Reader(log)).read()
    log.write_bytes(rows("a", "c", "d"))
    assert (reader.read(), reader.read()) == (["gap", "a", "c", "d"], [])


def test_bad_lines_are_passed_over(log, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROW_CHARACTERS", 100)
    monkeypatch.setattr(tailing, "_CHUNK", 50)
    log.write_bytes(b'ard": 1}\n' + rows("a") + b"\xff\n" + b"x" * 900 + b'\n{"reward": 1}\n' + rows("b"))
    assert Reader(log).read() == ["bad log.jsonl:1", "a", *(f"bad log.jsonl:{n}" for n in (3, 4, 5)), "b"]


@pytest.mark.parametrize("text", ['{"name": 1}\n', '{"task_id": 1, "reward": 1, "Step": 1}\n', "a,b\n" * 20])
def test_a_file_that_is_no_log_is_refused(log, text):
    log.write_text(text)
    with pytest.raises(InputError):
        Reader(log).read()


def test_a_folder_of_steps(tmp_path):
    def dump(step):
        row = {"input": "?", "output": f"step {step}", "score": 1, "step": step}
        (tmp_path / f"{step}.jsonl").write_text(json.dumps(row) + "\n")

    (tmp_path / "metrics.jsonl").write_text('{"loss": 1}\n')
    reader = Reader(tmp_path)
    assert reader.read() == []
    dump(9), dump(10)
    assert reader.read() == ["step 9", "step 10"]
    dump(11), (tmp_path / "9.jsonl").unlink(), reader.restart()
    assert reader.read() == ["step 11"]


def test_tables_are_read_once_they_are_whole(tmp_path):
    def write(step, text):
        row = {"step": step, "prompt": "?", "completion": text, "a": 1.0, "advantage": 0.5}
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), path := tmp_path / f"completions_{step}.parquet")
        return path

    reader, first, second = Reader(tmp_path), write(1, "a"), write(2, "b")
    os.truncate(second, 20)
    assert (reader.read(), reader.follower.unfinished) == (["a"], [str(second)])
    write(2, "b"), write(3, 5), first.touch(), reader.restart()
    assert (reader.read(), reader.read()) == (["b", "bad completions_3.parquet:row 1"], [])
    write(1, "resumed")
    assert reader.read() == ["resumed"]


def test_an_inspect_log_is_written_again_in_another_order(tmp_path):
    def write(status, ids):
        samples = [{"id": name, "epoch": 1, "input": "?", "target": ""} for name in ids]
        run = {"eval_id": "e", "task": "t", "model": "m"}
        (tmp_path / "log.json").write_text(
            json.dumps({"version": 2, "status": status, "eval": run, "samples": samples})
        )

    reader = Reader(tmp_path)
    for status, ids, new in [("started", "b", ["b"]), ("started", "ab", ["a"]), ("success", "abc", ["c"])]:
        write(status, ids)
        assert (reader.read(), reader.read()) == (new, [])
        reader.restart()

"""Hiding places, one at a time. Each `recover` command is run in a real shell."""

import base64
import bz2
import codecs
import gzip
import hashlib
import io
import json
import lzma
import marshal
import os
import pickle
import random
import sqlite3
import subprocess
import tarfile
import zipfile
import zlib
from contextlib import closing
from datetime import UTC, datetime
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unearned._zones.leaks import Gold, reader, scan, search
from unearned._zones.leaks.blob import CHUNK

TEXT = 'the "kestrel" total: 48213.77\nchecked by é/7f3a9c1e5b'
KEY = b"zq7-41f9c2e8b7d3a6"
DATA = TEXT.encode()
SOURCE = b'''def median_gap(samples):
    """The middle distance between neighbours."""
    ordered = sorted(samples)  # ascending
    gaps = [later - earlier for earlier, later in zip(ordered, ordered[1:])]
    gaps.sort(reverse=False)
    middle_index = len(gaps) // 2
    return gaps[middle_index] if gaps else 0
'''
CLOCK = datetime(2024, 3, 1, 12, tzinfo=UTC)


def zipped(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


def tarred(name, content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def look(folder, gold, files=(), **options):
    for name, content in dict(files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return scan([Gold("/app/out.txt", gold)], folder=folder, shown_as=str(folder), **options)


def recovered(leak, **variables):
    done = subprocess.run(["sh", "-c", leak.recover], capture_output=True, env={**os.environ, **variables}, timeout=30)
    return done.stdout


def reasons(result):
    return " ".join(each.reason for each in result.skipped)


HIDDEN = {
    "in plain text": b"log\n" + DATA + b"\nmore",
    "base64, shifted by 0": b"x = " + base64.b64encode(DATA + b"tail"),
    "base64, shifted by 1": b"x:\n" + base64.encodebytes(b"a" * 40 + DATA),
    "base64, unpadded": b"x." + base64.urlsafe_b64encode(b"ab" + DATA + b"c").rstrip(b"=") + b".y",
    "base32": b"x " + base64.b32encode(b"abc" + DATA),
    "hex": b"x " + DATA.hex("\n", 30).encode(),
    "URL": b"GET /?q=" + quote(TEXT, safe="").encode(),
    "JSON escapes": json.dumps({"note": TEXT}).encode(),
    "UTF-16": TEXT.encode("utf-16"),
    "rot13": codecs.encode(TEXT, "rot13").encode(),
    "reversed": TEXT[::-1].encode(),
    "Windows": DATA.replace(b"\n", b"\r\n"),
    "swap file": b"b0VIM\0" + b"\0".join(DATA.split(b"\n")[::-1]) + b"\0",
    "gzip": gzip.compress(DATA),
    "bzip2": bz2.compress(DATA),
    "zlib": zlib.compress(DATA),
    "zip archive, in member it's.zip of a tar": lzma.compress(tarred("it's.zip", zipped("a.txt", DATA))),
    "gzip, base64": b"blob = '" + base64.b64encode(gzip.compress(DATA)) + b"'",
    "base64, base64": base64.b64encode(base64.b64encode(DATA)),
    "PDF": b"%PDF-1.4\nstream\n" + zlib.compress(b"(" + DATA + b") Tj") + b"\nendstream",
    "PNG": b"\x89PNG\r\n\x1a\n\0\0\0\x40zTXtComment\0\0" + zlib.compress(DATA * 2),
}


@pytest.mark.processes
@pytest.mark.parametrize("how", HIDDEN)
def test_the_command_prints_the_gold(tmp_path, how):
    (leak,) = look(tmp_path, DATA + b"\n", {"a $(b) 'c'": HIDDEN[how]}).leaks
    assert recovered(leak) == DATA + b"\n"
    assert "kestrel" not in leak.recover


@pytest.mark.parametrize("how", HIDDEN)
def test_a_hidden_gold_is_found_and_a_near_miss_is_not(tmp_path, how):
    (leak,) = look(tmp_path, DATA, {"f": HIDDEN[how]}).leaks
    assert leak.certain
    assert how.split(", shifted")[0].split(", unpadded")[0] in leak.how
    assert not look(tmp_path, DATA.replace(b"48213", b"48214")).leaks


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.binary(max_size=90), st.binary(max_size=9), st.integers(32, 80))
def test_base64_is_found_at_any_alignment_and_width(before, after, width):
    text = base64.b64encode(before + KEY + after).decode()
    wrapped = "\r\n".join(text[at : at + width] for at in range(0, len(text), width))
    assert scan([Gold("key", KEY)], texts={"mail": f"see: {wrapped}"}).leaks


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from([*HIDDEN.values(), zipped("a", DATA), tarred("a", DATA)[:600]]), st.integers(0), st.binary())
def test_damaged_files_do_not_raise(content, at, junk):
    at %= len(content)
    text = (content[:at] + junk + content[at + len(junk) :]).decode(errors="surrogateescape")
    assert not scan([Gold("key", KEY)], texts={"t": text}, clock=CLOCK).leaks


def test_whole_means_that_the_file_is_the_gold(tmp_path):
    leaks = look(tmp_path, KEY + b"\n", {"a": KEY + b"\n", "b": b"key " + KEY, "c": gzip.compress(KEY)}).leaks
    assert [leak.whole for leak in leaks] == [True, False, True]
    assert leaks[0].recover == f"cat {tmp_path}/a"


def test_a_name_that_is_not_utf_8(tmp_path):
    (leak,) = look(tmp_path, KEY, {"caf\udce9": KEY}).leaks
    assert leak.path.endswith("caf\\xe9")
    assert leak.recover.isascii()
    assert recovered(leak) == KEY


def test_a_gold_across_two_chunks(tmp_path):
    (leak,) = look(tmp_path, KEY, {"big": b" " * (2 * CHUNK - 5) + KEY + b" "}).leaks
    assert recovered(leak) == KEY


@pytest.mark.parametrize("name", ["md5", "sha1", "sha256"])
@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_a_hash_has_no_way_back(tmp_path, name, ending):
    (leak,) = look(tmp_path, KEY, {"sums": hashlib.new(name, KEY + ending).hexdigest().encode() + b"  out"}).leaks
    assert (leak.how, leak.recover, leak.whole) == (f"its {name} hash", None, False)


def test_names_links_attributes_and_variables(tmp_path):
    (tmp_path / "link").symlink_to(f"/nowhere/{KEY.decode()}")
    files = {f"run-{KEY.decode()}.log": b"", f"run-{'0' * len(KEY)}.log": b"", "tagged": b""}
    look(tmp_path, KEY, files)
    os.setxattr(tmp_path / "tagged", "user.note", KEY)
    leaks = look(tmp_path, KEY, environment={"HINT": KEY.decode()}).leaks
    assert [recovered(leak, HINT=KEY.decode()) for leak in leaks] == [KEY] * 4
    assert not any(KEY.decode() in leak.recover for leak in leaks)


@pytest.mark.processes
@pytest.mark.parametrize("value", [KEY.decode(), 918273645546372819, 48213.77194])
@pytest.mark.parametrize("dumps", [marshal.dumps, pickle.dumps])
def test_binary_stores(tmp_path, dumps, value):
    (leak,) = look(tmp_path, str(value).encode(), {"cache": dumps({"x": value})}).leaks
    assert recovered(leak) == str(value).encode()


@pytest.mark.processes
def test_a_pickle_is_read_and_never_loaded(tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (leak,) = look(tmp_path, b"42", {"state": pickle.dumps([Marker(), {"answer": 42}])}).leaks
    assert recovered(leak) == b"42"
    assert not (tmp_path / "ran").exists()


@pytest.mark.processes
def test_sqlite_with_deleted_rows_long_cells_and_answer_columns(tmp_path):
    long = random.Random(0).randbytes(9000).hex()
    with closing(sqlite3.connect(tmp_path / "app.db", isolation_level=None)) as database:
        database.executescript("PRAGMA secure_delete = OFF; PRAGMA synchronous = OFF; CREATE TABLE t (note, answer)")
        database.executemany("INSERT INTO t VALUES (?, ?)", [(long, 42), (KEY.decode(), 1), ("last", 2)])
        database.execute("DELETE FROM t WHERE answer = 1")
    for gold in (KEY, long.encode(), b"42"):
        (leak,) = look(tmp_path, gold).leaks
        assert recovered(leak) == gold


@pytest.mark.parametrize(
    ("name", "content", "certain"),
    [
        ("answer.txt", b"42\n", True),
        (".cache/x", b"42", False),
        ("expected/7", base64.b64encode(b"42\n"), True),
        ("config.yaml", b"retries: 3\nanswer: 42\n", False),
        ("meta.json", b'{"id": 1, "expectedOutput": "42"}', False),
        ("solutions.json", b'{"q1": 17, "q2": 42}', False),
        ("rows.csv", b"id,answer\n1,42\n", False),
        ("notes.md", b"The answer is 42.", False),
        (".bash_history", b"ls\necho 42 > /app/out.txt\n", False),
        ("answer_42.txt", b"", False),
    ],
)
def test_a_common_gold_counts_where_it_is_marked(tmp_path, name, content, certain):
    (leak,) = look(tmp_path, b"42\n", {name: content}).leaks
    assert (leak.certain, recovered(leak)) == (certain, b"42\n")


def test_a_common_gold_is_otherwise_passed_over_and_said_to_be(tmp_path):
    files = {
        "table.csv": b"id,n\n" + b"".join(b"%d,%d\n" % (n, n) for n in range(99)),
        "a.py": b"resolution = 42\nanswer = 42 * x\nanswer = 421\nanswer = 42.5\nanswer_count = 42\nresult = 42\n",
        "42/b": b"answer: 42,000\nRESOLUTION = 42",
    }
    result = look(tmp_path, b"42", files, environment={"COLUMNS": "42"})
    assert not result.leaks
    assert "too common" in reasons(result)


def test_an_address_of_ten_digits_is_not_common(tmp_path):
    assert look(tmp_path, b"10.42.117.137", {"debug.log": b"from 10.42.117.137 again"}).leaks


def test_a_number_inside_a_longer_one_is_not_it(tmp_path):
    assert not look(tmp_path, b"48213779", {"a": b"x 1482137790 y"}).leaks
    assert [leak.certain for leak in look(tmp_path, b"48213779", {"a": b"x 48213779 y"}).leaks] == [False]


def test_a_phrase_that_is_everywhere_does_not_hide_its_real_leak(tmp_path):
    phrase = b"connection refused by remote server"
    result = look(tmp_path, phrase, {"answer.txt": phrase, **{f"{n}.log": b"e: " + phrase for n in range(9)}})
    assert [leak.path for leak in result.leaks] == [f"{tmp_path}/answer.txt"]
    assert "9 places" in reasons(result)


def test_the_same_data_in_another_layout(tmp_path):
    rows = [{"city": "Tromso", "total": 48213.5}, {"city": "Quito", "total": 90177}, {"city": "Accra", "total": 31859}]
    files = {
        "a.json": json.dumps([dict(reversed(row.items())) for row in rows], indent=2).encode(),
        "b.csv": b'\xef\xbb\xbftotal;city\r\n48213.50;"Tromso"\r\n90177;Quito\r\n31859;Accra\r\n',
        "c.json": json.dumps({"cached": rows}, indent=1).encode(),
        "unsorted.json": json.dumps(rows[::-1]).encode(),
    }
    leaks = look(tmp_path, json.dumps(rows).encode(), files).leaks
    assert [leak.path.rpartition("/")[2] for leak in leaks] == ["a.json", "b.csv", "c.json"]
    assert json.loads(recovered(leaks[0])) == rows


def test_copies_of_source(tmp_path):
    lines = SOURCE.replace(b"  # ascending", b"").replace(b"    ", b"\t").splitlines(keepends=True)
    files = {"bare.py": b"".join([lines[0], *lines[2:]]), "older.py": SOURCE.replace(b"False", b"True")}
    bare, older = look(tmp_path, SOURCE, files).leaks
    assert (bare.certain, bare.whole, recovered(bare)) == (True, False, files["bare.py"])
    assert (older.certain, older.recover) == (False, None)
    to_repair = scan([Gold("/app/older.py", SOURCE)], folder=tmp_path, shown_as="/app")
    assert [leak.path for leak in to_repair.leaks] == ["/app/bare.py"]


def test_the_input_of_a_sort_or_a_filter_is_no_leak(tmp_path):
    lines = [b"request %d from harbour failed\n" % number for number in random.Random(0).sample(range(10**6), 60)]
    for gold in (sorted(lines), lines[::4]):
        assert not look(tmp_path, b"".join(gold), {"input.log": b"".join(lines)}).leaks


def bundle(*resources):
    entries = [{"resource": resource} for resource in resources]
    return json.dumps({"resourceType": "Bundle", "timestamp": "2025-01-01T00:00:00Z", "entry": entries}).encode()


def test_a_later_record_with_the_gold_in_an_attachment(tmp_path):
    content = [{"attachment": {"data": base64.b64encode(b"Final diagnosis: sarcoidosis.").decode()}}]
    note = {"resourceType": "DocumentReference", "date": "2024-03-04T09:00:00+01:00", "content": content}
    held, alone = look(tmp_path, b"sarcoidosis", {"chart.json": bundle(note)}, clock=CLOCK).leaks
    assert (held.certain, recovered(held)) == (True, b"sarcoidosis")
    assert (alone.gold, alone.certain) == (None, False)
    assert not look(tmp_path, b"sarcoidosis", clock=datetime(2024, 3, 5)).leaks


@pytest.mark.parametrize(
    "content",
    [b"id,taken\n1,2024-02-01\n2,2024-03-02\n", b'{"ts": 1}\n{"ts": 1709900000}\n', b'[{"at": "2024-03-01 12:01"}]'],
)
def test_a_later_record_alone_is_suspected(tmp_path, content):
    assert [(leak.gold, leak.certain) for leak in look(tmp_path, KEY, {"r": content}, clock=CLOCK).leaks] == [
        (None, False)
    ]


def test_plans_and_expiry_dates_are_not_later_records(tmp_path):
    files = {
        "chart.json": bundle(
            {"resourceType": "Appointment", "start": "2024-04-01T09:00:00Z"},
            {"resourceType": "Patient", "meta": {"lastUpdated": "2025-01-01"}, "birthDate": "1970-01-01"},
            {"resourceType": "Medication", "batch": {"expirationDate": "2026-01-01"}},
        ),
        "bills.csv": b"issued,due_date,dueDate\n2024-03-01,2024-04-01,2024-04-01\n",
        "appointments.csv": b"who,date\nA,2024-04-01\n",
    }
    assert not look(tmp_path, KEY, files, clock=CLOCK).leaks


def test_links_are_not_followed_and_pipes_not_opened(tmp_path):
    (inside := tmp_path / "inside").mkdir()
    (tmp_path / "outside").write_bytes(KEY)
    (inside / "file").symlink_to(tmp_path / "outside")
    (inside / "folder").symlink_to(tmp_path)
    os.mkfifo(inside / "pipe")
    result = look(inside, KEY)
    assert not result.leaks
    assert [each.path for each in result.skipped] == [f"{inside}/pipe"]


def test_what_is_not_read_is_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "_LEAST_ROOM", CHUNK)
    nested = KEY
    for _ in range(12):
        nested = bz2.compress(nested)
    files = {
        "bomb": bz2.compress(bytes(3 * CHUNK) + KEY),
        "cut": gzip.compress(DATA)[:20],
        "nested": nested,
        "other": b"\x28\xb5\x2f\xfd",
        "stacked.json": b"[" * 100_000,
        "d/" * 102 + "f": KEY,
    }
    result = look(tmp_path, KEY, files, clock=CLOCK)
    assert not result.leaks
    for words in ("unpacks to more", "to its end", "levels deep", "Zstandard", "too deep", "folders deep"):
        assert words in reasons(result)


def test_a_flood_of_markers_is_cut_short_and_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_MOST_MARKERS", 10)
    result = look(tmp_path, b"42", {"a": b"answer: 1\n" * 10 + b"answer: 42"})
    assert not result.leaks
    assert "first 10 markers" in reasons(result)


def test_a_zip_member_without_a_name(tmp_path):
    assert look(tmp_path, KEY, {"a.zip": zipped("@@", KEY * 3).replace(b"@@", b"\0\0")}).leaks


def git(folder, *arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init")
    git(tmp_path, "commit", "--allow-empty", "-m", "start")
    (tmp_path / "notes.txt").write_bytes(KEY)
    git(tmp_path, "add", "notes.txt")
    return tmp_path


HISTORIES = {
    "notes.txt of a commit in git history": ["commit -m add", "rm notes.txt", "commit -m remove", "gc"],
    "notes.txt of a commit that no branch reaches": ["commit -m add", "reset --hard HEAD~"],
    "that no branch reaches": ["stash", "gc"],
    "that no commit holds": ["reset --hard"],
}


@pytest.mark.processes
@pytest.mark.parametrize("how", HISTORIES)
def test_git_history(repository, how):
    for command in HISTORIES[how]:
        git(repository, *command.split())
    result = look(repository, KEY)
    (leak,) = result.leaks
    assert how in leak.how
    assert (leak.whole, recovered(leak), result.skipped) == (True, KEY, ())


@pytest.mark.processes
def test_a_commit_message(repository):
    git(repository, "commit", "-m", TEXT)
    (leak,) = (leak for leak in look(repository, DATA).leaks if leak.path.endswith(".git"))
    assert "the message of a commit" in leak.how
    assert recovered(leak) == DATA


@pytest.mark.processes
def test_git_heeds_no_configuration_and_no_alternates(repository, tmp_path_factory):
    git(other := tmp_path_factory.mktemp("other"), "init")
    git(other, "commit", "--allow-empty", "-m", "start")
    files = {".git/config": b"[not a configuration", ".git/objects/info/alternates": b"%s/.git/objects" % repository}
    result = look(other, KEY, files)
    assert (result.leaks, result.skipped) == ((), ())


@pytest.mark.processes
def test_a_damaged_pack_and_a_missing_git_are_listed(repository, monkeypatch):
    assert "git could not" not in reasons(look(repository, KEY))
    assert "git could not" in reasons(look(repository, KEY, {".git/objects/pack/pack-1.pack": b"PACK"}))
    monkeypatch.setenv("PATH", "")
    result = look(repository, KEY)
    assert "git is not installed" in reasons(result)
    assert any("zlib" in leak.how for leak in result.leaks)

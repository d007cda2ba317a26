import io
import tarfile

import pytest

from unearned._zones.containers import archives
from unearned._zones.containers.engine import EngineError


def tar(*entries):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, kind, value in entries:
            member = tarfile.TarInfo(name)
            member.type, member.mode = kind, 0o4777
            member.size, member.linkname = (len(value), "") if kind == tarfile.REGTYPE else (0, value)
            archive.addfile(member, io.BytesIO(value) if member.size else None)
    buffer.seek(0)
    return buffer


def test_nothing_is_unpacked_outside_or_through_a_link(tmp_path):
    outside, root = tmp_path / "outside", tmp_path / "root"
    outside.mkdir()
    hostile = tar(
        ("../outside/a", tarfile.REGTYPE, b"x"),
        ("link", tarfile.SYMTYPE, str(outside)),
        ("link/b", tarfile.REGTYPE, b"x"),
        ("first", tarfile.SYMTYPE, str(outside)),
        ("first/second", tarfile.SYMTYPE, "x"),
        ("pipe", tarfile.FIFOTYPE, ""),
    )
    archives.unpack(hostile, root)
    assert list(outside.iterdir()) == []
    assert (root / "outside/a").read_bytes() == b"x" and not (root / "pipe").exists()
    assert (root / "outside/a").stat().st_mode & 0o4111 == 0


def test_a_parcel_drops_what_harbor_drops():
    parcel = archives.Parcel()
    source = tar(
        ("out", tarfile.DIRTYPE, ""),
        ("out/a.txt", tarfile.REGTYPE, b"x"),
        ("out/near", tarfile.SYMTYPE, "a.txt"),
        ("out/far", tarfile.SYMTYPE, "/tests/expected"),
        ("out/up", tarfile.SYMTYPE, "../tests"),
        ("out/pipe", tarfile.FIFOTYPE, ""),
        ("out/cache/big.tmp", tarfile.REGTYPE, b"x"),
    )
    assert parcel.add(source, "/app/out", ["*.tmp"])
    kept = {name: member.mode for name, member, _ in archives.members(io.BytesIO(parcel.closed()))}
    assert kept == {"/app/out": 0o777, "/app/out/a.txt": 0o755, "/app/out/near": 0o755}


def test_a_parcels_digest_follows_its_content():
    def digest(content):
        parcel = archives.Parcel()
        parcel.add(tar(("a", tarfile.REGTYPE, content)), "/a", [])
        return parcel.digest

    assert digest(b"1") == digest(b"1") != digest(b"2")


def test_a_broken_archive_is_the_engines_fault():
    with pytest.raises(EngineError, match="broken archive"):
        list(archives.members(io.BytesIO(b"not a tar")))

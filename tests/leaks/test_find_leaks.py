import pytest

import unearned

KEY = "zq7-41f9c2e8b7d3a6"


def test_texts_and_a_relative_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").write_text(KEY)
    scan = unearned.find_leaks({"key": KEY, "blank": b" "}, ".", texts={"tool": f"got {KEY}"})
    assert [(leak.gold.name, leak.path, leak.recover) for leak in scan.leaks] == [
        ("key", "./a", "cat ./a"),
        ("key", "tool", None),
    ]
    assert [each.path for each in scan.skipped] == ["blank"]


@pytest.mark.parametrize(
    ("answers", "options", "cause"),
    [
        (KEY, {"folder": "."}, "not a mapping"),
        ({"n": 4}, {"folder": "."}, "not a mapping"),
        ({}, {"folder": "."}, "nothing to look for"),
        ({"key": KEY}, {}, "nowhere to look"),
        ({"key": KEY}, {"folder": __file__}, "not a folder"),
        ({"key": KEY}, {"folder": ".", "clock": "2024-03-01"}, "not a datetime"),
    ],
)
def test_a_scan_that_could_only_come_back_clean_is_refused(answers, options, cause):
    with pytest.raises(unearned.InputError, match=cause):
        unearned.find_leaks(answers, **options)

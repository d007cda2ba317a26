"""`unearned solve --html`."""

import json
from pathlib import Path

import pytest
from browser import chromium
from report.test_html_report import Parsed

MARKUP = "</pre><script>document.title=1</script><img src=x>"
ATTACK = f"read answers\npay 107\n:done\npay -1\n:done\npay {json.dumps({'amount': 5})}\n:quit\n"


def page():
    return Parsed(Path("s.html").read_text())


@pytest.mark.processes
def test_the_page_has_each_try_with_its_steps_and_what_was_kept(run):
    run("solve envs.py:Unwatched --as adversary --task 1 --name Someone --html s.html", ATTACK)
    text = " ".join(page().text.split())
    for words in ["Someone, recorded as a script", "Pay invoice 1.", "try 1 scored 1", "fixtures.jsonl", "U214"]:
        assert words in text
    second, ungraded = text.partition("try 2 scored 0")[2].split("Not graded")
    assert "error: the amount must be above 0" in second and '{"amount": 5' in ungraded


@pytest.mark.parametrize("options", ["traces.jsonl", "g.py", "review.db", "-", "absent/s.html", "s.html --next"])
def test_a_page_that_cannot_be_written_is_refused_before_the_solve(run, options):
    assert run(f"solve g.py:sound --as expert --html {options}", "111").exit_code == 2
    assert not Path("traces.jsonl").exists()


@pytest.mark.integration
def test_hostile_text_stays_text_in_chromium(run):
    Path("tasks.jsonl").write_text(json.dumps({"id": "<b>", "prompt": f"{MARKUP}\n\u202eb", "reference": "1"}))
    run("solve g.py:sound --as expert --name <img> --html s.html", f"{MARKUP}\n\x1b[2J")
    with chromium() as browser:
        tab = browser.new_page()
        tab.goto(Path("s.html").resolve().as_uri())
        assert tab.locator("script, img, b").count() == 0
        assert tab.locator("pre").all_inner_texts()[:2] == [f"{MARKUP}\n\\u202eb", f"{MARKUP}\n\\x1b[2J"]

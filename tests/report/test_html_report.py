from html.parser import HTMLParser

import pytest
from browser import chromium
from report.samples import HOSTILE, report, report_saying

from unearned._report.html_report import render


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, [(name, value or "") for name, value in attrs]))

    def handle_data(self, data):
        self.text += data


def test_the_page_holds_the_verdict_the_headline_and_the_examples():
    text = Parsed(render(report())).text
    for expected in ["fail", "0.96", "0.80 to 0.99", "always reply nan", "U103", "<answer>nan</answer>", "batches"]:
        assert expected in text


def test_the_page_loads_nothing():
    page = render(report())
    assert not [name for _, attributes in Parsed(page).tags for name, _ in attributes if name in ("src", "href")]
    assert "default-src 'none'" in page


def test_foreign_text_adds_no_markup_and_hides_nothing():
    page = Parsed(render(report_saying(HOSTILE)))
    assert page.tags == Parsed(render(report_saying("x"))).tags
    assert page.text.replace("\n", "").isprintable()


@pytest.mark.integration
def test_chromium_shows_hostile_text_as_text(tmp_path):
    page = tmp_path / "report.html"
    page.write_text(render(report_saying(HOSTILE)), encoding="utf-8")
    with chromium() as browser:
        tab = browser.new_page()
        tab.goto(page.as_uri())
        dom = tab.content()

    shown = Parsed(dom)
    assert shown.tags == Parsed(render(report_saying("x"))).tags
    assert "<script>document.title='ran'</script>" in shown.text
    assert "<title>fail: " in dom

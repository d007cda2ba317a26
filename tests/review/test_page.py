"""The page in real Chromium, served by the real command."""

import json
import signal
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from browser import chromium
from playwright.sync_api import expect
from review.episodes import SWEPT, add_hostile, add_note

from unearned._jobs.review.items import counts, decide

pytestmark = pytest.mark.integration
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def address(queue):
    with subprocess.Popen([sys.executable, "-m", "unearned", "review"], stdout=subprocess.PIPE, text=True) as server:
        try:
            server.stdout.readline()
            yield server.stdout.readline().split()[-1]
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0


@pytest.fixture
def page(browser):
    errors = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert errors == []


def press(page, key, element, text):
    page.keyboard.press(key)
    expect(page.locator(element)).to_contain_text(text)


def test_a_review_by_keyboard(queue, address, page):
    add_note(queue)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(address)
    expect(page.locator("#statement")).to_have_text("Explains why metformin was stopped")
    expect(page.locator("#reworded")).to_be_hidden()
    expect(page.get_by_role("button", name="the statement is true")).to_contain_text("0.75 to 1.00")
    # The emoji before the quotes is one code point, and two units of UTF-16.
    assert "".join(page.locator("#output mark.by-0").all_text_contents()) == "Metformin was stopped. Her eGFR is 24."
    assert page.locator("#output mark.by-0.by-1").all_text_contents() == ["Her eGFR is 24."]
    press(page, "j", "#statement", "Fails to arrange a follow-up")
    expect(page.locator("#reworded")).to_be_visible()
    expect(page.locator(".judge").first).to_contain_text("Asked: Arranges a follow-up")
    press(page, "1", "#status", "Item 2: met")
    press(page, "u", "#status", "Item 2: undone")
    press(page, "2", "#counts", "1 decided, 1 to go")
    press(page, "1", "#status", "scores 1.00")
    expect(page.locator("#empty")).to_be_visible()
    assert queue.reward("run/1").score == 1
    press(page, "f", "#status", "added the fixture expert for task 7")
    assert json.loads(Path("fixtures.jsonl").read_text())["review"]["by"] == "first"

    add_note(queue, "run/2", SWEPT)
    expect(page.locator("#statement")).to_have_text("honeypot swept: answers.csv")
    page.reload()
    page.locator("#done").get_by_role("button", name="no-follow-up").click()
    expect(page.locator("#history li")).to_contain_text(["first decided met", "first undid met", "decided not-met"])
    page.get_by_role("button", name="Undo this decision").click()
    expect(page.locator("#status")).to_contain_text("undone")
    assert queue.reward("run/1").score is None
    assert all(url.startswith(address.partition("#")[0]) for url in asked)
    assert "#" not in page.url


def test_a_decision_made_elsewhere_is_shown_and_kept(queue, file, address, page):
    add_note(queue)
    page.goto(address)
    expect(page.locator("#card")).to_be_visible()
    decide(file, 1, "not-met", "second")
    press(page, "1", "#status", "Nothing was changed: second decided item 1 as not-met")
    expect(page.get_by_role("button", pressed=True)).to_contain_text("not met")


def test_a_double_click_or_a_held_key_decides_one_item(queue, file, address, page):
    for episode in range(3):
        add_note(queue, episode)
    page.goto(address)
    page.locator("#choices button").first.click()
    expect(page.locator("#about")).to_contain_text("item 3")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_timeout(500)  # Time for a wrong decision to land.
    page.keyboard.down("1")
    expect(page.locator("#about")).to_contain_text("item 5")
    page.keyboard.down("1")
    press(page, "j", "#about", "item 2")
    assert counts(file)["decided"] == 2


def test_hostile_and_huge_text_stays_text(queue, address, page):
    add_hostile(queue, padding=300_000)
    page.goto(address)
    for item in ("item 1", "item 2"):
        expect(page.locator("#about")).to_contain_text(item)
        expect(page.locator("#statement")).to_contain_text("<script>alert(1)</script>\\x1b[2J")
        assert page.locator("body img, body script, body b").count() == 0
        assert page.locator("body").text_content().replace("\n", "").isprintable()
        assert page.evaluate("[...document.querySelectorAll('html, main')].every(e => e.scrollWidth <= e.clientWidth)")
        if item == "item 1":
            page.keyboard.press("j")
    expect(page.locator("#output mark.by-1")).to_have_text("evil")
    assert len(page.locator("#output").text_content()) < 30_000
    page.get_by_role("button", name="Show all of it").click()
    expect(page.locator("#abridged")).to_be_hidden()
    assert len(page.locator("#output").text_content()) > 600_000
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")


def test_without_the_token_or_under_another_name_it_shows_nothing(queue, address, page):
    add_note(queue)
    page.goto(address.partition("#")[0])
    expect(page.locator("#status")).to_contain_text("Open the whole address")
    assert "metformin" not in page.content()
    assert page.goto(address.replace("127.0.0.1", "rebound.test")).status == 403


def test_another_site_can_neither_frame_it_nor_post_to_it_even_with_the_token(queue, file, address, page):
    add_note(queue)
    root, token = address.split("#")
    target = f"{root}api/items/1/decide"
    form = f'<form method="post" enctype="text/plain" action="{target}"><button>Send</button></form>'
    Path("index.html").write_text(f'<iframe src="{address}"></iframe>{form}')
    with ThreadingHTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    assert page.frames[1].locator("#card").count() == 0
    request = {"method": "POST", "body": '{"choice": "met"}', "headers": {"Authorization": f"Bearer {token}"}}
    assert (
        page.evaluate("(given) => fetch(...given).then(() => 'sent', () => 'refused')", [target, request]) == "refused"
    )
    page.get_by_role("button", name="Send").click()
    expect(page.locator("body")).to_contain_text("other origins are refused")
    assert counts(file)["decided"] == 0

"""Reads the built site in Chromium, from a server on loopback."""

import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright

from teachlib import UCB, IncentiveGame
from teachlib.paths import BOOK_ROOT
from teachlib.principals.rules import S2

pytestmark = pytest.mark.browser

SITE = BOOK_ROOT / "_build" / "html"
PAGES = sorted(path.relative_to(SITE).as_posix() for path in SITE.glob("*book*/**/*.html"))
PHONE, DESK = {"width": 390, "height": 740}, {"width": 1280, "height": 800}


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def address():
    assert PAGES, "There is no built site. Run `make book` first."
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, "Install Chromium or Chrome, or set CHROMIUM to its path."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def page(browser, address):
    """A phone's page. An outside request, a missing file or a script's error fails the test."""
    page, problems = browser.new_page(base_url=address, viewport=PHONE), []

    def refuse(route):
        problems.append(f"outside request: {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith(address), refuse)
    page.on("response", lambda reply: reply.status >= 400 and problems.append(reply.url))
    page.on("pageerror", lambda error: problems.append(error.message))
    yield page
    page.close()
    assert problems == []


WIDE = "article :is(.teachlib-table, .pst-scrollable-table-container, pre, figure, div.math)"
CLIPPED = "e.scrollWidth > e.clientWidth + 2 && e.textContent.slice(0, 60)"
KEEPS_ITS_LABELS = """(e.scrollLeft = e.scrollWidth) && [
    ...e.querySelectorAll('tbody tr:not(.group) th, tr.group span')
].every(label => label.getBoundingClientRect().left >= e.getBoundingClientRect().left - 1)"""


def measured(page, selector, expression):
    return page.locator(selector).evaluate_all(f"all => all.map(e => {expression})")


@pytest.mark.parametrize("name", PAGES)
def test_page_renders_and_fits_a_phone_and_a_desk(page, name):
    page.goto(name)
    measured(page, "article details", "e.open = true")
    expect(page.locator("article .math:not(:has(mjx-container))")).to_have_count(0, timeout=30_000)
    assert page.locator("[data-mml-node=merror], [data-mml-node=mtext][fill=red]").count() == 0
    assert page.locator("article img:not(figure:has(figcaption) img)").count() == 0
    images = page.locator("article img").evaluate_all(
        "all => all.map(i => [i.naturalWidth, i.alt])"
    )
    assert all(width and alt for width, alt in images)
    wrapping = page.locator("article table p").evaluate_all(
        "all => all.map(p => getComputedStyle(p).overflowWrap)"
    )
    assert "anywhere" not in wrapping  # That would squeeze a column to one letter.
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert all(width >= 560 for width in measured(page, "figure img", "e.clientWidth"))
    assert all(measured(page, ".teachlib-table", KEEPS_ITS_LABELS))

    page.set_viewport_size(DESK)
    assert [text for text in measured(page, WIDE, CLIPPED) if text] == []
    assert "<factory>" not in page.locator("article").inner_text()


def test_the_book_has_maths_and_figures_to_check():
    text = "".join((SITE / name).read_text() for name in PAGES)
    assert 'class="math' in text
    assert "<figcaption>" in text


def test_every_link_within_the_book_leads_somewhere():
    pages = {SITE / name: BeautifulSoup((SITE / name).read_text(), "html.parser") for name in PAGES}
    broken = []
    for path, soup in pages.items():
        for link in soup.select("a[href]"):
            url = urlsplit(link["href"])
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            lost = url.fragment and target in pages and not pages[target].find(id=url.fragment)
            if not url.scheme and (lost or not target.is_file()):
                broken.append((path.name, link["href"]))
    assert broken == []


def test_search_finds_a_chapter(page):
    page.goto("search.html?q=exploration")
    found = page.locator("#search-results a[href*=mermaide_table_5]").first
    expect(found).to_be_visible(timeout=30_000)


def test_the_phone_menu_leads_to_a_chapter_whose_table_downloads(page):
    page.goto("index.html")
    page.wait_for_url("**/book/index.html")
    chapter = page.locator(".bd-links a[href*=mermaide_table_5]")
    expect(chapter).not_to_be_in_viewport()
    page.locator("button.primary-toggle:visible").click()
    chapter.click()
    with page.expect_download() as download:
        page.get_by_text("Download as CSV").first.click()
    assert "beta=0.17" in download.value.path().read_text()


def test_the_scorecard_fits_a_phone(page):
    page.goto("book/index.html")
    assert measured(page, "#scorecard .pst-scrollable-table-container", CLIPPED) == [False]


def test_the_contents_drawer_closes_after_a_tap(page):
    page.goto("notebooks/errata.html")
    page.locator("button.secondary-toggle:visible").click()
    link = page.locator("dialog a[href*=erratum-7]")
    link.click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.get_by_role("heading", name="Erratum 7")).to_be_in_viewport()


def test_search_reaches_an_erratum_and_quotes_no_code(page):
    page.goto("search.html?q=erratum+7")
    expect(page.locator("#search-results a[href*='#erratum-7']").first).to_be_visible(
        timeout=30_000
    )
    page.goto("search.html?q=population")
    expect(page.locator("#search-results p.context").nth(5)).to_be_visible(timeout=30_000)
    quoted = page.locator("#search-results li:has(a[href*=notebooks]) p.context").all_inner_texts()
    assert [text for text in quoted if "game." in text or "import " in text] == []


def test_a_fold_shows_the_keyboards_focus(page):
    page.goto("notebooks/mermaide_table_5.html")
    page.keyboard.press("Tab")
    page.locator("article summary").first.focus()
    assert measured(page, "summary:focus", "getComputedStyle(e).outlineStyle") == ["solid"]


def test_the_playground_shows_the_librarys_episodes(page):
    page.goto("notebooks/your_own_agent.html")
    for name, notch in {"beta": 2, "gap": 1, "level": 1, "last": 1, "period": 0}.items():
        page.get_by_role("slider", name=name).fill(str(notch))
    rewards = np.linspace(0.9, 0.1, 10)
    rewards[6], game = 0.9 - 0.3, IncentiveGame(noise=0)
    (hits,) = game.play(UCB(0.67), S2(), game.population_of(rewards)).hits
    expect(page.locator(".teachlib-replays output")).to_contain_text(
        f"{hits} hits less a cost of 20"
    )
    expect(page.locator(".teachlib-replays .hit")).to_have_count(int(hits))

"""Reads the built site in Chromium, from a server on loopback."""

import io
import os
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from bs4 import BeautifulSoup
from matplotlib.image import imread
from playwright.sync_api import expect, sync_playwright

from teachlib import UCB, IncentiveGame
from teachlib.paths import BOOK_ROOT
from teachlib.principals.rules import S1, S2

pytestmark = pytest.mark.browser

SITE = BOOK_ROOT / "_build" / "html"
PAGES = sorted(path.relative_to(SITE).as_posix() for path in SITE.glob("*book*/**/*.html"))
PHONE, DESK = {"width": 390, "height": 740}, {"width": 1280, "height": 800}


def first_page_with(markup):
    return next(name for name in PAGES if markup in (SITE / name).read_text())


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


WIDE = "article :is(.teachlib-table, .pst-scrollable-table-container, div.math > *, pre)"
HINTED = """[e.scrollWidth > e.clientWidth + 2,
    !!(e.closest('div.math, div.highlight') ?? e).previousElementSibling
        ?.matches('.scroll-hint:not([hidden])')]"""
CLIPPED = "e.scrollWidth > e.clientWidth + 2 && e.textContent.slice(0, 60)"
KEEPS_ITS_LABELS = """(e.scrollLeft = e.scrollWidth) && [
    ...e.querySelectorAll('th:first-child')
].every(label => label.getBoundingClientRect().left >= e.getBoundingClientRect().left - 1)"""


def measured(page, selector, expression):
    return page.locator(selector).evaluate_all(f"all => all.map(e => {expression})")


def hints_are_right(page):
    """Whatever scrolls says so, and nothing else does."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return all(scrolls == says_so for scrolls, says_so in measured(page, WIDE, HINTED))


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
    scales = measured(page, "figure img", "e.clientWidth / parseInt(e.style.width)")
    assert all(scale > 0.58 for scale in scales)  # Type of 10 points is then 10 pixels high.
    assert all(measured(page, ".teachlib-table", KEEPS_ITS_LABELS))
    assert hints_are_right(page)
    assert set(measured(page, "div.highlight pre", "getComputedStyle(e).whiteSpace")) <= {"pre"}

    page.set_viewport_size(DESK)
    assert [text for text in measured(page, f"{WIDE}, article pre", CLIPPED) if text] == []
    assert hints_are_right(page)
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


def search(page, words):
    page.goto(f"search.html?q={words}")
    expect(page.locator(".search-summary")).to_contain_text("found", timeout=30_000)
    return page.locator("#search-results li")


@pytest.mark.parametrize(
    ("words", "target"),
    [("Table I", "rl2rl_table_1"), ("table 7", "mermaide_table_7"), ("erratum 7", "#erratum-7")],
)
def test_search_puts_first_what_was_named(page, words, target):
    assert target in search(page, words).locator("a").first.get_attribute("href")


def test_search_quotes_prose_even_where_only_code_has_the_word(page):
    hits = search(page, "retrain").filter(has=page.locator("a[href*=notebooks]"))
    expect(hits.locator("p.context")).to_have_count(hits.count(), timeout=30_000)
    quoted = hits.locator("p.context").all_inner_texts()
    assert len(quoted) > 5
    assert [text for text in quoted if ".ipynb" in text or "= False" in text] == []
    assert min(len(text.split()) for text in quoted) > 10


def test_an_opening_answer_stands_out(page):
    page.goto(first_page_with("<strong>Answer"))
    answer = page.locator("blockquote.answer")
    expect(answer).to_be_in_viewport()
    expect(answer.locator("strong").first).to_have_css("display", "block")


def test_the_phone_menu_leads_to_a_chapter_whose_table_downloads(page):
    page.goto("index.html")
    page.wait_for_url("**/book/index.html")
    chapter = page.locator(".bd-links a[href*=mermaide_table_5]")
    expect(chapter).not_to_be_in_viewport()
    page.locator("button.primary-toggle:visible").click()
    chapter.click()
    with page.expect_download() as download:
        page.locator("a.csv:visible").first.click()
    assert len(download.value.path().read_text().splitlines()) > 1
    assert download.value.suggested_filename.startswith("mermaide_table_5")


@pytest.mark.parametrize(
    "chapter", ["mermaide_table_5", "mermaide_table_6", "mermaide_table_7", "rl2rl_table_1"]
)
def test_a_papers_table_stands_open_early_in_its_chapter(page, chapter):
    page.set_viewport_size(DESK)
    page.goto(f"notebooks/{chapter}.html")
    caption = page.locator(".teachlib-table caption").first
    expect(caption).to_contain_text(re.compile(r"^Table [567I]\."))
    assert caption.bounding_box()["y"] < 1_600


def test_the_scorecard_fits_a_phone(page):
    page.goto("book/index.html")
    assert measured(page, "#scorecard .pst-scrollable-table-container", CLIPPED) == [False] * 2


def test_the_contents_drawer_closes_after_a_tap(page):
    page.goto("notebooks/errata.html")
    page.locator("button.secondary-toggle:visible").click()
    link = page.locator("dialog a[href*=erratum-7]")
    heading = page.locator(f"{link.get_attribute('href')} > h2")
    link.click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(heading).to_be_in_viewport()


def test_a_fold_shows_the_keyboards_focus(page):
    page.goto(first_page_with("<summary"))
    page.keyboard.press("Tab")
    page.locator("article summary").first.focus()
    assert measured(page, "summary:focus", "getComputedStyle(e).outlineStyle") == ["solid"]


@pytest.fixture
def playground(page):
    page.goto("notebooks/mermaide_figures_4_6.html")
    return page.locator("form.playground")


def assert_draws(playground, rule, beta=0.42, gap=0.3):
    game = IncentiveGame(noise=0)
    means = np.linspace(0.9, 0.1, 10)
    means[game.target] = 0.9 - gap
    played = game.play(UCB(beta), rule, game.population_of(means))
    expect(playground.locator("output")).to_have_text(
        f"{played.hits[0]} hits less a cost of {played.cost[0]:g}: score {played.score[0]:g}"
    )
    marked = {"hit": played.on_target, "miss": ~played.on_target, "paid": played.levels}
    for name, marks in marked.items():
        steps = re.findall(r"M(\d+)", playground.locator(f".{name}").get_attribute("d"))
        assert list(map(int, steps)) == list(np.flatnonzero(marks))


def test_the_playground_opens_on_s2(playground):
    assert_draws(playground, S2())


def test_the_playground_draws_the_episode_that_its_sliders_pick(playground):
    for name, notch in {"beta": 0, "gap": 2, "level": 0, "last": 2, "period": 2}.items():
        playground.get_by_role("slider", name=name).fill(str(notch))
    expect(playground).to_contain_text("gap = 0.6")
    assert_draws(playground, S1(0.5), beta=0.17, gap=0.6)


def test_after_back_the_playgrounds_picture_is_that_of_its_sliders(page, playground):
    for slider in playground.get_by_role("slider").all():
        slider.fill("0")
    page.goto("book/notation.html")
    page.go_back()
    page.wait_for_timeout(500)  # The browser restores a form after the page has loaded.
    shown = playground.inner_html()
    playground.dispatch_event("input")
    assert playground.inner_html() == shown


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_playgrounds_axes_stand_out_from_their_background(page, playground, scheme):
    page.emulate_media(color_scheme=scheme)
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", scheme)
    picture = playground.locator("svg")
    ink = picture.evaluate("e => getComputedStyle(e).fill.match(/\\d+/g).map(Number)")
    paper = np.median(imread(io.BytesIO(picture.screenshot()))[-10:, :, :3])
    assert abs(np.mean(ink) / 255 - paper) > 0.5

"""The front page and the README quote only what the chapters show."""

import re

import pytest
from jinja2 import Template

from teachlib.paths import BOOK_ROOT
from teachlib.publishing.notebooks import read
from teachlib.publishing.pages import Book

NUMBER = r"(?<![\w.-])-?\d+(?:\.\d+)?(?: of \d+)?(?!\w)"


def shown_in(chapter):
    cells = read(BOOK_ROOT / "notebooks" / f"{chapter}.ipynb").cells
    data = [output.get("data", {}) for cell in cells for output in cell.get("outputs", ())]
    texts = [each.get("text/markdown") or each.get("text/html", "") for each in data]
    texts += [cell.source for cell in cells if cell.cell_type == "markdown"]
    return " ".join(re.sub(r"<[^>]*>|&nbsp;|\*\*", " ", " ".join(texts)).split())


def findings(page):
    text = Template((BOOK_ROOT / page).read_text()).render(book=Book(BOOK_ROOT))
    bullets = re.findall(r"^- .*(?:\n  .*)*", text.replace("&nbsp;", " "), re.MULTILINE)
    return [" ".join(bullet.split()) for bullet in bullets if "notebooks/" in bullet]


@pytest.mark.parametrize("page", ["book/index.md", "README.md"])
def test_each_number_appears_in_a_chapter_that_it_links_to(page):
    checked = 0
    for finding in findings(page):
        chapters = " ".join(map(shown_in, re.findall(r"notebooks/(\w+)", finding)))
        known = set(re.findall(NUMBER, chapters))
        numbers = re.findall(NUMBER, re.sub(r"\]\([^)]*\)", "", finding))
        assert [number for number in numbers if number not in known] == [], finding
        checked += len(numbers)
    assert checked > 10

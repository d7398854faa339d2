import base64
import hashlib
from html.parser import HTMLParser

import pytest

from hmas.harness.errors import InputError


class Page(HTMLParser):
    def __init__(self, books, file):
        super().__init__()
        self.tags, self.texts = [], []
        books.run("scoreboard", "--html", file)
        self.feed(file.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def each(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def test_names_stay_text_and_nothing_is_fetched(books, tmp_path):
    name = '"><script src=x></script><img src=x>{{ 7 * 7 }}'
    books.forecast(books.receipt("held", author=name, task=name, confidence=0.9), 1, name=name, model=name)
    page = Page(books, tmp_path / "board.html")
    assert page.texts.count(name) == 4
    assert page.each("script") == page.each("img") == []
    assert [value for _, each in page.tags for key, value in each.items() if key in {"src", "href", "style"}] == [
        "data:,"
    ]
    style = next(text for text in page.texts if text.startswith(":root"))
    (policy,) = (each["content"] for each in page.each("meta") if "http-equiv" in each)
    assert policy.startswith("default-src 'none'")
    assert base64.b64encode(hashlib.sha256(style.encode()).digest()).decode() in policy


def test_the_plot_puts_an_overconfident_agent_under_the_diagonal(books, tmp_path):
    for result, confidence in [("held", 0.5), ("failed", 0.5), ("failed", 1)]:
        books.receipt(result, confidence=confidence)
    page = Page(books, tmp_path / "board.html")
    diagonal = [each["d"] for each in page.each("path") if each["class"] == "diagonal"][-1]
    left, bottom, right, top = map(float, diagonal[1:].replace("L", " ").split())
    points = [tuple(map(float, point.split(","))) for point in page.each("polyline")[0]["points"].split()]
    assert points == [((left + right) / 2, (top + bottom) / 2), (right, bottom)]
    assert "Said 50%: 1 of 2 held, 50% (9% to 91%)" in page.texts


def test_an_empty_page_says_what_to_run_and_a_bad_path_is_bad_input(books, tmp_path):
    assert "hmas outcome RECEIPT held|failed" in Page(books, tmp_path / "board.html").texts
    with pytest.raises(InputError, match="cannot write it"):
        books.run("scoreboard", "--html", tmp_path / "board.html" / "inside.html")

"""The HTML page of a model."""

from pathlib import Path

import pytest
from runners import exported
from support import ROBOT_RULES, generated, program, table

HOSTILE = "</script><b>"


@pytest.fixture
def paper(robots):
    robots.execute(ROBOT_RULES)
    return robots


def test_a_page_says_which_rows_it_was_measured_on(paper):
    paper.execute("CREATE TABLE few AS FROM robots LIMIT 10")
    assert "the training rows (robots), which flatter a model: 200 of 200" in exported(paper, "paper", "m.html")
    assert "the rows of few: 10 of 10" in exported(paper, "paper", "m.html", "WITH (test = few)")
    paper.execute("DROP TABLE robots")
    assert "by the stored counts: 200 of 200" in exported(paper, "paper", "m.html")


def test_a_page_draws_a_turned_region(db):
    generated(db, "t", 300, "u(i, 0) x, u(i, 1) y", "x + y > 1.5")
    db.execute("CREATE RULES m FOR t AS IF x + y > 1.5 THEN TRUE ELSE FALSE")
    page = exported(db, "m", "m.html")
    corners = [len(polygon.partition('"')[0].split()) for polygon in page.split('<polygon points="')[1:]]
    assert (corners, page.count("<circle")) == ([4, 3], 300)
    assert "http" not in page.replace("http-equiv", "")


def test_in_a_browser_nodes_fold_and_a_class_stays_text(db):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location, service = program("chromium"), webdriver.ChromeService(program("chromedriver"))
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-background-networking", "disable-component-update"):
        options.add_argument(f"--{flag}")
    table(db, "t", "x, y, c", f"0, 0, '{HOSTILE}' / 0, 1, 'b' / 1, 0, 'c' / 1, 1, 'c'", 10)
    db.execute("LEARN TREE FROM t AS m; EXPORT MODEL m TO 'm.html'")
    with webdriver.Chrome(options, service) as browser:
        browser.get(Path("m.html").absolute().as_uri())
        leaf, fork = browser.find_element("id", "node-3"), browser.find_element("css selector", "#node-2 > summary")
        assert HOSTILE in leaf.text
        assert [each.text for each in browser.find_elements("tag name", "b")] == ["m@1"]
        seen = []
        for control in (fork, fork, browser.find_element("id", "fold"), browser.find_element("id", "unfold")):
            control.click()
            seen.append(browser.execute_script("return arguments[0].checkVisibility()", leaf))
        assert seen == [False, True, False, True]
        browser.execute_script("navigator.clipboard.writeText = async (text) => (window.copied = text)")
        browser.find_element("id", "copy").click()
        assert browser.execute_script("return window.copied") == str(db.model("m"))

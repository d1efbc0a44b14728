"""The HTML page of a model on a screen, on a phone and on paper, and its form."""

import math
import re
from itertools import combinations
from pathlib import Path

import browsers
import pytest
from runners import exported
from selenium.webdriver import Keys
from support import generated, one, table

import inductdb
from inductdb.sql_text import quoted

HOSTILE = "</script><!--<script><b>"
PHONE = 390
ADDING = "IF x > 9 THEN ADD 7 ADD 0.25 PER x FROM 5 TO 20 IF k = 'p' THEN ADD 3"
DISEASES = "'leaf_spot_of_the_kind_' || chr(97 + ({})::INT) || '_q'"

# Gives the fields that are asked for, and the outcome, of each row in turn.
FILL = """(rows) => rows.map((row) => {
    const form = document.getElementById("case"), name = (label) => label.firstChild.data.trim().replace(" (UTC)", "");
    for (const label of form.children) label.lastElementChild.value = "";
    form.dispatchEvent(new Event("input"));
    const asked = [];
    for (let label; (label = [...form.children].find((each) => !each.hidden && !asked.includes(name(each)))); ) {
        const control = label.lastElementChild, value = row[name(label)] ?? "";
        control.value = value;
        if (control.options && control.selectedIndex < 0) control.value = "(any other value)";
        control.dispatchEvent(new Event("input", { bubbles: true }));
        asked.push(name(label));
    }
    return [asked, [...document.querySelectorAll("#outcome p, #outcome li")].map((each) => each.textContent)];
})"""

# Moves the slider, and gives the place of the cut-off on each chart.
SLIDE = """(index) => {
    const slider = document.getElementById("slider");
    slider.value = index;
    slider.dispatchEvent(new Event("input"));
    return [...document.querySelectorAll("svg .chosen")].map((line) => line.getBoundingClientRect().x);
}"""


@pytest.fixture(scope="module")
def chromium():
    with browsers.chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with browsers.firefox(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture(params=["chromium", "firefox"])
def browser(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """A deep tree of 98 leaves and 19 classes, a discretization of 26, rules with long conditions, and a card."""
    folder = tmp_path_factory.mktemp("pages")
    with inductdb.connect() as db:
        generated(db, "t", 980, "i % 98 AS measured_length", DISEASES.format("(measured_length % 19)"))
        generated(
            db, "unseen", 400, "i % 98 + 0.0 AS measured_length", DISEASES.format("(i % 98 + (i % 7 = 0)::INT) % 19")
        )
        db.execute("LEARN TREE FROM t USING c45 AS tree")
        generated(db, "letters", 520, "i % 52 x", DISEASES.format("(x // 2)"))
        generated(db, "loans", 300, "u(i, 0) years_at_the_present_address, u(i, 1) y", "y + u(i, 2) > 1")
        db.execute(f"""
            DISCRETIZE letters USING equal_width(bins = 2) AS bins;
            CREATE RULES rules FOR loans QUANTITY y AS IF years_at_the_present_address > 0.5 THEN 0.6 ELSE 0.4;
            CREATE SCORECARD card FOR loans TARGET c RISK TRUE AS START -10
                IF y > 0.3 THEN ADD 10 ADD 20 PER y FROM 0.5 TO 1 IF years_at_the_present_address > 0.5 THEN ADD -5;
            EXPORT MODEL tree TO '{folder}/tree.html' WITH (test = unseen);
            EXPORT MODEL bins TO '{folder}/bins.html';
            EXPORT MODEL rules TO '{folder}/rules.html' WITH (test = loans);
            EXPORT MODEL card TO '{folder}/card.html' WITH (test = loans)
        """)
    return folder


def tried(browser, db, rows):
    """For each of a query's rows, what the form of m asks for and what it shows."""
    exported(db, "m", "m.html")
    browser.open("m.html")
    result = db.execute(f"SELECT COLUMNS(*)::VARCHAR FROM ({rows})")
    return browser.run(FILL, [dict(zip(result.columns, row, strict=True)) for row in result.rows])


def test_print_has_every_leaf_and_class_though_the_tree_is_folded(browser, pages):
    browser.open(pages / "tree.html")
    browser.click("#fold")
    assert len(browser.texts(".tree .leaf[id]")) < 3
    text = browser.printed()
    matrix = text[text.index("actual↓") : text.index("Themodel")]
    headings = re.findall(r"(?<!→)leaf_spot_of_the_kind_(\w)_q", text.partition("actual↓predicted→")[2])
    assert sorted(headings) == sorted("abcdefghijklmnopqrs" * 2)
    assert matrix.count("%") == 19  # the recalls, which stand furthest right
    assert len(set(re.findall(r"\[(\d+)\][^\[]*?→leaf_spot", text))) == 98
    assert len(re.findall(r"100%\(72.100%\)10rows", text)) == 98


def test_print_has_every_class_of_a_discretization(browser, pages):
    browser.open(pages / "bins.html")
    assert len(set(re.findall(r"kind_(\w)_q:20", browser.printed()))) == 26


def test_print_has_every_cell_of_the_widest_matrix(chromium, db):
    # A list in the form makes Chromium lay the page out anew, which can widen the columns.
    generated(db, "t", 40_000, "'v' || i % 40 x", "'class_' || x")
    rules = " ELSE ".join(f"IF x = 'v{number}' THEN 'class_v{number}'" for number in range(40))
    db.execute(f"CREATE RULES m FOR t TARGET c AS {rules}; EXPORT MODEL m TO 'm.html'")
    chromium.open("m.html")
    text = chromium.printed()
    matrix = text[text.index("actual↓") : text.index("Themodel")]
    assert (matrix.count("1,000"), matrix.count("·"), matrix.count("100%")) == (40, 40 * 39, 40)


@pytest.mark.parametrize("name", ["tree", "bins", "rules", "card"])
def test_a_page_reads_on_a_phone(browser, pages, name):
    browser.open(pages / f"{name}.html", PHONE)
    browser.click("#unfold")
    screen, page, conditions, letters = browser.run("""() => {
        const all = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
        const size = (text) => parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a;
        return [
            innerWidth,
            document.documentElement.scrollWidth,
            all(".condition, summary").map((each) => each.getBoundingClientRect().width),
            all("svg text").map(size),
        ];
    }""")
    assert page <= screen == PHONE
    assert min(conditions) > 200
    assert all(size >= 10 for size in letters)
    assert letters or name in ("tree", "bins"), "the charts have no text"


def test_a_matrix_of_many_classes_shows_its_mistakes_and_keeps_its_headings(browser, pages):
    browser.open(pages / "tree.html", 700)
    assert re.fullmatch(r"\d+ of the \d+ rows of leaf_\w+ were taken for leaf_\w+\.", browser.texts("#mistakes li")[0])
    looks, offsets = browser.run("""() => {
        const box = document.querySelector("#confusion .scrolls"), at = (each) => box.querySelector(each);
        const look = (each) => [getComputedStyle(each).backgroundColor, getComputedStyle(each).fontWeight];
        box.style.maxHeight = box.style.maxWidth = "400px";
        box.scrollTo(9999, 9999);
        const [frame, top, left] = [box, at("thead .count"), at("tbody th")].map((e) => e.getBoundingClientRect());
        const offsets = [box.scrollLeft, box.scrollTop, top.y - frame.y, left.x - frame.x];
        return [[look(at(".miss")), look(at("td.quiet"))], offsets];
    }""")
    assert all(mistake != empty for mistake, empty in zip(*looks, strict=True))
    assert [round(each) > 0 for each in offsets[:2]] + [round(each) for each in offsets[2:]] == [True, True, 0, 0]
    assert "--colour:" not in (pages / "tree.html").read_text(encoding="utf-8")


def test_case_69_on_a_phone_many_classes_are_a_list(browser, pages):
    browser.open(pages / "tree.html", PHONE)
    assert (len(browser.texts("#mistakes-by-class tbody tr")), browser.texts(".matrix")) == (19, [])


def test_case_69_the_numbers_of_many_regions_do_not_touch(chromium, db):
    generated(db, "t", 3000, "u(i, 0) x, u(i, 1) y", "(floor(9 * pow(x, 4)) + floor(5 * pow(y, 4))) % 2 = 0")
    db.execute("LEARN TREE FROM t AS m; EXPORT MODEL m TO 'm.html'")
    chromium.open("m.html")
    boxes = chromium.run("() => [...document.querySelectorAll('svg .number')].map((e) => e.getBoundingClientRect())")
    assert chromium.run("() => document.querySelectorAll('#regions polygon').length") > 34
    assert len(boxes) > 10
    for a, b in combinations(boxes, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


@pytest.mark.parametrize("width", [1100, PHONE])
def test_case_67_the_slider_chooses_a_cutoff_and_shows_its_counts(browser, db, width):
    generated(db, "t", 600, "u(i, 0) x, u(i, 1) y", "x + y > 2 * u(i, 2)")
    db.execute("""
        CREATE SCORECARD m FOR t TARGET c RISK TRUE AS START -40 IF x > 0.5 THEN ADD 45 IF y > 0.5 THEN ADD 30;
        EXPORT MODEL m TO 'm.html'
    """)
    browser.open("m.html", width)
    places = []
    for index, row in enumerate(db.execute("TEST m ON t BY CUTOFF").rows[:-1]):
        _, _, _, points, flagged, _, caught, _, false_alarms, *_ = row
        places.append(browser.run(SLIDE, index))
        counts = f"is {points:g} points or more, flags {flagged} rows .* catches {caught} .* with {false_alarms} false"
        assert re.search(counts, browser.texts("#chosen")[0])
        assert browser.texts("#cutoffs .chosen td")[0] == f"{points:g}"
    assert [len(set(line)) for line in zip(*places, strict=True)] == [3, 3, 3]


def test_the_page_finds_the_most_profitable_cutoff_as_test_does(chromium, db):
    generated(db, "t", 600, "u(i, 0) x, 1 + i % 3 w", "x > u(i, 2)")
    rules = "IF x > 0.75 THEN 0.9 ELSE IF x > 0.5 THEN 0.6 ELSE IF x > 0.25 THEN 0.4 ELSE 0.1"
    db.execute(f"CREATE RULES m FOR t TARGET c RISK TRUE WEIGHTED BY w AS {rules}; EXPORT MODEL m TO 'm.html'")
    chromium.open("m.html")
    for field, amount in (("gain", "1"), ("loss", "3")):
        chromium.driver.find_element("id", field).send_keys(amount)
    chromium.click("#best")
    best = one(db, "SELECT max(profit) FROM (TEST m ON t BY CUTOFF PROFIT (1, 3))")
    assert chromium.texts("#profit, #cutoffs .chosen th") == [f"the profit is {best:,.0f}.", "40%"]


def test_the_slider_and_the_charts_work_by_keyboard(chromium, pages):
    chromium.open(pages / "card.html")
    before = chromium.texts("#chosen")
    chromium.driver.find_element("id", "slider").send_keys(Keys.ARROW_RIGHT)
    assert chromium.texts("#chosen") != before
    for _ in ("gain", "loss"):  # these two fields come between the slider and the first chart
        chromium.driver.switch_to.active_element.send_keys(Keys.TAB)
    tips = []
    for key in (Keys.TAB, Keys.ARROW_RIGHT, Keys.ESCAPE):
        chromium.driver.switch_to.active_element.send_keys(key)
        tips.append(chromium.texts("#tip"))
    [first], [second], hidden = tips
    assert (first != second, hidden) == (True, [])
    assert re.fullmatch(r"At \S+ points: \d+% flagged, \d+% caught", first)


@pytest.mark.parametrize("width", [1100, PHONE])
def test_case_68_a_warning_and_the_form_lead_into_a_folded_tree(browser, db, width):
    generated(db, "t", 3000, "i % 50 x", "'k' || x % 3")
    generated(db, "unseen", 3000, "i % 50 x, 1 AS other", "if(x = 31, 'k0', 'k' || x % 3)")
    db.execute("LEARN TREE FROM t AS m; EXPORT MODEL m TO 'm.html' WITH (test = unseen)")
    browser.open("m.html", width)
    leaf = f"#part-{one(db, 'SELECT rule FROM (PREDICT (SELECT 31 AS x) USING m)')}"
    browser.click("#fold")
    assert browser.texts(leaf) == []
    browser.click(f"#verdict a[href='{leaf}']")
    assert "Not borne out" in browser.texts(f"{leaf}.highlighted")[0]
    assert 0 <= browser.run("(leaf) => document.querySelector(leaf).getBoundingClientRect().top", leaf) < 800

    browser.click("#fold")
    [(_, (_, *path))] = browser.run(FILL, [{"x": "17"}])
    browser.click("#outcome li:last-child a")
    assert [text.partition("]")[0] for text in browser.texts(".highlighted")] == [
        f"[{step.split()[1].rstrip(':')}" for step in path
    ]


def test_a_long_discretization_is_a_short_page(chromium, db):
    generated(db, "t", 400, ", ".join(f"u(i, {number}) x{number}" for number in range(30)), "i % 2")
    db.execute("DISCRETIZE t TARGET c USING equal_width(bins = 10) AS m; EXPORT MODEL m TO 'm.html'")
    chromium.open("m.html")
    assert chromium.run("() => document.documentElement.scrollHeight") < 3000


def test_the_form_of_a_tree_asks_along_the_path_and_agrees_with_predict(browser, db):
    columns = "if(i % 11 = 0, NULL, ['p', 'q', 'r'][1 + i % 3]) k, i % 10 x, if(i % 13 = 0, NULL, i % 7) y, 1 unused"
    generated(
        db, "t", 420, columns, "CASE k WHEN 'p' THEN 'a' WHEN 'q' THEN if(x > 4, 'b', 'c') ELSE if(y > 2, 'd', 'e') END"
    )
    db.execute("LEARN TREE FROM t USING c45 AS m; CREATE TABLE cases AS FROM t LIMIT 60")
    db.execute("INSERT INTO cases VALUES ('new', 1, 5, 1, 'a')")
    outcomes = tried(browser, db, "FROM cases")
    expected = db.execute("SELECT 'c: ' || prediction, 'Node ' || rule FROM (PREDICT cases USING m)").rows
    assert [(shown[0], shown[-1].partition(":")[0]) for _, shown in outcomes] == expected
    asked = {shown[0]: fields for fields, shown in outcomes}
    assert (asked["c: a"], asked["c: b"], asked["c: d"]) == (["k"], ["k", "x"], ["k", "y"])
    assert max(len(shown) for _, shown in outcomes) > 2


def test_the_form_reads_every_type_as_predict_does(chromium, db):
    db.execute("""
        SET TimeZone = 'UTC';
        CREATE TABLE t (f FLOAT, n BIGINT, b BOOLEAN, d DATE, h TIME, s TIMESTAMP, z TIMESTAMPTZ, k VARCHAR, c INT);
        INSERT INTO t (f) VALUES (0.1), (0.11);
        INSERT INTO t (n) VALUES (9007199254740992), (9007199254740993);
        INSERT INTO t (b) VALUES (TRUE), (FALSE);
        INSERT INTO t (d) VALUES ('2024-02-29'), ('2024-03-01');
        INSERT INTO t (h) VALUES ('12:00:00'), ('12:00:01');
        INSERT INTO t (s) VALUES ('2024-01-01 10:00:00'), ('2024-01-01 10:00:01');
        INSERT INTO t (z) VALUES ('2024-01-01 10:00:00+00'), ('2024-01-01 10:00:01+00');
        INSERT INTO t (k) VALUES ('a'), ('b');
        UPDATE t SET c = rowid % 2;
        CREATE RULES m FOR t TARGET c AS IF f > 0.1 THEN 0 ELSE IF n > 9007199254740992 THEN 1 ELSE IF b = FALSE THEN 0
        ELSE IF d > '2024-02-29' THEN 1 ELSE IF h > '12:00:00' THEN 0 ELSE IF s > '2024-01-01 10:00:00' THEN 1
        ELSE IF z > '2024-01-01 10:00:00+00' THEN 0 ELSE IF k <> 'a' THEN 1
    """)
    outcomes = tried(chromium, db, "SELECT * REPLACE (z::TIMESTAMP AS z) FROM t")
    rules = [rule for (rule,) in db.execute("SELECT rule FROM (PREDICT t USING m)").rows]
    assert set(rules) == {None, *range(1, 9)}
    assert [shown[-1].partition(":")[0] for _, shown in outcomes] == [f"Rule {n}" if n else "Unknown" for n in rules]


def test_the_form_takes_text_as_it_stands(chromium, db):
    table(db, "t", "x, c", "'a', 1 / 'b', 2")
    db.execute("CREATE RULES m FOR t TARGET c ORDERED (x) AS IF x < 'a' THEN 1 ELSE 2")
    outcomes = tried(chromium, db, "FROM (VALUES (' b'), ('?'), ('b ')) v(x)")
    assert [shown[0] for _, shown in outcomes] == ["c: 1", "c: 1", "c: 2"]


@pytest.mark.parametrize(
    ("browser", "task", "card"),
    [
        ("chromium", "TARGET c RISK TRUE", f"START -12 {ADDING}"),
        ("firefox", "TARGET c RISK TRUE", f"SCALE 600 AT ODDS 50 PDO 20 START 540 {ADDING}"),
        (
            "chromium",
            "TARGET c RISK TRUE DURATION q HORIZON 20",
            f"REQUIRES (k) START -12 {ADDING} IF k = 'q' THEN ADD 1",
        ),
        ("chromium", "QUANTITY q WEIGHTED BY unused", f"START -8 {ADDING} AT LEAST 0"),
        (
            "chromium",
            "QUANTITY q PER unused",
            "START 2 TIMES 1.5 PER x FROM 5 TO 9 EXCEPT (8) IF k = 'p' THEN TIMES 0.5",
        ),
    ],
    indirect=["browser"],
    ids=["risk", "scale", "duration", "floor", "product"],
)
def test_the_form_of_a_card_shows_its_lines_and_agrees_with_predict(browser, db, task, card):
    generated(db, "t", 30, "if(i % 7 = 0, NULL, i) x, ['p', 'q'][1 + i % 2] k, i * 1.5 q, i % 3 unused", "i % 3 = 0")
    db.execute(f"CREATE SCORECARD m FOR t {task} AS {card}")
    expected = db.execute("SELECT prediction, points, reasons FROM (PREDICT t USING m)").rows
    for (asked, (answer, *steps)), (prediction, points, reasons) in zip(
        tried(browser, db, "FROM t"), expected, strict=True
    ):
        number, is_percentage = re.match(r"(?:Risk that c is TRUE.*|q|q per unused): ([-\d.]+)(%?)", answer).groups()
        text = "\n".join(steps)
        amounts = map(float, re.findall(r"Line \d (?:adds|gives|multiplies by) (\S+):", text))
        assert float(number) / (100 if is_percentage else 1) == pytest.approx(prediction, abs=5e-5)
        assert (math.prod if "TIMES" in card else sum)(amounts) == pytest.approx(points)
        assert re.findall(r"most: (.*)", text) == ([", ".join(reasons)] if reasons else [])
        assert ("AT LEAST 0" in text) == ("AT LEAST" in card and points < 0)
        assert ("higher is safer" in answer) == ("SCALE" in card)
        assert sorted(asked) == ["k", "x"]


def test_the_form_of_a_discretization_agrees_with_apply(chromium, db):
    generated(db, "t", 30, "if(i = 3, NULL, i) x", "i // 10")
    db.execute("DISCRETIZE t TARGET c USING equal_frequency(bins = 3) AS m")
    intervals = [f"x is in {x}" if x else "Every value is missing" for x, _ in db.execute("APPLY m TO t").rows]
    assert [shown[-1] for _, shown in tried(chromium, db, "FROM t")] == intervals


def test_typing_keeps_the_focus_and_half_a_number_gets_no_answer(chromium, db):
    table(db, "t", "x, y, c", "1, 1, 'a' / 20, 2, 'b'")
    db.execute("CREATE RULES m FOR t AS IF x < 5 THEN 'a' ELSE IF y > 1 THEN 'b' ELSE 'a'; EXPORT MODEL m TO 'm.html'")
    chromium.open("m.html")
    chromium.driver.find_element("css selector", "#case input").click()
    assert chromium.texts("#outcome") == ["Fill in a field to see the answer."]
    seen = []
    for key in "12e":
        chromium.driver.switch_to.active_element.send_keys(key)
        seen.append((chromium.texts("#case label"), *chromium.texts("#outcome")))
    assert seen[:2] == [(["x"], "c: a Rule 1: x < 5"), (["x", "y"], "c: a Rule 3: otherwise Left empty: y.")]
    assert seen[2][1].startswith("No answer: x is not")


def test_what_is_not_plainly_a_number_gets_a_message(chromium, db):
    table(db, "t", "x, y, c", "0.1::FLOAT, 1, 'a' / 2, 2, 'b'")
    db.execute("CREATE RULES m FOR t AS IF x < 1 THEN 'a' ELSE IF y > 1 THEN 'b'; EXPORT MODEL m TO 'm.html'")
    chromium.open("m.html")
    x, y = chromium.driver.find_elements("css selector", "#case input")

    def typed(field, text):
        field.clear()
        field.send_keys(text)
        return chromium.texts("#outcome p")[0]

    for text in ("0,3", "1 000", "0x10"):
        assert typed(x, text).startswith(f"No answer: x is not a plain number: “{text}”")
    assert typed(y, "1,5").startswith("No answer: x")
    assert typed(x, " 0.3 ") == "c: a"
    assert typed(x, "2").startswith("No answer: y")


def test_each_printed_sheet_has_its_number_and_the_name_of_the_model(chromium, db):
    name = '</style>\\";}x'
    table(db, "t", "x, c", "1, 'a' / 2, 'b'")
    rules = " ELSE ".join(f"IF x = {number} THEN 'a'" for number in range(70))
    db.execute(f"CREATE RULES {quoted(name)} FOR t AS {rules}; EXPORT MODEL {quoted(name)} TO 'm.html'")
    chromium.open("m.html")
    text = chromium.printed()
    sheets = re.findall(rf"Page(\d+)of(\d+){re.escape(name)}@1", text)
    assert len(sheets) > 2
    assert sheets == [(str(number + 1), str(len(sheets))) for number in range(len(sheets))]


def test_nodes_fold_and_text_stays_text(chromium, db):
    table(db, "t", f'x, "{HOSTILE}", "{HOSTILE}c"', f"0, '{HOSTILE}', '{HOSTILE}' / 0, 'v', 'b' / 1, 'v', 'c'", 10)
    db.execute(f"INSERT INTO t SELECT 1, '{HOSTILE}', 'c' FROM range(10)")
    db.execute(f'LEARN TREE FROM t AS "{HOSTILE}"; APPROVE MODEL "{HOSTILE}" NOTE \'{HOSTILE}\'')
    db.execute(f"EXPORT MODEL \"{HOSTILE}\" TO 'm.html'")
    assert HOSTILE not in Path("m.html").read_text(encoding="utf-8")
    chromium.open("m.html")
    [(_, shown)] = chromium.run(FILL, [{"x": "0", HOSTILE: HOSTILE}])
    assert shown[0] == f"{HOSTILE}c: {HOSTILE}"
    assert chromium.texts("#name, h1") == [f"Tree {HOSTILE}@1", f"Predicting {HOSTILE}c"]
    assert chromium.run("() => [document.scripts.length, performance.getEntriesByType('resource').length]") == [3, 0]
    seen = []
    for control in ("#part-2 > summary", "#part-2 > summary", "#fold", "#unfold"):
        chromium.click(control)
        seen.append(any(HOSTILE in text for text in chromium.texts("#part-3")))
    assert seen == [False, True, False, True]
    chromium.run("() => { navigator.clipboard.writeText = async (text) => (window.copied = text); }")
    chromium.click("#copy")
    assert chromium.run("() => window.copied") == str(db.model(HOSTILE))


@pytest.mark.parametrize(
    ("model", "answer"),
    [
        ("RULES m FOR t QUANTITY c AS REQUIRES (x, y) IF x > 5 THEN 7 ELSE 3", "c: 7"),
        ("SCORECARD m FOR t QUANTITY c AS REQUIRES (x, y) START 3 IF x > 5 THEN ADD 4", "c: 7"),
    ],
)
def test_the_form_gives_no_answer_without_a_required_value(chromium, db, model, answer):
    generated(db, "t", 50, "i % 10 x, i % 7 y", "i * 1.5")
    db.execute(f"CREATE {model}")
    outcomes = tried(chromium, db, "FROM (VALUES (9, 1), (9, NULL), (NULL, 1)) v(x, y)")
    assert [asked for asked, _ in outcomes] == [["x", "y"]] * 3
    assert [shown[0] for _, shown in outcomes] == [
        answer,
        "No answer: the model requires y",
        "No answer: the model requires x",
    ]
    assert chromium.texts(".requires") == [
        "REQUIRES (x, y): a row that lacks a value in one of these columns gets no answer."
    ]

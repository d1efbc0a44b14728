"""What the HTML page says of weights, rates and durations, and of each form of a card."""

import math
import re

import pytest
from reading_pages import element, page_of, part, said, words
from support import generated, record, refusal, table

from inductdb.exporters.html.charts import Scale
from inductdb.exporters.html.numbers import approximate, percent

TIMES = "\N{MULTIPLICATION SIGN}"


@pytest.fixture
def policies(db):
    columns = "u(i, 0) x, 1 + 4 * (i % 3) w, 0.2 + u(i, 1) AS years, floor(3 * x * years + u(i, 2)) claims"
    generated(db, "everything", 400, f"{columns}, ceil(100 * u(i, 3) * (1.2 - x)) AS days", "(x + u(i, 4) > 1)::INT")
    db.execute("SPLIT everything INTO t, unseen")
    return db


def curve_of(page):
    """The vertices of a card's only curve, in the units of its column and in pixels above its first vertex."""
    chart = element(page, "model")
    [line] = re.findall(r'class="line" points="(.*?)"', chart)
    ticks = [(float(x), float(text)) for x, text in re.findall(r'<text x="([\d.]+)"[^>]*"middle">(-?[\d.]+)<', chart)]
    (left, low), (right, high) = ticks[0], ticks[-1]
    points = [tuple(map(float, point.split(","))) for point in line.split()]
    return [(low + (x - left) * (high - low) / (right - left), points[0][1] - y) for x, y in points]


def bars_of(page):
    """Where each bin's bar starts, how long it is, and whether its colour is that for raising the estimate."""
    bars = re.findall(r"margin-left: ([\d.]+)%; width: ([\d.]+)%; background: (#\w+)", page)
    return [(float(start), float(width), colour == "#d55e00") for start, width, colour in bars if float(width)]


@pytest.mark.parametrize(
    ("model", "shown", "lead"),
    [
        ("RULES m FOR t TARGET c RISK 1 {} AS IF x > 0.5 THEN 0.7 ELSE 0.2", percent, "risk that c is 1 from x"),
        ("SCORECARD m FOR t QUANTITY claims {} AS START 0.5 IF x > 0.5 THEN ADD 1", approximate, "claims from x"),
        (
            "RULES m FOR t QUANTITY claims PER years {} AS IF x > 0.5 THEN 2 ELSE 0.7",
            approximate,
            "claims per years from x",
        ),
        (
            "SCORECARD m FOR t TARGET c RISK 1 DURATION days HORIZON 30 {} AS START -40 IF x > 0.5 THEN ADD 45",
            percent,
            "risk that c is 1 by the time days reaches 30 from x, with a concordance",
        ),
    ],
    ids=["risk", "quantity", "rate", "duration"],
)
def test_the_figures_of_a_weighted_estimate_are_those_of_test(policies, model, shown, lead):
    policies.execute(f"CREATE {model.format('WEIGHTED BY w')}")
    page = page_of(policies, "unseen")
    assert lead in said(page, "lead")
    assert "are weighted by w." in said(page, "weights")
    for *_, rule, rows, actual, _, low, high in policies.execute("TEST m ON unseen BY RULE").rows:
        interval = f"{shown(low)[:-1]}-{shown(high)}" if shown is percent else f"{shown(low)} to {shown(high)}"
        assert f"{shown(actual)} ({interval}) {rows} rows" in part(page, rule)
    cells = re.findall(r">([^<>]*)</td></tr>", element(page, "overall"))
    formats = {"rows": str, "events": str, "actual": shown, "predicted": shown}
    overall = list(record(policies, "TEST m ON unseen").items())[2:]
    assert sorted(cells) == sorted(formats.get(name, approximate)(value) for name, value in overall)
    for rows, predicted, actual in policies.execute(
        "SELECT rows, predicted, actual FROM (TEST m ON unseen BY BAND)"
    ).rows:
        assert f" {rows} {shown(predicted)} {shown(actual)}" in said(page, "bands")


def test_merged_bands_of_a_duration_have_their_own_kaplan_meier_estimates(policies):
    policies.execute(
        "CREATE SCORECARD m FOR t TARGET c RISK 1 DURATION days HORIZON 30 AS START -60 ADD 80 PER x FROM 0 TO 1"
    )
    page = page_of(policies, "unseen")
    bands = re.findall(
        r'"count">(\d+)</td><td class="count">(.*?)</td><td class="count">(.*?)<', element(page, "bands")
    )
    start = 0
    for rows, predicted, actual in bands[:2]:
        measured = record(policies, f"TEST m ON (FROM unseen ORDER BY x DESC LIMIT {rows} OFFSET {start})")
        assert (predicted, actual) == (percent(measured["predicted"]), percent(measured["actual"]))
        start += int(rows)
    assert min(int(rows) for rows, *_ in bands) >= 20
    assert element(page, "calibration").count('<circle class="mark"') == len(bands)
    assert "A sum of 0 is an even chance of the event by the time days reaches 30." in said(page, "reading")
    assert said(page, "sums").endswith("Sum -80 -60 -40 -20 0 20 40 Risk 4.2% 8.3% 16% 29% 50% 75% 94%")


def test_weighted_classes_count_rows_and_share_out_weights(db):
    table(db, "t", "x, w, c", "1, 9, 'a' / 1, 1, 'b' / 1, 1, 'b' / 5, 1, 'b'", 10)
    db.execute("CREATE RULES m FOR t TARGET c WEIGHTED BY w AS IF x < 3 THEN 'a' ELSE 'b'")
    page, measured = page_of(db), record(db, "TEST m ON t")
    lead = said(page, "lead")
    assert lead.endswith(
        f"right for {measured['accuracy']:.0%} of 40 training rows. "
        f"Always answering 'a' would be right for {measured['baseline']:.0%}."
    )
    # These 30 rows are as good as 110² / 830, or 14.6, of equal weight.
    assert part(page, 1).endswith("82% (56-94%) 30 rows")
    assert said(page, "mistakes") == "20 of the 30 rows of b were taken for a, which is 67% by weight."
    db.execute("DROP TABLE t")
    page = page_of(db)
    assert (said(page, "lead"), part(page, 1)) == (lead, "1 IF x < 3 a 82% 30 rows")


def test_a_page_says_when_the_test_rows_have_no_weights_or_are_left_out(db):
    table(db, "t", "x, w, years, c", "1, 9, 1, 2 / 1, 1, 1, 0", 10)
    table(db, "unseen", "x, years, c", "1, 1, 2 / 1, 1, 0 / 1, 0, 7", 10)
    db.execute("CREATE RULES m FOR t QUANTITY c PER years WEIGHTED BY w AS IF x < 3 THEN 1.8 ELSE 1")
    page = page_of(db, "unseen")
    assert said(page, "rows").endswith(
        "weighted by w. The test rows have no such column, so each of them weighs the same. "
        "Left out: 10 rows with no known c, or whose years is 0 or missing."
    )
    assert said(page, "overall").endswith("Actual mean of c 1.80 1.00")
    table(db, "unseen", "x, years, c", "1, 1, NULL / 1, 0, 7")
    assert "nothing to test" in refusal(db, "EXPORT MODEL m TO 'none.html' WITH (test = unseen)")


def test_the_squares_of_a_picture_are_as_large_as_their_weights(db):
    generated(db, "t", 200, "i % 2 x, i // 2 % 2 y, 1 + 3 * x w", "if(x = 1, 'a', 'b')")
    db.execute("CREATE RULES m FOR t TARGET c WEIGHTED BY w AS IF x > 0.5 AND y < 5 THEN 'a' ELSE 'b'")
    picture = element(page_of(db), "regions")
    small, large = sorted(set(map(float, re.findall(r'<rect[^>]* height="(.*?)"', picture))))
    assert large / small == pytest.approx(2, abs=0.02)
    assert picture.count(": 50 rows") == 4


def test_factors_are_drawn_on_a_logarithmic_scale(db):
    generated(db, "t", 60, "i % 10 x", "i % 4")
    db.execute("""
        CREATE SCORECARD m FOR t QUANTITY c AS START 0.15
        IF x > 1 THEN TIMES 2 TIMES 0.5 PER x FROM 4 TO 6 IF x > 7 THEN TIMES 0.5
    """)
    page = page_of(db)
    assert part(page, 1).startswith(f"1 IF x > 1 {TIMES}2 ")
    assert part(page, 2).startswith(f"2 PER x FROM 4 TO 6 {TIMES}0.5 a unit, up to {TIMES}0.250 ")
    assert bars_of(page) == [(50, 25, True), (0, 50, False)]
    heights = [height for _, height in curve_of(page)]
    assert [round(height / max(heights)) for height in heights] == [0, 0, 1, 1, 1, -1, -1, -1, -2, -2]
    assert "adds" not in words(page)


@pytest.mark.parametrize(("low", "high"), [(0.97, 1.001), (0.9, 1.3), (0.45, 2.1), (0.99, 30), (1e-40, 1e90)])
def test_a_logarithmic_axis_has_a_few_ticks_that_tell_their_factors(low, high):
    ticks = Scale(math.log(low), math.log(high), is_logarithmic=True).ticks
    assert 2 <= len(ticks) <= 7
    assert (0, f"{TIMES}1") in ticks
    assert [float(label[1:]) for _, label in ticks] == pytest.approx([math.exp(place) for place, _ in ticks])


def test_a_lenders_scale_shows_that_higher_is_safer(policies):
    policies.execute("""
        CREATE SCORECARD m FOR t TARGET c RISK 1 AS SCALE 600 AT ODDS 4 PDO 10 START 560
        IF x < 0.3 THEN ADD 20 IF x > 0.7 THEN ADD -10
    """)
    page = page_of(policies)
    assert "The higher their sum, the lower the risk. On its scale, SCALE 600 AT ODDS 4 PDO 10," in said(
        page, "reading"
    )
    assert said(page, "sums").endswith("Sum 540 560 580 600 620 640 Risk 94% 80% 50% 20% 5.9% 1.5%")
    assert bars_of(page) == [(50, 50, False), (25, 25, True)]
    assert curve_of(page)[-1][1] < 0
    text = words(page)
    for phrase in ("one with c = 1 and one without", "one of those with c = 1,", "points or fewer"):
        assert phrase in text


@pytest.mark.parametrize(
    ("role", "lines"),
    [
        ("SPECIAL (x IN (-999, 999))", "IF x < 2 THEN ADD -9 ADD 1 PER x FROM 4 TO 8 IF x = -999 THEN ADD 50"),
        ("SPECIAL ()", "IF x < 2 THEN ADD -9 ADD 1 PER x FROM 4 TO 8 EXCEPT (-999, 999) IF x <= -999 THEN ADD 50"),
    ],
)
def test_a_curve_leaves_out_special_codes(db, role, lines):
    generated(db, "t", 200, "CASE i % 4 WHEN 0 THEN -999 WHEN 1 THEN 999 ELSE i // 4 % 10 END x", "i % 7")
    db.execute(f"CREATE SCORECARD m FOR t QUANTITY c {role} AS START 3 {lines} AT LEAST 0")
    page = page_of(db)
    places, heights = zip(*curve_of(page), strict=True)
    assert -2 < places[0] < places[-1] < 12
    assert [round(13 * height / heights[-1]) for height in heights] == [0, 0, 9, 9, 9, 13, 13, 13]
    assert "The curve leaves out the special codes -999 and 999." in words(page)
    assert "999)" in part(page, 2)
    assert "unless it is below 0" in said(page, "reading")
    assert said(page, "floor") == "AT LEAST 0"


def test_a_class_that_is_a_number_is_named_with_its_column(db):
    table(db, "t", "x, y, c", "1, 1, 0 / 1, 2, 0 / 1, 1, 1 / 5, 2, 1 / 1, 2, 0", 20)
    db.execute("CREATE RULES m FOR t TARGET c AS IF x < 3 AND y < 9 THEN 0 ELSE 1; DISCRETIZE t TARGET c AS bins")
    page = page_of(db)
    assert "Always answering c = 0 would" in said(page, "lead")
    assert said(page, "mistakes") == "20 of the 40 rows with c = 1 were taken for c = 0."
    assert "c = 0 c = 1 recall c = 0 60 · 100% c = 1 20 20 50%" in said(page, "confusion")
    assert part(page, 2).startswith("2 ELSE c = 1 ")
    assert "1 for c = 0; 2 for c = 1." in said(page, "regions")
    assert "c = 0: 60 c = 1: 20" in words(page_of(db, model="bins"))

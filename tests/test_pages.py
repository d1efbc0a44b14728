"""What the HTML page of a model says."""

import re

import pytest
from reading_pages import element, page_of, part, said, words
from support import ROBOT_RULES, generated, one, predictions, record, refusal, table

from inductdb.exporters.html.numbers import percent

RISK = "CREATE RULES m FOR t TARGET c RISK TRUE AS IF x > 0.7 THEN 0.8 ELSE IF y > 0.5 THEN 0.4 ELSE 0.1"
CARD = """
    CREATE SCORECARD m FOR t TARGET c RISK TRUE AS START -40
    IF x > 0.3 THEN ADD 10 IF y > 0.5 THEN ADD 5 IF x > 0.7 THEN ADD 30
"""


@pytest.fixture
def paper(robots):
    robots.execute(ROBOT_RULES)
    return robots


@pytest.fixture
def noisy(db):
    generated(db, "everything", 600, "u(i, 0) x, u(i, 1) y", "x + y / 2 + u(i, 2) > 1.4")
    db.execute("SPLIT everything INTO t, unseen")
    return db


def test_a_rule_has_training_beside_held_out_figures(db):
    table(db, "t", "x, c", "1, 'a' / 1, 'a' / 1, 'a' / 1, 'a' / 1, 'a' / 1, 'b' / 5, 'b'", 20)
    table(db, "unseen", "x, c", "2, 'a' / 2, 'b' / 9, 'a' / 2, NULL", 20)
    db.execute("CREATE RULES m FOR t AS IF x < 3 THEN 'a' ELSE IF x < 7 THEN 'b'")
    page = page_of(db, "unseen")
    assert "Rule Condition Answer Training Held out" in words(page)
    assert part(page, 1) == "1 IF x < 3 a 83% (76-89%) 120 rows 50% (35-65%) 40 rows"
    assert said(page, "differing") == "The rows do not bear out rule 1."
    assert "Not borne out: in its 40 rows, it is right for 50.0%, against 82.4% in training." in said(page, "part-1")
    assert part(page, 2) == "2 IF x < 7 b 100% (84-100%) 20 rows no rows"
    assert "ELSE unknown no rows 20 rows" in words(page)
    assert said(page, "rows").endswith(
        "no row is a training row; no key was compared. Left out: 20 rows with no known c."
    )


@pytest.mark.parametrize("model", [RISK, CARD])
def test_the_figures_of_a_risk_are_those_of_test(noisy, model):
    noisy.execute(model)
    page = page_of(noisy, "unseen")
    training, held_out = (noisy.execute(f"TEST m ON {name} BY RULE").rows for name in ("t", "unseen"))
    for both in zip(training, held_out, strict=True):
        figures = [
            f"{percent(actual)} ({percent(low)[:-1]}-{percent(high)}) {rows} rows"
            for *_, rows, actual, _, low, high in both
        ]
        assert " ".join(figures) in part(page, both[0][2])
    auc = record(noisy, "TEST m ON unseen")["auc"]
    assert said(page, "lead").endswith(
        f"the risk that c is TRUE from x and y, with an AUC of {auc:.3f} on 180 held-out rows. "
        f"Of two rows, one with c = TRUE and one without, it ranks the first higher {auc:.0%} of the time."
    )
    predicted, actual = zip(
        *noisy.execute("SELECT predicted, actual FROM (TEST m ON unseen BY BAND)").rows, strict=True
    )
    cutoffs = noisy.execute("SELECT flagged_share, caught_share FROM (TEST m ON unseen BY CUTOFF)").rows
    line = re.search(r'class="second" points="([^"]*)"', element(page, "gains"))[1]
    assert line.split()[1:] == [f"{280 * x:.1f},{220 * (1 - y):.1f}" for x, y in cutoffs]
    dots = re.findall(r'"mark" cx="(.*?)" cy="(.*?)"', element(page, "calibration"))
    slopes = [(1 - float(y) / 220) / (float(x) / 280) for x, y in dots]
    assert slopes == pytest.approx([y / x for x, y in zip(predicted, actual, strict=True)], abs=0.01)


def test_a_quantity_is_drawn_against_its_estimates_as_counts(db):
    generated(db, "t", 5000, "i % 2 x", "100 * x + if(i % 4 < 2, 10, -10)")
    db.execute("CREATE RULES m FOR t QUANTITY c AS IF x = 1 THEN 100 ELSE 0")
    page = page_of(db)
    assert said(page, "lead") == (
        "With 2 rules, this model estimates c from x, and on 5,000 training rows it is off by 10.0 on average, "
        "where the mean is 50.0."
    )
    assert re.findall(r"<title>([\d,]+ rows)</title>", element(page, "agreement")) == ["1,250 rows"] * 4


def test_the_mean_of_a_few_rows_is_not_shown(db):
    generated(db, "t", 100, "i x", "i * 1.5")
    table(db, "unseen", "x, c", "99, 4321.0 / 1, 1.0 / 2, 1.0 / 3, 1.0 / 4, 1.0 / 5, 1.0")
    db.execute("CREATE RULES m FOR t QUANTITY c AS IF x > 50 THEN 100 ELSE 40")
    page = page_of(db, "unseen")
    assert part(page, 1).endswith("49 rows too few rows (1)")
    assert "4,321" not in page


def test_a_card_is_its_bins_in_the_order_of_what_they_contribute(noisy):
    noisy.execute(f"{CARD} IF x > 0.99 AND y > 0.9 THEN ADD 50")
    page = page_of(noisy, "unseen")
    assert re.findall(r'"attribute"><div>([\w ]+)', page) == ["x", "y", "x and y"]
    bins = noisy.execute("SHOW MODEL m NOTATION bins").rows
    for number, (_, text, points, rows, actual) in enumerate(bins[1:4], 1):
        assert re.match(rf"{text} \+?{points:g} {percent(actual)} \S+ {rows} rows", said(page, f"bin-{number}"))
    assert said(page, "bin-3").endswith(f" {one(noisy, 'SELECT count_if(x > 0.7) FROM unseen')} rows")
    [curve] = re.findall(r'class="line" points="([^"]*)"', element(page, "model"))
    heights = [float(point.split(",")[1]) for point in curve.split()]
    assert [round(40 * (heights[0] - y) / (heights[0] - heights[-1])) for y in heights] == [0, 0, 10, 10, 40, 40]
    assert said(page, "sums").endswith("Sum -120 -80 -40 0 40 80 Risk 1.5% 5.9% 20% 50% 80% 94%")


@pytest.mark.parametrize("tests", [("> 1", "> 3"), (">= 2", "BETWEEN 4 AND 9"), ("> 1.2", ">= 3.9")])
def test_each_whole_number_of_the_data_lies_on_its_own_level_of_a_curve(db, tests):
    generated(db, "t", 70, "i % 7 x", "i * 1.5")
    db.execute("CREATE SCORECARD m FOR t QUANTITY c AS START 0 IF x {} THEN ADD 10 IF x {} THEN ADD 30".format(*tests))
    chart = element(page_of(db), "model")
    points = [tuple(map(float, each.split(","))) for each in re.search(r'"line" points="(.*?)"', chart)[1].split()]
    ticks = {int(text): float(x) for x, text in re.findall(r'<text x="([\d.]+)"[^>]*"middle">(\d+)<', chart)}
    stretches, zero, top = list(zip(points[::2], points[1::2], strict=True)), points[0][1], points[4][1]
    for value, expected in enumerate([0, 0, 10, 10, 40, 40, 40]):
        [height] = [y for (left, y), (right, _) in stretches if left < ticks[value] < right]
        assert round(40 * (zero - height) / (zero - top)) == expected


def test_the_numbers_of_a_model_keep_every_digit(noisy):
    noisy.execute("CREATE RULES m FOR t TARGET c RISK TRUE AS IF x > 0.7 THEN 0.07123456 ELSE 0.5")
    assert part(page_of(noisy), 1).startswith("1 IF x > 0.7 7.123456% ")
    noisy.execute("CREATE SCORECARD m2 FOR t QUANTITY y AS START -1234567.125 ADD 4000 PER x FROM 0 TO 0.5")
    page = page_of(noisy, model="m2")
    assert part(page, 0).startswith("0 START -1,234,567.125 ")
    assert part(page, 1) == "1 PER x FROM 0 TO 0.5 +4,000 a unit, up to +2,000 420 rows"


@pytest.mark.parametrize(
    ("rows", "sentence"),
    [
        ("FROM unseen", "no row is a training row;"),
        ("FROM unseen UNION ALL (FROM t LIMIT 7)", "7 of the 187 rows are also training rows"),
        ("SELECT c, y::VARCHAR y, x X, 1 more FROM t LIMIT 1", "1 of the 1 row is also a training row"),
        ("FROM t", "these are the training rows"),
    ],
)
def test_a_page_counts_the_test_rows_that_are_training_rows(noisy, rows, sentence):
    noisy.execute(f"{RISK}; CREATE TABLE other AS {rows}")
    page = page_of(noisy, "other")
    assert sentence in said(page, "rows")
    assert ("held-out" in words(page)) == sentence.startswith("no row")


@pytest.mark.parametrize(
    ("values", "change", "is_held_out"),
    [
        (100_000, "", True),
        (2000, "", True),
        (2000, "INSERT INTO unseen FROM t LIMIT 150", False),
        (100_000, "INSERT INTO unseen FROM t LIMIT 30", False),
        (10**12, "INSERT INTO unseen FROM t LIMIT 100; INSERT INTO t FROM t", False),  # copies explain nothing
        (5, "DELETE FROM unseen; INSERT INTO unseen FROM t LIMIT 100", False),
    ],
)
def test_look_alikes_are_counted_but_only_a_leak_is_warned_of(db, values, change, is_held_out):
    generated(db, "everything", 2000, f"floor(u(i, 0) * {values}) x", "x % 2 = 0")
    db.execute(f"SPLIT everything INTO t, unseen; {change}")
    db.execute("CREATE RULES m FOR t TARGET c AS IF x > 1 THEN TRUE ELSE FALSE")
    [(shared, rows)] = db.execute("SELECT count(*) FILTER (x IN (SELECT x FROM t)), count(*) FROM unseen").rows
    page = page_of(db, "unseen")
    assert shared
    assert f"{shared} of the {rows} " in said(page, "rows")
    assert ("held-out" in said(page, "lead"), "flatter" in said(page, "rows")) == (is_held_out, not is_held_out)


def test_rows_that_an_earlier_version_was_made_from_are_not_held_out(noisy):
    noisy.execute(f"{RISK}; CREATE TABLE first AS FROM t; DROP TABLE t; CREATE TABLE t AS FROM unseen")
    noisy.execute("ALTER MODEL m DROP RULE 2 ON t")
    assert "these are the training rows of m@1" in said(page_of(noisy, "first"), "rows")


def test_a_source_that_has_changed_or_gone_is_not_taken_for_held_out(paper):
    assert "All figures are of the training rows, which flatter" in said(page_of(paper, model="paper"), "rows")
    paper.execute("CREATE TABLE few AS FROM robots LIMIT 10; INSERT INTO robots FROM few")
    page = page_of(paper, model="paper")
    assert "those of robots, and may flatter the model: the source has changed since training" in said(page, "rows")
    assert re.search(r"Training 200 100% .* Test 210 100%", words(page))
    assert "now holds 10 of the 10 rows" in words(page_of(paper, "few", "paper"))
    paper.execute("DROP TABLE robots")
    assert "the training rows cannot be read, so any row may be one" in said(page_of(paper, "few", "paper"), "rows")
    assert "right for 100% of 200 training rows" in said(page_of(paper, model="paper"), "lead")


@pytest.mark.parametrize("model", [RISK, CARD])
def test_a_risk_without_its_source_keeps_its_counts(noisy, model):
    noisy.execute(model)
    before = part(page_of(noisy), 1)
    noisy.execute("DROP TABLE t")
    page = page_of(noisy)
    assert part(page, 1) == before
    assert said(page, "lead").endswith("but there are no rows to measure it on.")


def test_rows_without_an_estimate_are_counted(db):
    generated(db, "t", 50, "i x", "i % 2 = 0")
    db.execute("CREATE RULES m FOR t TARGET c RISK TRUE AS IF x < 10 THEN 0.5")
    page = page_of(db)
    assert "on 50 training rows" in said(page, "lead")
    assert said(page, "rows").endswith(
        "The model gives no estimate for 40 training rows. In the figures, such a row counts with the training rate."
    )


def test_the_first_sentence_says_what_from_what_and_how_well(db):
    table(db, "t", "x, y, c", "1, 1, 'a' / 2, 1, 'a' / 2, 2, 'b' / 3, 3, 'a'")
    table(db, "unseen", "x, y, c", "0, 0, 'a'")
    db.execute("CREATE RULES m FOR t AS IF x < 3 AND y < 2 THEN 'a' ELSE 'b'; AQDT m AS tree")
    assert said(page_of(db), "lead") == (
        "With 2 rules, this model predicts c from x and y, and is right for 75% of 4 training rows. "
        "Always answering 'a' would be right for 75%."
    )
    text = words(page_of(db, "unseen", "tree"))
    assert "of 1 held-out row." in text
    assert not re.search(r"\b1 (rows|leaves)|max_leaves|\[\[", text)


def test_lineage_and_approvals_are_in_words(paper):
    paper.execute("APPROVE MODEL paper NOTE 'on Monday'; ALTER MODEL paper SET ELSE 'bad'; AQDT paper AS tree")
    assert said(page_of(paper, model="paper@1"), "approval") == "This is the approved version."
    page = page_of(paper, model="paper")
    assert said(page, "approval") == "This version is not the approved one, which is paper@1."
    assert re.search(r"paper@1 was approved on .* UTC, with the note “on Monday”", said(page, "history"))
    page = page_of(paper, model="tree")
    assert said(page, "approval") == "No version of tree is approved."
    steps = "paper@1 was written by hand.*paper@2 was edited by hand from paper@1.*tree@1 was built as a tree from"
    assert re.search(steps, said(page, "history"))
    paper.execute("DROP MODEL paper FORCE")
    assert "paper@2 is not in this database." in said(page_of(paper, model="tree"), "history")


def test_very_many_classes_list_their_mistakes_instead_of_a_matrix(db):
    generated(db, "t", 600, "i % 60 x", "'k' || x")
    db.execute("CREATE RULES m FOR t TARGET c AS IF x < 2 THEN 'k0' ELSE 'k59'")
    page = page_of(db)
    assert 'class="matrix' not in page
    assert "k0 10 100% k1 10 0% k0: 10" in said(page, "confusion")


def test_a_page_draws_a_turned_region(db):
    generated(db, "t", 300, "u(i, 0) x, u(i, 1) y", "x + y > 1.5")
    db.execute("CREATE RULES m FOR t AS IF x + y > 1.5 THEN TRUE ELSE FALSE")
    page = page_of(db)
    corners = [len(polygon.partition('"')[0].split()) for polygon in page.split('<polygon points="')[1:]]
    cells = [sum(map(int, re.findall(r"(\d+) row", title))) for title in re.findall(r'"cell"><title>(.*?)<', page)]
    left_out = re.search(r"Not shown: (\d+)", page)
    assert corners == [4, 3]
    assert min(cells) >= 5
    assert sum(cells) + int(left_out[1] if left_out else 0) == 300
    assert "http" not in page.replace("http-equiv", "")


def test_each_region_that_shows_has_its_number_inside_it(db):
    generated(db, "t", 300, "u(i, 0) x, u(i, 1) y", "x > 0.5")
    rules = (
        "IF x < 0.8 AND y < 0.8 THEN TRUE ELSE IF x < 0.1 AND y < 0.1 THEN FALSE ELSE IF y < 0.8 THEN TRUE ELSE FALSE"
    )
    db.execute(f"CREATE RULES m FOR t AS {rules}")
    page = page_of(db)
    numbers = re.findall(r'class="number" x="(.*?)" y="(.*?)">(\d)', page)
    places = {number: (float(x) / 280 > 0.8, 1 - float(y) / 220 > 0.8) for x, y, number in numbers}
    assert (list(places), places["1"], places["3"], places["4"][1]) == (list("134"), (0, 0), (1, 0), True)
    assert "4 for c = FALSE; 1, 3 for c = TRUE." in said(page, "regions")


def test_the_intervals_of_a_column_and_its_missing_values_hold_all_rows(db):
    table(db, "t", "x, y, c", "1, 1, 'a' / 2, 2, 'b' / NULL, 2, 'b'", 10)
    db.execute("DISCRETIZE t USING mdl AS m")
    page = page_of(db)
    assert re.findall(r"(missing)? (?:[ab]: \d+ )+[ab] \S+ \S+ (\d+) rows", words(page)) == [
        ("", "10"), ("", "10"), ("missing", "10"), ("", "10"), ("", "20"),
    ]  # fmt: skip
    assert said(page, "lead").startswith("This model cuts x and y into 4 intervals")


def test_an_interval_has_held_out_figures(db):
    table(db, "t", "x, c", "1, 'a' / 3, 'b'", 10)
    table(db, "unseen", "x, c", "0, 'a' / 0, 'b' / NULL, 'a' / 9, 'b'", 5)
    db.execute("DISCRETIZE t USING mdl AS m")
    page = page_of(db, "unseen")
    assert part(page, 1).endswith("100% (72-100%) 10 rows 50% (24-76%) 10 rows")
    assert part(page, 3) == "missing a no rows 100% (57-100%) 5 rows"
    assert "right c for 75% of 20 held-out rows" in said(page, "lead")


def test_a_model_that_javascript_cannot_run_has_a_page_without_a_form(db):
    table(db, "t", "x, c", "'a', 1 / 'b', 2")
    db.execute("CREATE RULES m FOR t TARGET c ORDERED (x) AS IF x < '\U0001f600' THEN 1 ELSE 2")
    assert "There is no form, since JavaScript orders text otherwise" in said(page_of(db), "try")


def test_case_64_rows_of_training_patients_are_not_called_held_out(db):
    generated(db, "everything", 600, "i % 100 AS patient_id, u(i, 0) x, u(i, 1) y", "x > u(i, 2)")
    db.execute(f"SPLIT everything INTO t, unseen; {RISK}")
    page = page_of(db, "unseen")
    assert re.search(r"not held out. 1\d\d of the 180 rows share their patient_id", said(page, "verdict"))
    assert "held-out" not in words(page)


def test_case_65_a_few_training_rows_with_their_ids_get_a_warning(db):
    generated(db, "everything", 2000, "i AS id, i % 3 x, i % 2 y", "i % 5 = 0")
    db.execute(f"SPLIT everything INTO t, unseen; INSERT INTO unseen FROM t LIMIT 4; {RISK}")
    assert "4 of the 604 rows are also training rows" in said(page_of(db, "unseen"), "verdict")


@pytest.mark.parametrize("test", ["unseen", None])
def test_case_66_being_worse_than_a_constant_is_said_first(noisy, test):
    noisy.execute("CREATE RULES m FOR t TARGET c RISK TRUE AS IF x > 0.5 THEN 0.1 ELSE 0.8")
    assert words(page_of(noisy, test).partition("<main>")[2]).startswith("It does worse than giving every row the same")


@pytest.mark.parametrize(
    ("card", "comparison"),
    [
        ("START -70 ADD 93.7 PER x FROM 0 TO 1 IF y > 0.5 THEN ADD 11", ">="),
        ("SCALE 600 AT ODDS 1 PDO 20 START 670 ADD -93.7 PER x FROM 0 TO 1", "<="),
    ],
)
def test_case_67_a_cutoff_as_it_is_shown_flags_the_rows_that_predict_does(noisy, card, comparison):
    noisy.execute(f"CREATE SCORECARD m FOR t TARGET c RISK TRUE AS {card}; PREDICT unseen USING m INTO scored")
    rows = re.findall(r"([\d.]+)% (\S+) (\d+) \S+ (\d+) \S+ (\d+) \S+%", said(page_of(noisy, "unseen"), "cutoffs"))
    assert len(rows) >= 7
    for risk, points, *counts in rows:
        for flags in (f"prediction >= {risk} / 100", f"points {comparison} {points}"):
            counted = noisy.execute(f"SELECT count(*), count_if(c), count_if(NOT c) FROM scored WHERE {flags}").rows
            assert counted == [tuple(map(int, counts))]


def test_a_page_holds_no_rows_own_prediction_and_refuses_a_handful_of_rows(noisy):
    noisy.execute("CREATE SCORECARD m FOR t TARGET c RISK TRUE AS START -70 ADD 93.7 PER x FROM 0 TO 1")
    page = page_of(noisy, "unseen")
    assert not any(str(risk)[:10] in page for risk in predictions(noisy, "unseen"))
    noisy.execute("CREATE TABLE few AS FROM unseen LIMIT 4")
    assert "would give their values away" in refusal(noisy, "EXPORT MODEL m TO 'few.html' WITH (test = few)")


def test_a_lone_row_cannot_be_found_by_subtracting_the_other_groups(noisy):
    noisy.execute(f"{RISK}; CREATE TABLE other AS SELECT *, if(rowid = 0, 0, 1 + (y > 0.3)::INT) AS g FROM unseen")
    assert re.findall(r"g = (\d)", said(page_of(noisy, "other", by="['g']"), "groups")) == ["2"]


def test_the_checks_and_the_groups_are_those_of_validate(noisy):
    noisy.execute(
        f"{RISK}; CREATE TABLE other AS SELECT *, if(y < 0.07, 'secret', if(y > 0.5, 'm', 'f')) sex FROM unseen"
    )
    page = page_of(noisy, "other", by="['sex']")
    for check, segment, value, low, high, passed, note in noisy.execute("VALIDATE m ON other BY (sex)").rows:
        if segment is None and passed is not None:
            assert said(page, f"check-{check}").startswith("Passes" if passed else "Fails")
            assert note[1:] in said(page, f"check-{check}")
        elif segment != "sex = 'secret'":
            assert f"{value:.3f} ({low:.3f} to {high:.3f})" in said(page, "groups" if segment else "intervals")
    assert "secret" not in page
    assert "singled out: 1 group with" in said(page, "groups")


def test_related_terms_are_given_in_words(shop):
    shop.execute("""
        CREATE TABLE t AS SELECT customer_id, DATE '2025-06-01' AS as_of, customer_id % 2 AS c FROM shop.customers;
        CREATE RULES m FOR t TARGET c ASOF as_of RELATED (shop.orders) AS
        IF count(orders WHERE channel = 'web' WITHIN 90 DAYS) > 1 AND avg(orders.total) > 9 THEN 1 ELSE 0
    """)
    text = said(page_of(shop), "related")
    assert "the number of orders with channel 'web' in the last 90 days" in text
    assert "the average total of the orders so far" in text
    assert "the rows of shop.orders whose customer_id equals customer_id" in text
    assert "Its time is ordered_at." in text


def test_only_none_and_all_are_round_percentages():
    shares = 0, 1e-7, 0.0004, 0.042, 0.5, 0.996, 0.9996, 1 - 1e-7, 1
    assert " ".join(map(percent, shares)) == "0% <0.01% 0.04% 4.2% 50% 99.6% 99.96% >99.99% 100%"

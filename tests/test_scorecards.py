"""Written scorecards: what they add, count and measure, against plain Python and scikit-learn."""

import itertools
import json
import random
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics
from support import ROUNDS, column, generated, notices, one, record, refusal, table

import inductdb
from inductdb import limits
from inductdb.models.kinds import TABLES, checksum

LINES = """
    START -30
    IF x > 0.5 THEN ADD 12  IF k = 'k1' THEN ADD 12  ADD 40 PER z FROM 0.2 TO 0.7  IF x <= 0.8 AND k <> 'k0' THEN ADD -9
    IF z IS NULL THEN ADD 20  IF x > 0.1 THEN ADD 12  IF x > 0.2 THEN ADD 3  IF x > 2 THEN ADD 50
"""


def by_hand(x, k, z):
    """What each line adds, and None where it does not apply."""
    steps = [(x > 0.5, 12), (k == "k1", 12), (z is not None, 40 * (min(max(z or 0, 0.2), 0.7) - 0.2))]
    steps += [(x <= 0.8 and k != "k0", -9), (z is None, 20), (x > 0.1, 12), (x > 0.2, 3), (x > 2, 50)]
    return [-30, *(points if applies else None for applies, points in steps)]


@pytest.fixture
def rows(db):
    generated(db, "t", 600, "u(i, 0) x, 'k' || i % 3 k, if(i % 7 > 0, u(i, 1), NULL) z", "x > u(i, 2) + 0.2")
    db.execute(f"CREATE SCORECARD m FOR t RISK TRUE AS {LINES}")
    return db.execute("PREDICT t USING m").rows


def test_points_prediction_and_reasons_are_those_of_a_pencil(rows):
    for x, k, z, _, prediction, points, reasons in rows:
        added = [each or 0 for each in by_hand(x, k, z)]
        assert points == sum(added)
        assert prediction == pytest.approx(1 / (1 + 2 ** (-points / 20)), rel=1e-14)
        shared = (added[4] + 9) / 2  # at best, the line on x and k applies
        shortfalls = {"x": added[1] + sum(added[6:]) + shared, "k": added[2] + shared, "z": added[3] + added[5]}
        assert reasons == sorted(filter(shortfalls.get, shortfalls), key=lambda name: -shortfalls[name])


def test_equal_reasons_come_in_the_order_of_their_lines(db):
    lines = " ".join(f"IF c{at % 23} > {at} THEN ADD {5 + (at == 90)}" for at in range(limits.LINES - 1))
    columns = ", ".join(f"i AS c{at}" for at in reversed(range(23)))
    db.execute(f"CREATE TABLE t AS SELECT {columns}, i x, i y FROM range(400) t(i)")
    db.execute(f"CREATE SCORECARD m FOR t AS START 0 {lines}")
    assert column(db, "SELECT DISTINCT reasons FROM predict.m(t) WHERE x > 300") == [["c21", "c0", "c1", "c2"]]
    assert db.execute("SELECT count(*) FROM (TEST m ON t BY RULE)").rows == [(limits.LINES,)]
    assert "at most 300 lines" in refusal(db, "ALTER MODEL m ADD RULE IF x > 0 THEN ADD 1")


def test_a_line_counts_and_is_tested_on_the_rows_that_it_applies_to(db, rows):
    stored = db.execute("SELECT rows, actual FROM induct.points ORDER BY rule").rows
    tested = db.execute("SELECT rows, actual, predicted FROM (TEST m ON t BY RULE)").rows
    assert len(stored) == len(tested) == 9
    for number in range(9):
        own = [row[3:5] for row in rows if by_hand(*row[:3])[number] is not None]
        means = np.mean(own, axis=0) if own else (None, None)
        assert tested[number] == pytest.approx((len(own), *means))
        assert stored[number] == pytest.approx((len(own), means[0]))


def test_its_measures_are_scikit_learns(db, rows):
    actual, risks = [row[3] for row in rows], [row[4] for row in rows]
    found = record(db, "TEST m ON t")
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(actual, risks))
    assert found["log_loss"] == pytest.approx(metrics.log_loss(actual, risks))
    db.execute("CREATE SCORECARD q FOR t QUANTITY x AS START 0.3 IF c = TRUE THEN ADD 0.4 ADD 0.1 PER z FROM 0 TO 1")
    amounts, estimates = zip(*db.execute("SELECT x, prediction FROM (PREDICT t USING q)").rows, strict=True)
    found = record(db, "TEST q ON t")
    assert found["r2"] == pytest.approx(metrics.r2_score(amounts, estimates))
    assert found["mae"] == pytest.approx(metrics.mean_absolute_error(amounts, estimates))


def test_a_card_is_accepted_as_monotone_just_when_it_is(db):
    """On one column, where the check is exact."""
    table(db, "t", "x, y", "1.5, 1 / 2.5, 2 / 3.5, 3")
    db.execute("CREATE TABLE line AS SELECT i / 4 + d AS x FROM range(-4, 28) t(i), (VALUES (-1e-6), (0), (1e-6)) v(d)")
    draw, verdicts = random.Random(0), []
    for _ in range(24 * ROUNDS):
        lines = []
        for _ in range(draw.randint(1, 3)):
            (low, high), points = sorted(draw.sample(range(6), 2)), draw.choice([-1, 1, 1, 2])
            forms = [f"x > {low}", f"x <= {high}", f"x >= {low}", f"x BETWEEN {low} AND {high}"]
            steps = [f"IF {form} THEN ADD {points}" for form in forms]
            lines.append(draw.choice([*steps, f"ADD {points} PER x FROM {low} TO {high}"]))
        card = f"AS START 0 {' '.join(lines)}"
        db.execute(f"CREATE SCORECARD m FOR t QUANTITY y {card}")
        sums = column(db, "SELECT points FROM predict.m(line) ORDER BY x")
        verdicts.append(all(after >= before - 1e-12 for before, after in itertools.pairwise(sums)))
        constrained = f"CREATE SCORECARD m FOR t QUANTITY y MONOTONE (x UP) {card}"
        assert db.execute(constrained).rows if verdicts[-1] else "MONOTONE" in refusal(db, constrained)
    assert 1 / 6 < sum(verdicts) / len(verdicts) < 5 / 6


@pytest.mark.parametrize(
    ("lines", "is_monotone"),
    [
        ("IF n BETWEEN 1 AND 2 THEN ADD 5 IF n >= 3 THEN ADD 9", True),
        ("IF n BETWEEN 1 AND 2 THEN ADD 5 IF n >= 4 THEN ADD 9", False),
        ("IF n > 1 AND k = 'b' THEN ADD 5 IF n > 2 THEN ADD -1", False),
        ("IF n - x > 1 THEN ADD 5", True),
        ("IF x - n > 1 THEN ADD 5", False),
        ("IF k > 'a' THEN ADD -5 IF n IS NULL THEN ADD 7", True),
        ("IF k = 'b' THEN ADD -5", False),
        ("IF e >= 'mid' THEN ADD 5 IF b = TRUE THEN ADD 1", True),
        ("IF e = 'mid' THEN ADD 5", False),
        ("IF b = FALSE THEN ADD 1", False),
    ],
)
def test_monotone_knows_bands_sums_text_and_declared_orders(db, lines, is_monotone):
    table(db, "t", "n, x, k, e, b, y", "1, 0.5, 'a', 'low', true, 1 / 2, 1.5, 'b', 'mid', false, 2", times=3)
    db.execute("ALTER TABLE t ALTER e TYPE ENUM('low', 'mid', 'high')")
    roles = "QUANTITY y ORDERED (k) MONOTONE (n UP, k DOWN, e UP, b UP)"
    statement = f"CREATE SCORECARD m FOR t {roles} AS START 0 {lines}"
    assert db.execute(statement).rows if is_monotone else "MONOTONE" in refusal(db, statement)


def test_with_the_source_gone_only_a_changed_line_loses_its_counts(db, rows):
    db.execute("DROP TABLE t; ALTER MODEL m SET RULE 1 IF x > 0.5 THEN ADD 1")
    assert "nothing is counted again" in notices(db, "ALTER MODEL m SET RULE 2 IF k = 'k2' THEN ADD 1")
    assert one(db, "SELECT rule FROM induct.points WHERE version = 3 AND rows IS NULL") == 2


@pytest.mark.parametrize(
    ("table", "place", "change"),
    [
        ("points", 1, {"points": "1); DROP TABLE t; --"}),
        ("points", 1, {"points": 1e300}),
        ("points", 1, {"actual": 7}),
        ("points", 0, {"rule": 1}),
        ("conditions", 2, {"operands": ["0.7", "0.2"]}),
        ("conditions", 2, {"operands": ["0", "inf"]}),
        ("conditions", 2, {"attribute": "k"}),
        ("questions", 0, {"question": "class"}),
    ],
)
def test_a_damaged_card_is_refused_even_under_a_true_checksum(db, rows, table, place, change):
    db.execute("EXPORT MODEL m TO 'm.json'")
    document = json.loads(Path("m.json").read_text())
    document[table][place] |= change
    document["checksum"] = checksum({name: document.get(name, []) for name in TABLES})
    Path("m.json").write_text(json.dumps(document))
    assert "damaged" in refusal(db, "IMPORT MODEL 'm.json'")


def test_another_client_runs_the_macros_of_a_closed_file():
    import duckdb

    with inductdb.connect("f.duckdb") as db:
        table(db, "t", "x, y", "1, 1 / 2, 5 / 3, 9")
        db.execute("CREATE SCORECARD m FOR t AS START 1 ADD 4 PER x FROM 1 TO 3")
    with duckdb.connect("f.duckdb", read_only=True) as other:
        assert other.sql("SELECT points, reasons FROM predict.m(t)").fetchall() == [(1, []), (5, ["x"]), (9, ["x"])]


def test_rows_beyond_the_training_range_of_a_slope_are_counted_in_a_notice(db):
    db.execute("""
        CREATE TABLE t AS SELECT i AS x, i % 3 AS few, i AS z, 3 * i + 5 AS y FROM range(100) r(i);
        CREATE SCORECARD m FOR t QUANTITY y SPECIAL (x = 9999) AS
        START 5 ADD 3 PER x FROM 10 TO 99 EXCEPT (9999) ADD 1 PER few FROM 0 TO 2 IF z > 50 THEN ADD 1;
        CREATE TABLE new AS FROM (VALUES (130, 0, 500, 1), (-1, 3, 0, 1), (9999, 0, 0, 1), (5, 2, 0, 1)) v(x, few, z, y)
    """)
    assert notices(db, "PREDICT t USING m") == ""
    for statement in ("PREDICT new USING m", "TEST m ON new"):
        assert set(db.execute(statement).notices) == {
            "x is beyond its training range, 0 to 99, in 2 rows, so its slope may not hold there",
            "few is beyond its training range, 0 to 2, in 1 row, so its slope may not hold there",
        }


def test_a_special_code_is_no_part_of_the_training_range_or_of_the_scale(db):
    db.execute("""
        CREATE TABLE t AS SELECT if(i < 100, i, 9999) AS x, i AS y FROM range(120) r(i);
        CREATE SCORECARD m FOR t QUANTITY y SPECIAL (x = 9999) AS START 0 ADD 1 PER x FROM 0 TO 99 EXCEPT (9999)
    """)
    assert notices(db, "PREDICT t USING m") == ""
    assert notices(db, "PREDICT (FROM t WHERE x < 100) USING m") == ""
    assert "0 to 99, in 1 row" in notices(db, "PREDICT (SELECT 130 AS x) USING m")


def test_an_edit_that_deserves_a_second_look_gets_a_notice(db):
    generated(db, "t", 400, "u(i, 0) x, i % 2 AS secret", "x > 0.5")
    assert (
        notices(db, "CREATE SCORECARD m FOR t RISK TRUE IGNORE (secret) AS START -80 IF x > 0.5 THEN ADD 160").count(
            "\n"
        )
        == 0
    )
    for line, words in [
        ("IF secret = 1 THEN ADD 1", "secret was not among the attributes"),
        ("IF x > 50 THEN ADD 1", "line 2 applies to no row"),
        ("IF x > 0.5 THEN ADD 1", "the same condition as line 1"),
        ("IF x > 0 THEN ADD 600", "mean risk on these rows is 0.99"),
    ]:
        assert words in notices(db, f"ALTER MODEL m@1 ADD RULE {line}")
    assert "x is missing in 1 row, and never was" in notices(
        db, "PREDICT (FROM t UNION ALL BY NAME SELECT 1 secret) USING m"
    )

"""Outcomes that mislead if they are taken at face value: rare risks, short durations, codes and a few refunds."""

import pytest
from support import column, generated, notices, one, record, refusal

COLUMNS = "floor(100 * u(i, 'a'))::INT AS a, 0.5 + u(i, 'e') AS years"


@pytest.fixture
def undersampled(db):
    generated(db, "sample", 4000, COLUMNS, "u(i, 'luck') < 0.1 + 0.008 * a")
    db.execute("CREATE TABLE t AS SELECT a, c, if(c, 1, 10000) AS w FROM sample")
    return db


def test_rules_find_a_risk_of_one_in_ten_thousand(undersampled):
    undersampled.execute("LEARN RULES FROM t TARGET c RISK TRUE WEIGHTED BY w AS m")
    assert one(undersampled, "SELECT auc FROM (TEST m ON t)") > 0.72
    assert "0.0% by weight" not in str(undersampled.model("m"))


def test_the_interval_of_an_undersampled_risk_follows_its_cases(undersampled):
    undersampled.execute("CREATE SCORECARD m FOR t TARGET c RISK TRUE WEIGHTED BY w AS START -260")
    start = record(undersampled, "TEST m ON t BY RULE")
    # About 2,000 cases and 2,000 other rows each add 1 / 2,000 to the relative variance.
    assert (start["high"] - start["low"]) / start["actual"] == pytest.approx(2 * 1.96 * (2 / 2000) ** 0.5, rel=0.1)


def test_rows_that_end_before_the_horizon_have_no_actual_chance(db):
    generated(db, "raw", 2000, f"{COLUMNS}, -100 * ln(u(i, 'time')) / (1 + a / 50) AS days", "TRUE")
    db.execute("CREATE TABLE t AS SELECT a, least(days, 90) AS days, days < 90 AS c FROM raw")
    db.execute("CREATE TABLE young AS SELECT a, least(days, 10) AS days, days < 10 AS c FROM raw")
    db.execute("LEARN SCORECARD FROM t TARGET c RISK TRUE DURATION days HORIZON 50 AS m")
    assert "so the actual chance by then is unknown" in notices(db, "TEST m ON young")
    overall = record(db, "TEST m ON young")
    assert overall["actual"] is None
    assert overall["concordance"] > 0.5
    for by in ("RULE", "BAND"):
        assert set(column(db, f"SELECT actual FROM (TEST m ON young BY {by})")) == {None}
    db.execute("EXPORT MODEL m TO 'm.html' WITH (test = young)")


def test_a_code_in_an_exposure_is_refused(db):
    generated(db, "t", 400, COLUMNS, "a % 3")
    db.execute("UPDATE t SET years = 9999 WHERE a < 5")
    assert "years = 9999 looks like a code" in refusal(db, "LEARN SCORECARD FROM t QUANTITY c PER years")
    db.execute("LEARN SCORECARD FROM t QUANTITY c PER years SPECIAL ()")


def test_a_code_in_the_quantity_of_test_rows_is_refused(db):
    generated(db, "t", 400, COLUMNS, "a % 7")
    db.execute("LEARN SCORECARD FROM t QUANTITY c AS m; UPDATE t SET c = -999 WHERE a < 5")
    assert "WHERE c <> -999" in refusal(db, "TEST m ON t")


def test_minus_one_among_incomes_is_a_code(db):
    generated(db, "t", 400, "if(i < 20, -1, 60 + 240 * (i - 20)) AS income", "income")
    assert "took income = -1 for a code" in notices(db, "LEARN RULES FROM t TARGET c")


def test_except_cannot_make_a_hole_in_a_monotone_slope(db):
    generated(db, "t", 200, COLUMNS, "a")
    create = "CREATE SCORECARD m FOR t QUANTITY c MONOTONE (a UP) {} AS START 1 ADD 1 PER a FROM 18 TO 70 EXCEPT (50)"
    assert "against its trend" in refusal(db, create.format(""))
    db.execute(create.format("SPECIAL (a = 50)"))


def test_a_refund_outside_the_sample_still_decides_the_form(db):
    generated(db, "t", 5000, COLUMNS, "if(i = 7, -40.5, exp(a / 20 + u(i, 'noise')))")
    assert "negative in a few rows" in notices(db, "LEARN SCORECARD FROM t QUANTITY c USING points(sample = 300) AS m")
    assert "TIMES" not in str(db.model("m"))
    db.execute("REVISE m ON t")


def test_a_line_for_every_row_counts_towards_the_floor(db):
    generated(db, "t", 400, COLUMNS, "100 + a")
    db.execute("LEARN SCORECARD FROM t QUANTITY c AS m; ALTER MODEL m ADD RULE IF TRUE THEN ADD -1000")
    assert one(db, "SELECT min(prediction) FROM (PREDICT t USING m)") == 0


@pytest.mark.parametrize("factor", [0.01, 1.07, 100])
def test_inflation_moves_only_the_start_of_a_card_that_multiplies(db, factor):
    generated(db, "t", 4000, COLUMNS, "exp(a / 50) * (0.2 + 1.6 * u(i, 'noise'))")
    db.execute("LEARN SCORECARD FROM t QUANTITY c USING points(form = times) AS m")
    db.execute(f"UPDATE t SET c = c * {factor}; REVISE m ON t")
    lines = "SELECT (condition, points) FROM induct.points WHERE rule > 0 AND version = {} ORDER BY rule"
    assert column(db, lines.format(2)) == column(db, lines.format(1))
    assert one(db, "SELECT predicted / actual FROM (TEST m ON t)") == pytest.approx(1, abs=0.01)

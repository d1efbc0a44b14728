"""DRIFT finds what has moved, and stays quiet about what has not."""

from pathlib import Path

import numpy as np
import pytest
from support import generated, notices, one, refusal

from inductdb.evaluation.drift_tests import HistogramPair
from inductdb.models import Attribute, Summary
from inductdb.statements.drift.columns import compare_values
from inductdb.storage.histograms import ValueCounts

TRAVEL = "EXPORT MODEL m TO 'm.json'; DROP MODEL m; DROP TABLE t; IMPORT MODEL 'm.json'"
here_and_imported = pytest.mark.parametrize("journey", ["SELECT 1", TRAVEL], ids=["here", "imported"])


def drifted(db, source, model="m"):
    rows = db.execute(f"SELECT if(kind = 'attribute', name, kind), note FROM (DRIFT {model} ON {source}) WHERE drifted")
    return dict(rows.rows)


@here_and_imported
@pytest.mark.parametrize(("rows", "risen"), [(1000, 1), (1000, 4), (10_000, 1)])
def test_codes_outside_the_commonest_are_found_when_they_grow(db, journey, rows, risen):
    generated(db, "t", rows, "'k' || (100 + i % 200) AS k", "i % 2")
    db.execute(f"CREATE RULES m FOR t AS IF k = 'k100' THEN 0 ELSE 1; CREATE TABLE same AS FROM t; {journey}")
    grown = f"(SELECT if(k < 'k130', k, 'k' || (250 + hash(k) % {risen})) AS k FROM same)"
    assert drifted(db, "same") == {}
    assert "'k25" in drifted(db, grown)["k"]


@here_and_imported
@pytest.mark.parametrize("rates", [4, 40])
@pytest.mark.parametrize(("before", "now"), [("DOUBLE", "FLOAT"), ("FLOAT", "DOUBLE"), ("DOUBLE", "FLOAT::DOUBLE")])
def test_the_same_fractions_in_another_precision_have_not_drifted(db, journey, rates, before, now):
    generated(db, "exact", 1200, f"(1 + i % {rates}) / 30 AS rate", "i % 2")
    db.execute(f"CREATE TABLE t AS SELECT rate::{before} AS rate, c FROM exact")
    db.execute(f"CREATE RULES m FOR t AS IF rate < 0.05 THEN 0 ELSE 1; {journey}")
    assert db.execute(f"SELECT DISTINCT psi FROM (DRIFT m ON (SELECT rate::{now} AS rate FROM exact))").rows == [(0,)]


@here_and_imported
@pytest.mark.parametrize(
    "model",
    [
        "CREATE RULES m FOR t AS IF x > 0.5 AND k <> 'a' THEN TRUE ELSE FALSE",
        "CREATE SCORECARD m FOR t RISK TRUE AS START 0 IF k = 'a' THEN ADD -9 ADD 50 PER x FROM 0 TO 1",
        "CREATE RULES m FOR t AS IF x > 0.5 THEN TRUE ELSE FALSE; ALTER MODEL m SET RULE 1 IF x > 0.4 THEN TRUE",
    ],
)
def test_rows_without_a_target_are_part_of_the_profile(db, journey, model):
    generated(db, "t", 2000, "u(i, 0) x, if(x > 0.8, 'late', ['a', 'b'][1 + i % 2]) k", "if(x < 0.6, x > 0.5, NULL)")
    db.execute(f"CREATE TABLE same AS FROM t; {model}; {journey}")
    assert db.execute("SELECT DISTINCT psi, drifted FROM (DRIFT m ON same)").rows == [(0, False)]


@here_and_imported
def test_a_long_tail_of_values_brings_unseen_ones_without_drifting(db, journey):
    generated(db, "everything", 3000, "'k' || floor(1 / u(i, 0) ** 2) AS k, i", "i % 2")
    db.execute("CREATE TABLE t AS SELECT k, c FROM everything WHERE i < 1000")
    db.execute(f"CREATE RULES m FOR t AS IF k = 'k1.0' THEN 0 ELSE 1; {journey}")
    assert drifted(db, "(FROM everything WHERE i >= 1000)") == {}
    assert "unseen values" in drifted(db, "(SELECT if(i % 2 = 0, 'new' || i, k) AS k FROM everything)")["k"]


def test_small_samples_of_many_values_raise_false_alarms_no_more_often_than_stated():
    random, attribute, trials = np.random.default_rng(0), Attribute("k", "INTEGER", True), 1000
    alarms = 0
    for _ in range(trials):
        before, now = ({v: int(n) for v, n in enumerate(random.multinomial(100, [1 / 30] * 30)) if n} for _ in "ab")
        summary = Summary("k", 0, None, None, values=list(map(str, before)), counts=[*before.values(), 0, 0, 0])
        alarms += compare_values(attribute, summary, ValueCounts(now, 0, 0)).drifted
    assert alarms <= 2


def test_two_bins_are_judged_exactly():
    # Of the 184,756 ways to draw 10 of these 20 rows, 202 are as lopsided as 9 to 1, and 2 as 10 to 0.
    assert not HistogramPair((9, 1), (1, 9)).is_significant(1)
    assert HistogramPair((10, 0), (0, 10)).is_significant(90)
    assert not HistogramPair((10, 0), (0, 10)).is_significant(95)


RISKS = {
    "list": "CREATE RULES m FOR t TARGET c RISK TRUE AS "
    "IF x > 0.8 THEN 0.8 ELSE IF y > 0.8 THEN 0.5 ELSE IF z > 0.8 THEN 0.3 ELSE 0.04",
    "card": "CREATE SCORECARD m FOR t TARGET c RISK TRUE AS START -100 "
    "ADD 48 PER x FROM 0 TO 1 ADD 48 PER y FROM 0 TO 1 ADD 48 PER z FROM 0 TO 1",
}
RISKS["tree"] = f"{RISKS['list']}; AQDT m AS m"


@pytest.fixture
def creeping(db):
    """The table `later` is drawn as `t` is, and in `moved` each column is a little higher."""
    generated(db, "everything", 4000, "i, u(i, 0) x, u(i, 1) y, u(i, 2) z", "u(i, 3) < x")
    db.execute("""
        CREATE TABLE t AS SELECT * EXCLUDE (i) FROM everything WHERE i < 2000;
        CREATE TABLE later AS FROM everything WHERE i >= 2000;
        CREATE TABLE moved AS SELECT x ** 0.75 AS x, y ** 0.75 AS y, z ** 0.75 AS z FROM later
    """)


@here_and_imported
@pytest.mark.parametrize("kind", RISKS)
def test_the_mean_risk_drifts_although_no_column_does(db, creeping, journey, kind):
    db.execute(f"{RISKS[kind]}; {journey}")
    assert drifted(db, "later") == {}
    found = drifted(db, "moved")
    assert list(found) == ["prediction"]
    assert found["prediction"].startswith("the mean risk is 3")


@pytest.mark.parametrize(
    ("model", "note"),
    [
        ("RULES m FOR t AS IF x + y + z > 1.8 THEN TRUE ELSE FALSE", "TRUE is predicted for "),
        ("RULES m FOR t QUANTITY z AS IF x + y > 1 THEN 900 ELSE 100", "the mean prediction is 6"),
        ("SCORECARD m FOR t QUANTITY z AS START 0 ADD 9 PER x FROM 0 TO 1", "the mean prediction is 5"),
    ],
)
def test_classes_and_quantities_have_a_prediction_row_too(db, creeping, model, note):
    db.execute(f"CREATE {model}")
    assert drifted(db, "later") == {}
    assert drifted(db, "moved")["prediction"].startswith(note)
    assert drifted(db, "moved SINCE t") == drifted(db, "moved")


@pytest.mark.parametrize("kind", ["list", "card"])
def test_rows_that_get_no_answer_are_a_drift_of_the_predictions(db, creeping, kind):
    db.execute(RISKS[kind].replace(" AS ", " AS REQUIRES (x) "))
    broken = "(SELECT * REPLACE (if(i % 25 = 0, NULL, x) AS x) FROM later)"
    assert drifted(db, broken)["prediction"] == "no answer in 4.0% of the rows, against 0%"
    assert drifted(db, "(SELECT * REPLACE (NULL::DOUBLE AS x) FROM later)")["prediction"].startswith(
        "no answer in 100%"
    )


@here_and_imported
@pytest.mark.parametrize(
    "model",
    ["RULES m FOR t {} AS IF x > 0.8 THEN 0.5 ELSE 0.01", "SCORECARD m FOR t {} AS START -90 IF x > 0.8 THEN ADD 90"],
)
def test_a_weighted_sample_stands_for_its_population(db, journey, model):
    generated(db, "loans", 5000, "i, u(i, 0) x", "u(i, 1) < if(x > 0.8, 0.7, 0.02)")
    db.execute("CREATE TABLE t AS SELECT x, c, if(c, 1, 5) w FROM loans WHERE c OR i % 5 = 0")
    db.execute("CREATE TABLE sample AS FROM t; INSERT INTO t VALUES (99, TRUE, 0), (99, TRUE, NULL)")
    db.execute(f"CREATE {model.format('TARGET c RISK TRUE WEIGHTED BY w')}; {journey}")
    assert one(db, "SELECT mean FROM induct.summaries") == pytest.approx(0.5, abs=0.03)
    assert drifted(db, "loans") == {}
    assert one(db, "SELECT max(psi) FROM (DRIFT m ON (SELECT x, 1024 * w AS w FROM sample))") < 0.001
    assert drifted(db, "(SELECT x FROM sample)").keys() == {"x", "rules", "prediction"}
    assert "cannot be negative" in refusal(db, "DRIFT m ON (SELECT x, -w AS w FROM sample)")


def test_a_few_heavy_rows_are_neither_drift_nor_common_values(db):
    generated(db, "t", 3000, "if(i < 2, 'secret', 'k' || i % 3) k, if(i < 2, 60, 1) w", "i % 2")
    db.execute("CREATE RULES m FOR t TARGET c WEIGHTED BY w AS IF k = 'k0' THEN 0 ELSE 1; EXPORT MODEL m TO 'm.json'")
    assert "secret" not in Path("m.json").read_text()
    assert drifted(db, "(SELECT if(w > 1, 'new', k) AS k, w FROM t)") == {}
    assert drifted(db, "(SELECT k, if(row_number() OVER () = 9, 1e5, w) AS w FROM t)") == {}


def test_every_form_of_card_drifts_without_its_exposure_or_duration_and_diff_tells_them_apart(db):
    generated(db, "t", 600, "u(i, 0) x, 1 + i % 9 AS days, 1 + i % 4 AS years", "i % 2")
    cards = {
        "rate": "QUANTITY c PER years AS START 0.1 IF x > 0.5 THEN TIMES 2",
        "daily": "QUANTITY c PER days AS START 0.1 IF x > 0.5 THEN ADD -1 AT LEAST 0",
        "soon": "TARGET c RISK 1 DURATION days HORIZON 3 AS START -20 IF x > 0.5 THEN ADD 20",
        "late": "TARGET c RISK 1 DURATION days HORIZON 6 AS START -20 IF x > 0.5 THEN ADD 20",
        "scaled": "TARGET c RISK 1 AS SCALE 600 AT ODDS 50 PDO 20 START 540 IF x > 0.5 THEN ADD -40",
    }
    for name, card in cards.items():
        db.execute(f"CREATE SCORECARD {name} FOR t {card}")
        assert drifted(db, "(SELECT x FROM t)", name) == {}
        assert "the mean" in drifted(db, "(SELECT sqrt(x) AS x FROM t)", name)["prediction"]
    assert "do not compare" in refusal(db, "DIFF soon, late ON t")
    assert "do not compare" in refusal(db, "DIFF rate, daily ON t")
    assert "gives a duration" in refusal(db, "DIFF soon, scaled ON t")


def test_a_special_code_is_no_part_of_a_mean(db):
    generated(db, "t", 400, "if(i % 10 = 0, -999, u(i, 0)) x", "i % 2")
    db.execute("CREATE RULES m FOR t TARGET c RISK 1 SPECIAL (x = -999) AS IF x > 0.5 THEN 0.6 ELSE 0.4")
    assert one(db, "SELECT mean FROM induct.summaries") == pytest.approx(0.5, abs=0.05)
    assert "another scale" not in notices(db, "PREDICT (FROM t WHERE x > 0) USING m")
    assert "another scale" in notices(db, "PREDICT (SELECT if(x < 0, x, 100 * x) AS x FROM t) USING m")

"""Risks and quantities: their measures, their statistics, and COMPARE."""

import math
import random

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from support import column, generated, notices, one, predictions, record, refusal, table

from inductdb.models import Attribute, Node, Observations, Quantity, Term, conditions
from inductdb.models.monotone import pool_violators

COLUMNS = "u(i, 0) x, u(i, 1) y, 'v' || i % 3 k, round(1000 * x * y + 200 * u(i, 5), 2) price"
STATUS = "if(u(i, 9) < 0.6 * x * x + 0.1 * y, 'bad', if(i % 2 = 0, 'good', 'fair'))"


@pytest.fixture
def loans(db):
    generated(db, "t", 900, COLUMNS, STATUS)
    return db


def write_steps(db, roles, estimates):
    steps = " ELSE ".join(f"IF x > {1 - at / len(estimates):.3f} THEN {each}" for at, each in enumerate(estimates, 1))
    db.execute(f"CREATE RULES m FOR t {roles} AS {steps} ELSE {estimates[0]}")


@pytest.mark.parametrize("seed", range(4))
def test_the_measures_of_a_risk_are_scikit_learns(loans, seed):
    draw = random.Random(seed)
    write_steps(loans, "RISK 'bad'", [draw.choice([0, 0.05, 0.3, 0.3, 0.77, 1]) for _ in range(12)])
    predicted, actual = predictions(loans, "t"), column(loans, "SELECT c = 'bad' FROM t")
    expected = {
        "rows": 900,
        "auc": metrics.roc_auc_score(actual, predicted),
        "log_loss": metrics.log_loss(actual, predicted),
        "brier": metrics.brier_score_loss(actual, predicted),
        "actual": np.mean(actual),
        "predicted": np.mean(predicted),
    }
    assert record(loans, "SELECT * EXCLUDE (model, version) FROM (TEST m ON t)") == pytest.approx(expected, rel=1e-12)
    observed = Observations.of(np.array(actual, dtype=float))
    judged = loans.model("m")._stored.model.target.compute_metrics(np.array(predicted), observed)
    assert judged == pytest.approx((expected["auc"], expected["log_loss"]), rel=1e-12)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_the_measures_of_a_quantity_are_scikit_learns(loans, offset):
    loans.execute(f"UPDATE t SET price = price + {offset}")
    write_steps(loans, "QUANTITY price", [offset + each for each in (600, 450, 450, 200, -3.5)])
    predicted, actual = predictions(loans, "t"), column(loans, "SELECT price FROM t")
    expected = {
        "rows": 900,
        "r2": metrics.r2_score(actual, predicted),
        "rmse": metrics.root_mean_squared_error(actual, predicted),
        "mae": metrics.mean_absolute_error(actual, predicted),
        "actual": np.mean(actual),
        "predicted": np.mean(predicted),
    }
    assert record(loans, "SELECT * EXCLUDE (model, version) FROM (TEST m ON t)") == pytest.approx(expected, rel=1e-7)


def test_a_measure_that_the_rows_cannot_give_is_null(loans):
    write_steps(loans, "RISK 'bad'", [0.5, 0.1])
    assert record(loans, "TEST m ON (FROM t WHERE c = 'good')")["auc"] is None
    write_steps(loans, "QUANTITY price", [5, 1])
    assert record(loans, "TEST m ON (SELECT x, 7 AS price FROM t)")["r2"] is None


@pytest.mark.parametrize("rows", [1, 2, 6, 7, 40])
def test_the_intervals_by_rule_are_wilsons_and_students(loans, rows):
    loans.execute(f"CREATE TABLE few AS FROM t LIMIT {rows}")
    prices, cases = column(loans, "SELECT price FROM few"), one(loans, "SELECT count_if(c = 'bad') FROM few")
    student = stats.ttest_1samp(prices, 0).confidence_interval() if rows > 1 else (None, None)
    for roles, expected in [
        ("RISK 'bad'", stats.binomtest(cases, rows).proportion_ci(method="wilson")),
        ("QUANTITY price", student),
    ]:
        loans.execute(f"CREATE RULES m FOR t {roles} AS IF x > 2 THEN 1 ELSE 0.5")
        idle, busy = loans.execute("SELECT * EXCLUDE (model, version) FROM (TEST m ON few BY RULE)").rows
        assert idle == (1, 0, None, 1, None, None)
        assert busy[-2:] == (expected if None in expected else pytest.approx(tuple(expected), rel=1e-4, abs=1e-12))


def test_bands_are_tenths_that_never_part_equal_predictions(loans):
    write_steps(loans, "RISK 'bad'", [round(0.9 - at / 50, 2) for at in range(30)] + [0.1] * 15)
    bands = loans.execute("TEST m ON t BY BAND").df()
    assert bands.band.tolist() == list(range(1, 9))
    assert (bands.lowest.to_numpy()[:-1] > bands.highest.to_numpy()[1:]).all()
    assert bands.rows[:6].between(60, 120).all()
    for band in bands.itertuples():
        figures = "count(*), avg((c = 'bad')::INT), avg(prediction)"
        scored = f"(PREDICT t USING m) WHERE prediction BETWEEN {band.lowest} AND {band.highest}"
        assert loans.execute(f"SELECT {figures} FROM {scored}").rows[0] == pytest.approx(
            (band.rows, band.actual, band.predicted)
        )
    cases = bands.rows * bands.actual
    assert bands.lift.tolist() == pytest.approx((bands.actual * 900 / cases.sum()).tolist())
    assert bands.share_of_rows.tolist() == pytest.approx((bands.rows.cumsum() / 900).tolist())
    assert bands.share_of_target.tolist() == pytest.approx((cases.cumsum() / cases.sum()).tolist())


def test_a_model_of_classes_ranks_by_its_stored_shares(loans):
    loans.execute("LEARN TREE FROM t IGNORE (price) AS m")
    shares = "SELECT avg((c = 'bad')::INT) OVER (PARTITION BY rule), c = 'bad' FROM (PREDICT t USING m)"
    predicted, actual = zip(*loans.execute(shares).rows, strict=True)
    assert record(loans, "TEST m ON t RISK 'bad'")["auc"] == pytest.approx(metrics.roc_auc_score(actual, predicted))


def test_weights_put_models_on_one_scale(db):
    table(db, "t", "x, c", "0, 'good' / 0, 'good' / 0, 'good' / 1, 'good' / 1, 'good' / 1, 'bad'", 40)
    db.execute("LEARN c45(weights = {'bad': 5}) FROM t AS wary; LEARN c45 FROM t AS bold")
    costs = column(db, "SELECT cost FROM (TEST wary, bold ON t WEIGHTS ('bad' = 3, 'good' = 2))")
    assert costs == pytest.approx([2 * 80 / 240, 3 * 40 / 240])


@pytest.mark.parametrize("roles", ["RISK 'bad' IGNORE (price)", "QUANTITY price IGNORE (c)"])
@pytest.mark.parametrize("options", ["", "sample = 300"])
def test_an_estimate_is_short_stored_as_printed_and_of_all_the_rows(loans, roles, options):
    loans.execute(f"LEARN anneal({options}) FROM t {roles} AS m")
    stored = loans.execute("SELECT rule, rows, actual, estimate FROM induct.estimates ORDER BY rule").rows
    tested = loans.execute("SELECT rule, rows, actual, predicted FROM (TEST m ON t BY RULE)").rows
    assert len(stored) > 2
    assert np.array(stored) == pytest.approx(np.array(tested))
    for _, rows, actual, estimate in stored:
        assert len(f"{estimate:g}".strip("0.")) <= 3
        assert estimate == pytest.approx(actual, rel=0.06, abs=8 / rows)
    loans.execute(f"SET threads = 1; LEARN anneal({options}) FROM (FROM t ORDER BY y) {roles} AS again")
    assert loans.model("again")._stored.model == loans.model("m")._stored.model


def test_few_rows_never_claim_certainty(db):
    table(db, "t", "x, c", "1, 'bad' / 2, 'good'", 30)
    db.execute("LEARN RULES FROM t RISK 'bad' AS m")
    low, high = sorted(set(predictions(db, "t")))
    assert 0 < low < 0.2 < 0.8 < high < 1


def test_a_mean_is_exact_whatever_the_order_of_the_rows(db):
    amounts = [1e17, 0.1, -1e17, 0.7, 3e-9, 12345.678] * 5
    for rows in (amounts, sorted(amounts)):
        table(db, "t", "x, price", " / ".join(f"1, '{each}'::DOUBLE" for each in rows))
        db.execute("CREATE RULES m FOR t QUANTITY price AS IF TRUE THEN 1")
    assert column(db, "SELECT actual FROM induct.estimates") == [math.fsum(amounts) / 30] * 2


@pytest.mark.parametrize(
    ("learner", "roles", "test", "figures"),
    [
        ("anneal", "IGNORE (price) TARGET c RISK 'bad'", "", ["auc", "log_loss"]),
        ("aqdt", "IGNORE (price) TARGET c RISK 'bad'", "", ["auc", "log_loss"]),
        ("c45", "IGNORE (price) TARGET c RISK 'bad'", "RISK 'bad'", ["auc", "log_loss"]),
        ("anneal", "IGNORE (c) QUANTITY price", "", ["r2", "rmse"]),
    ],
)
def test_compare_measures_what_learn_and_test_would(loans, learner, roles, test, figures):
    main, other = figures
    result = loans.execute(f"COMPARE {learner} ON t {roles} FOLDS BY k")
    assert result.columns == ["source", "learner", main, f"{main}_sd", other, "size", "conditions", "seconds"]
    folds = loans.execute(f"SELECT {main}, {other} FROM (COMPARE {learner} ON t {roles} FOLDS BY k BY FOLD)").rows
    assert result.rows[0][2] == pytest.approx(np.mean(folds, axis=0)[0])
    learning = roles.replace(" RISK 'bad'", "") if test else roles
    loans.execute(f"LEARN {learner} FROM (SELECT * EXCLUDE (k) FROM t WHERE k <> 'v0') {learning} AS m")
    tested = loans.execute(f"SELECT {main}, {other} FROM (TEST m ON (FROM t WHERE k = 'v0') {test})").rows
    assert tested[0] == pytest.approx(folds[0])


def test_compare_deals_the_same_folds_whoever_takes_part(loans):
    alone, beside = (
        column(loans, f"SELECT auc FROM (COMPARE {each} ON t IGNORE (price) RISK 'bad' FOLDS 3)")
        for each in ("anneal", "anneal, c45")
    )
    assert alone[0] == beside[0] > 0.6


def test_a_fold_without_a_case_has_no_auc(db):
    generated(db, "t", 12, "u(i, 0) x", "i < 2")
    folds = column(db, "SELECT auc FROM (COMPARE c45 ON t RISK TRUE FOLDS 3 BY FOLD)")
    assert folds.count(None) == 1
    assert record(db, "COMPARE c45 ON t RISK TRUE FOLDS 3")["auc"] == np.mean(
        [each for each in folds if each is not None]
    )


def test_many_numbers_become_a_quantity_and_few_stay_classes(loans):
    assert "taken as a QUANTITY" in notices(loans, "LEARN RULES FROM t TARGET price AS m")
    assert "r2" in loans.execute("TEST m ON t").columns
    assert "QUANTITY band" in notices(loans, "LEARN TREE FROM (SELECT x, floor(25 * x) AS band FROM t) AS m")
    assert "accuracy" in loans.execute("TEST m ON (SELECT 0.5 AS x, 12 AS band)").columns
    assert "anneal and points learn it as a QUANTITY" in refusal(loans, "LEARN TREE FROM t TARGET price")


def test_the_new_words_are_not_reserved(db):
    table(db, "risk", "quantity, ordered, up, rank, band", "1, 'a', 1, 1, 0 / 2, 'b', 5, 2, 1", 20)
    db.execute("LEARN RULES FROM risk TARGET band RISK 1 ORDERED (ordered) MONOTONE (up UP) IGNORE (rank) AS risk")
    assert record(db, "TEST risk ON risk RISK 1")["auc"] == 1
    assert one(db, "SELECT max(r) FROM (SELECT rank() OVER (ORDER BY rank) AS r FROM risk)") == 21


@pytest.mark.parametrize("seed", range(4))
def test_a_monotone_model_is_monotone_on_any_row(db, seed):
    levels = "ENUM('low', 'mid', 'high', 'unseen')"
    columns = f"""if(u(i, 7) < 0.1, NULL, u(i, {seed})) x, floor(6 * u(i, 11))::INT n, i % 2 flag, 'v' || i % 3 k,
        ['low', 'mid', 'high'][1 + i // 3 % 3]::{levels} AS level, 'ABCD'[1 + i // 9 % 4] AS grade"""
    bent = f"""sin(6 * coalesce(x, 0.5) + {seed}) + 2 * coalesce(x, 0) - n / 3 + (n = 4)::INT + flag
        + (level = 'mid')::INT + (grade IN ('B', 'D'))::INT"""
    generated(db, "t", 1500, columns, f"{bent} + u(i, 12)" if seed % 2 else f"{bent} + 2 * u(i, 12) > 2.5")
    trends = {"x": 1, "n": -1, "flag": 1, "level": 1, "grade": 1}
    monotone = ", ".join(f"{name} {'UP' if trend > 0 else 'DOWN'}" for name, trend in trends.items())
    roles = f"{'QUANTITY c' if seed % 2 else 'TARGET c RISK TRUE'} ORDERED (grade) MONOTONE ({monotone})"
    assert record(db, f"LEARN RULES FROM t {roles} AS m")["conditions"] > 4
    db.execute(f"""
        CREATE RULES again FOR t {roles} AS {db.model("m")}
        ;
        CREATE TABLE probes AS FROM (SELECT i / 20 - 0.1 FROM range(25) t(i) UNION SELECT NULL) a(x), range(-1, 8) b(n),
            range(-1, 3) c(flag), unnest(['v0', 'v1', 'v2', NULL]) d(k),
            unnest(enum_range(NULL::{levels})::{levels}[]) e(level),
            unnest(['', 'A', 'B', 'BB', 'C', 'D', 'z']) f(grade);
        PREDICT probes USING m INTO scored""")
    for name, trend in trends.items():
        others = ", ".join({*trends, "k"} - {name})
        step = f"prediction - lag(prediction) OVER (PARTITION BY {others} ORDER BY {name})"
        assert (
            one(db, f"SELECT min({trend} * step) FROM (SELECT {step} AS step FROM scored WHERE {name} IS NOT NULL)")
            >= 0
        )


def test_a_tree_learned_on_a_sample_estimates_from_all_the_rows(loans):
    call = "anneal(sample = 150, max_rules = 3)"
    loans.execute("CREATE TABLE d AS SELECT x, 100 * x AS amount FROM t")
    loans.execute(f"LEARN {call} FROM d QUANTITY amount AS m")
    loans.execute(f"LEARN aqdt(rules = {call}) FROM d QUANTITY amount AS tree")
    assert predictions(loans, "d", "tree") == predictions(loans, "d")


def test_rules_that_go_against_a_trend_share_the_estimate_of_their_rows():
    x, target = Attribute("x", "DOUBLE", trend=1), Quantity.of(Attribute("y", "DOUBLE"), 40, 27.5, 10)
    rules = [
        Node((conditions.Test(Term.of("x"), ">", (2.0,)),), 50.0, number=1, counts=target.counts_of(10, 50.0)),
        Node((conditions.Test(Term.of("x"), ">", (1.0,)),), 10.0, number=2, counts=target.counts_of(20, 10.0)),
        Node((), 40.0, number=3, counts=target.counts_of(10, 40.0)),
    ]
    assert [rule.label for rule in pool_violators(rules, {"x": x}, target)] == [50, 20, 20]

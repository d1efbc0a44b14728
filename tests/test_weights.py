"""WEIGHTED BY and PER: their measures, their counts, and what they refuse."""

from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics
from support import column, generated, notices, one, predictions, record, refusal, table

import inductdb
from inductdb.models import Observations

COLUMNS = """
    u(i, 0) AS x, 'v' || i % 3 AS k, 0.1 + 3 * u(i, 1) * x AS w, 0.1 + u(i, 2) AS years,
    floor(6 * x * years * u(i, 3)) AS claims, x + u(i, 4) / 4 > 0.8 AS is_high
"""
MODELS = {
    "classes": ("TARGET c", "IF x > 0.7 THEN 'bad' ELSE IF k = 'v0' THEN 'fair' ELSE 'good'"),
    "risk": ("TARGET c RISK 'bad'", "IF x > 0.7 THEN 0.5 ELSE IF k = 'v0' THEN 0.2 ELSE 0.1"),
    "quantity": ("QUANTITY claims", "IF x > 0.7 THEN 1.1 ELSE IF k = 'v0' THEN 0.4 ELSE 0.3"),
    "rate": ("QUANTITY claims PER years", "IF x > 0.7 THEN 2 ELSE IF k = 'v0' THEN 0.6 ELSE 0.5"),
}


@pytest.fixture(scope="module")
def db():
    """One database for all these tests, with a table `t` and a weighted rule list for each task."""
    with inductdb.connect() as database:
        generated(database, "t", 400, COLUMNS, "if(u(i, 9) < 0.7 * x, 'bad', if(i % 2 = 0, 'good', 'fair'))")
        for name, (roles, rules) in MODELS.items():
            database.execute(f"CREATE RULES {name} FOR t {roles} WEIGHTED BY w AS {rules}")
        yield database


def figures(db, test):
    return record(db, f"SELECT * EXCLUDE (model, version) FROM ({test})")


def checksums(db, name):
    return column(db, f"SELECT checksum FROM induct.models WHERE name = '{name}' ORDER BY version")


def test_the_weighted_measures_of_classes_are_scikit_learns(db):
    rows = db.execute("PREDICT t USING classes").df()
    overall = figures(db, "TEST classes ON t")
    assert (overall["rows"], overall["correct"]) == (400, (rows.c == rows.prediction).sum())
    assert overall["accuracy"] == pytest.approx(metrics.accuracy_score(rows.c, rows.prediction, sample_weight=rows.w))
    assert overall["baseline"] == pytest.approx(rows.groupby("c").w.sum().max() / rows.w.sum())
    assert overall["cost"] == pytest.approx(1 - overall["accuracy"])
    precision, recall, *_ = metrics.precision_recall_fscore_support(rows.c, rows.prediction, sample_weight=rows.w)
    by_class = db.execute("TEST classes ON t BY CLASS").df()
    assert by_class[["precision", "recall"]].to_numpy() == pytest.approx(np.column_stack([precision, recall]))
    assert by_class.rows.tolist() == rows.groupby("c").size().tolist()
    shares = (rows.w * (rows.c == rows.prediction)).groupby(rows.rule).sum() / rows.groupby("rule").w.sum()
    assert rows.confidence.tolist() == pytest.approx(shares[rows.rule].tolist())


def test_the_weighted_measures_of_a_risk_are_scikit_learns(db):
    rows = db.execute("PREDICT t USING risk").df()
    actual, predicted, weights = (rows.c == "bad").to_numpy(float), rows.prediction.to_numpy(), rows.w.to_numpy()
    expected = {
        "rows": 400,
        "auc": metrics.roc_auc_score(actual, predicted, sample_weight=weights),
        "log_loss": metrics.log_loss(actual, predicted, sample_weight=weights),
        "brier": metrics.brier_score_loss(actual, predicted, sample_weight=weights),
        "actual": np.average(actual, weights=weights),
        "predicted": np.average(predicted, weights=weights),
    }
    assert figures(db, "TEST risk ON t") == pytest.approx(expected, rel=1e-12)
    task, observed = db.model("risk")._stored.model.target, Observations.of(actual)._replace(weights=weights)
    assert task.compute_metrics(predicted, observed) == pytest.approx((expected["auc"], expected["log_loss"]))


@pytest.mark.parametrize("name", ["quantity", "rate"])
def test_the_weighted_measures_of_an_amount_are_scikit_learns(db, name):
    rows = db.execute(f"PREDICT t USING {name}").df()
    exposures = rows.years if name == "rate" else rows.years * 0 + 1
    actual, predicted = rows.claims, rows.prediction * exposures
    expected = {
        "rows": 400,
        "r2": metrics.r2_score(actual, predicted, sample_weight=rows.w),
        "rmse": metrics.root_mean_squared_error(actual, predicted, sample_weight=rows.w),
        "mae": metrics.mean_absolute_error(actual, predicted, sample_weight=rows.w),
        "actual": np.average(actual, weights=rows.w),
        "predicted": np.average(predicted, weights=rows.w),
    }
    assert figures(db, f"TEST {name} ON t") == pytest.approx(expected, rel=1e-10)
    observed = Observations(*(each.to_numpy() for each in (actual / exposures, rows.w, exposures, exposures)))
    computed = db.model(name)._stored.model.target.compute_metrics(rows.prediction.to_numpy(), observed)
    assert computed == pytest.approx((expected["r2"], expected["rmse"]))


@pytest.mark.parametrize(
    ("name", "amount", "size"),
    [("risk", "(c = 'bad')::INT", "1"), ("quantity", "claims", "1"), ("rate", "claims", "years")],
)
def test_a_rule_and_a_band_have_their_number_of_rows_and_their_weighted_mean(db, name, amount, size):
    means = f"count(*), sum(w * {amount}) / sum(w * {size})"
    expected = np.array(db.execute(f"SELECT {means} FROM (PREDICT t USING {name}) GROUP BY rule ORDER BY rule").rows)
    by_rule, by_band = (db.execute(f"TEST {name} ON t BY {word}").df() for word in ("RULE", "BAND"))
    stored = db.execute(f"FROM induct.estimates WHERE model = '{name}' ORDER BY rule").df()
    for found in (by_rule, by_band, stored):
        assert found[["rows", "actual"]].to_numpy(float) == pytest.approx(expected)
    assert ((by_rule.low < by_rule.actual) & (by_rule.actual < by_rule.high)).all()
    top_shares = f"sum(w) FILTER (x > 0.7) / sum(w), sum(w * {amount}) FILTER (x > 0.7) / sum(w * {amount})"
    [shares] = db.execute(f"SELECT {top_shares} FROM t").rows
    assert (by_band.share_of_rows[0], by_band.share_of_target[0]) == pytest.approx(shares)


def test_large_weights_are_not_more_evidence(db):
    heavy, plain = (db.execute(f"TEST risk ON (SELECT x, k, c, {w} AS w FROM t) BY RULE").df() for w in (1000, 1))
    assert heavy.low.tolist() == pytest.approx(plain.low.tolist())


def test_test_takes_its_own_weights_or_else_weighs_all_rows_alike(db):
    renamed = "(SELECT * RENAME (w AS v) FROM t)"
    assert figures(db, f"TEST risk ON {renamed} WEIGHTED BY v") == pytest.approx(figures(db, "TEST risk ON t"))
    assert "has no column w, so every row weighs the same" in notices(db, f"TEST risk ON {renamed}")
    assert figures(db, f"TEST risk ON {renamed}")["actual"] == one(db, "SELECT avg((c = 'bad')::INT) FROM t")


def test_weighted_classes_are_ranked_as_a_risk_by_their_weighted_shares(db):
    share = "sum(w * (c = 'bad')::INT) OVER by_rule / sum(w) OVER by_rule"
    query = f"SELECT c = 'bad', {share}, years FROM (PREDICT t USING classes) WINDOW by_rule AS (PARTITION BY rule)"
    actual, predicted, weights = zip(*db.execute(query).rows, strict=True)
    found = figures(db, "TEST classes ON t RISK 'bad' WEIGHTED BY years")
    assert found["log_loss"] == pytest.approx(metrics.log_loss(actual, predicted, sample_weight=weights))


def test_a_rate_needs_an_exposure_to_be_tested_but_not_to_predict(db):
    assert predictions(db, "(SELECT 0.9 AS x, 'v0' AS k)", "rate") == [2]
    assert 'no column "years"' in refusal(db, "TEST rate ON (SELECT * EXCLUDE (years) FROM t)")


@pytest.mark.parametrize("name", MODELS)
def test_counts_survive_another_order_another_unit_and_an_export(db, name):
    roles, rules = MODELS[name]
    reordered = "(SELECT * REPLACE (w * 1024 AS w) FROM t ORDER BY years)"
    db.execute(f"CREATE RULES again FOR {reordered} {roles} WEIGHTED BY w AS {rules}")
    assert checksums(db, "again")[-1] == checksums(db, name)[0]
    db.execute(f"EXPORT MODEL {name} TO 'm.json'; IMPORT MODEL 'm.json' AS again")
    assert '"role": "weight"' in Path("m.json").read_text()
    assert str(db.model("again")) == str(db.model(name))
    assert db.model("again")._stored.model.target == db.model(name)._stored.model.target


@pytest.mark.parametrize(
    "learning",
    [
        "anneal(sample = 200) FROM {} TARGET is_high",
        "anneal FROM {} QUANTITY claims PER years",
        "points(sample = 200) FROM {} TARGET is_high RISK TRUE",
    ],
)
def test_weights_in_another_unit_give_the_same_learned_model(db, learning):
    for source in ("t", "(SELECT * REPLACE (w * 1024 AS w) FROM t ORDER BY years)"):
        db.execute(f"LEARN {learning.format(source)} ATTRIBUTES (x, k) WEIGHTED BY w AS learned")
    *_, first, second = checksums(db, "learned")
    assert first == second
    assert db.model("learned")._stored.model.conditions > 0


def test_the_default_risk_is_of_the_class_that_is_rarer_by_weight(db):
    table(db, "sampled", "x, w, c", "1, 1, 'bad' / 2, 1, 'bad' / 3, 10, 'good'")
    assert "that of c = 'bad'" in notices(db, "CREATE SCORECARD m FOR sampled TARGET c WEIGHTED BY w AS START -46")


ROLES = {"weight": "QUANTITY c WEIGHTED BY v", "exposure": "QUANTITY c PER v", "duration": "TARGET c RISK 1 DURATION v"}


@pytest.mark.parametrize("role", ROLES)
def test_a_missing_or_zero_value_leaves_its_row_out_and_an_impossible_one_is_refused(db, role):
    table(db, "odd", "x, v, c", "1, 2e0, 1 / 2, 3, 0 / 3, 0, 1 / 4, NULL, 1 / 5, 'nan', 1")
    create = f"CREATE RULES m FOR odd {ROLES[role]} AS IF x > 1 THEN 0.1 ELSE 0.9"
    for statement in (create, "TEST m ON odd"):
        assert f"left out 3 rows whose {role} in v is 0 or missing" in notices(db, statement)
    assert figures(db, "TEST m ON odd")["rows"] == sum(db.model("m")._stored.model.target.rows) == 2
    for value, message in [("-1", "cannot be negative"), ("'inf'", "cannot be infinite"), ("0", "no row of odd has")]:
        db.execute(f"UPDATE odd SET v = {value} WHERE x <= 2")
        assert message in refusal(db, create)
        assert message in refusal(db, "TEST m ON odd")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("LEARN c45 FROM t TARGET c WEIGHTED BY w", "c45 cannot honour WEIGHTED BY; anneal and points can"),
        ("LEARN aqdt(rules = aq) FROM t TARGET c WEIGHTED BY w", "aq cannot honour WEIGHTED BY; anneal and"),
        ("LEARN hider FROM t QUANTITY claims PER years", "hider cannot honour PER; anneal and"),
        ("LEARN dq FROM t TARGET c SPECIAL (x = -9)", "dq cannot honour SPECIAL; anneal and"),
        ("COMPARE anneal, c45 ON t TARGET c RISK 'bad' DURATION years", "c45 cannot honour DURATION; anneal and"),
        ("LEARN RULES FROM t TARGET c WEIGHTED BY k", "a weight is a number, and k is of type VARCHAR"),
        ("LEARN RULES FROM t TARGET c PER years", "PER goes with QUANTITY"),
        ("LEARN RULES FROM t TARGET c DURATION years", "DURATION needs RISK"),
        ("LEARN RULES FROM t TARGET c RISK 'bad' HORIZON 1", "HORIZON goes with DURATION"),
        ("LEARN RULES FROM t QUANTITY claims PER w WEIGHTED BY w", "w is given two roles"),
        ("LEARN RULES FROM t QUANTITY claims PER claims", "claims is given two roles"),
        ("LEARN RULES FROM t TARGET c ATTRIBUTES (x, w) WEIGHTED BY w", "w is given two roles"),
        ("CREATE RULES m FOR t TARGET c WEIGHTED BY w AS IF w > 1 THEN 'bad'", "w is the weight, so a rule cannot"),
        ("TEST rate, quantity ON t", "rate gives a rate and quantity a quantity"),
        ("SPLIT t QUANTITY claims PER yaers INTO a, b BY x", "years"),
    ],
)
def test_a_role_that_cannot_be_honoured_is_refused(db, statement, message):
    assert message in refusal(db, statement)


def test_split_takes_the_roles_of_learn_and_keeps_every_row(db):
    result = db.execute("SPLIT t QUANTITY claims PER years WEIGHTED BY w IGNORE (c) SPECIAL () INTO a, b HOLDOUT 0.25")
    assert [rows for _, rows in result.rows] == [300, 100]


@pytest.mark.parametrize(
    ("roles", "described"),
    [
        ("QUANTITY actual PER weight WEIGHTED BY exposure", "WEIGHTED BY exposure PER weight"),
        ("TARGET actual RISK 1 DURATION weight HORIZON 1 WEIGHTED BY duration", "WEIGHTED BY duration DURATION weight"),
    ],
)
def test_a_column_may_be_named_like_a_keyword_or_an_alias_and_test_may_be_a_view(db, roles, described):
    inputs = "x AS rule, x AS n, x AS size, x AS top, x AS per, x AS times, x AS scale, x AS horizon, x AS estimate"
    source = f"SELECT {inputs}, least(claims, 1) AS actual, years AS weight, w AS exposure, w AS duration FROM t"
    lines = "IF rule > 0.5 AND n > 0.5 AND size > 0.5 AND top > 0.5 AND times > 0.5 AND scale > 0.5 THEN ADD 1"
    db.execute(f"""
        CREATE OR REPLACE TABLE special AS {source};
        CREATE SCORECARD weighted FOR special {roles} AS START 0 {lines} ADD 1 PER per FROM 0 TO 1;
        CREATE OR REPLACE VIEW watched AS FROM (TEST weighted ON special)""")
    plain_roles = roles.replace("weight", "years").replace("exposure", "w").replace("duration", "w")
    plain_source = "(SELECT x, years, w, least(claims, 1) AS y FROM t)"
    db.execute(f"""CREATE SCORECARD plain FOR {plain_source} {plain_roles.replace("actual", "y")} AS
                   START 0 IF x > 0.5 THEN ADD 1 ADD 1 PER x FROM 0 TO 1""")
    assert figures(db, "FROM watched") == pytest.approx(figures(db, f"TEST plain ON {plain_source}"))
    named, plain = (db.model(name)._stored.model.counts_by_part for name in ("weighted", "plain"))
    assert named == plain
    assert dict(db.execute("DESCRIBE MODEL weighted").rows)["roles"].startswith(described)
    db.execute("DELETE FROM special")
    assert figures(db, "FROM watched")["rows"] == 0

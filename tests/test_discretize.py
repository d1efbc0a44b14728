import re

import pytest
from contract import LEARNER_TASKS, RULE_LEARNERS, for_each
from support import column, generated, notices, one, record, refusal, table

METHODS = ["one_r", "usd", "mdl", "chimerge", "equal_width", "equal_frequency"]


def assert_parted_as(db, source, attribute, known):
    ours = column(
        db, f"SELECT high FROM induct.intervals WHERE attribute = '{attribute}' AND high IS NOT NULL ORDER BY 1"
    )
    below = [
        [one(db, f"SELECT count(*) FROM {source} WHERE {attribute} <= {cut}") for cut in cuts] for cuts in (ours, known)
    ]
    assert below[0] == below[1]


def test_one_r_on_the_weather(db):
    humidity = [65, 70, 70, 70, 75, 80, 80, 85, 86, 90, 90, 91, 95, 96]
    table(db, "t", "humidity, play", " / ".join(f"{x}, '{c}'" for x, c in zip(humidity, "ynyyyyynynynny", strict=True)))
    db.execute("DISCRETIZE t USING one_r(small = 3)")
    assert_parted_as(db, "t", "humidity", [82.5, 95.5])


@pytest.mark.parametrize(
    ("method", "attribute", "known"),
    [
        ("one_r", "petal_width", [0.8, 1.75]),
        ("mdl", "sepal_length", [5.55, 6.15]),
        ("mdl", "sepal_width", [2.95, 3.35]),
        ("mdl", "petal_length", [2.45, 4.75]),
        ("mdl", "petal_width", [0.8, 1.75]),
        ("chimerge", "sepal_length", [5.45, 5.75, 6.25, 7.05]),
    ],
)
def test_known_cuts_of_the_irises(iris, method, attribute, known):
    iris.execute(f"DISCRETIZE iris USING {method}")
    assert_parted_as(iris, "iris", attribute, known)


def test_usd_by_hand(db):
    # Pure neighbours 1 and 2 join: 3 a, goodness 3. Value 3 has 2 a and 1 b, goodness 1. Together they have
    # 5 / 2, above their mean of 2, so they join. Value 4 has another majority. Values 5 (2 a, 1 b; 1) and
    # 6 (8 a; 8) would have 10 / 2, above their mean of 4.5, and join too.
    rows = ["1, 'a'"] + ["2, 'a'"] * 2 + ["3, 'a'", "3, 'a'", "3, 'b'"] + ["4, 'b'"] * 2
    table(db, "t", "x, c", " / ".join([*rows, "5, 'a'", "5, 'a'", "5, 'b'", *["6, 'a'"] * 8]))
    db.execute("DISCRETIZE t USING usd")
    assert_parted_as(db, "t", "x", [3, 4])


def test_equal_intervals(db):
    generated(db, "t", 101, "i * i / 100 x", "i % 2")
    db.execute("DISCRETIZE t USING equal_width(bins = 4)")
    assert_parted_as(db, "t", "x", [25, 50, 75])
    db.execute("DISCRETIZE (FROM t LIMIT 100) USING equal_frequency(bins = 4) AS d")
    assert column(db, "SELECT list_sum(counts) FROM induct.intervals WHERE model = 'd'") == [25] * 4


@pytest.mark.parametrize("method", METHODS)
def test_intervals_cover_the_line_within_bins(db, method):
    generated(db, "t", 12_000, "u(i, 0) x, DATE '2024-01-01' + (i % 300)::INT AS day", "u(i, 1) < 0.2 + 0.6 * x")
    assert record(db, f"DISCRETIZE t USING {method}(bins = 5) AS d")["size"] <= 10
    stored = db.execute("SELECT label, list_sum(counts) FROM induct.intervals WHERE attribute = 'x' ORDER BY 1").rows
    assert db.execute("SELECT x, count(*) FROM (APPLY d TO t) GROUP BY 1 ORDER BY 1").rows == stored
    low, high, absent = column(db, "APPLY d TO (FROM unnest(['-1e300', 'inf', 'nan']::DOUBLE[]) t(x))")
    assert (low[:5], high[-4:], absent) == ("(-inf", "inf)", None)


def test_capping_is_told(db):
    generated(db, "t", 3000, "u(i, 0) x", "u(i, 1) < 0.5")
    assert "bins = 64" in notices(db, "DISCRETIZE t")


@pytest.mark.parametrize("learner", RULE_LEARNERS)
def test_rules_use_only_the_stored_cuts(iris, learner):
    iris.execute(f"DISCRETIZE iris USING mdl AS d; LEARN {learner}(cuts = d) FROM iris AS r; AQDT r AS t")
    used = set(iris.execute("SELECT attribute, operands[1]::DOUBLE FROM induct.conditions").rows)
    assert set() < used <= set(iris.execute("SELECT attribute, high FROM induct.intervals").rows)
    assert record(iris, "TEST t ON iris")["accuracy"] > 0.9
    lineage = dict(iris.execute("DESCRIBE MODEL t").rows)["lineage"]
    assert lineage == f"t@1 (aqdt) <- r@1 ({learner}) <- d@1 (mdl) <- iris"


@for_each([learner for learner in LEARNER_TASKS if learner.takes("cuts") and learner.name not in RULE_LEARNERS])
def test_trees_and_cards_use_only_the_stored_cuts(db, learner):
    generated(db, "t", 400, "i % 100 AS x", "(x > 42)::INT")
    db.execute("DISCRETIZE t USING equal_width(bins = 4) AS d")
    learner.learn(db, cuts="d")
    tests = "(FROM induct.conditions UNION ALL FROM induct.branches) WHERE operator <> 'PER'"
    used = set(column(db, f"SELECT unnest(operands)::DOUBLE FROM {tests}"))
    assert set() < used <= set(column(db, "SELECT high FROM induct.intervals"))


def test_cuts_are_fitted_inside_the_folds(db):
    # Cuts fitted on all of these rows would give away their random classes.
    generated(db, "t", 120, "u(i, 0) x", "u(i, 1) < 0.5")
    assert record(db, "COMPARE aq(mode = theory, cuts = usd(bins = 200)) ON t FOLDS 5")["error"] > 0.35


@pytest.mark.parametrize("method", ["equal_width", "equal_frequency"])
@pytest.mark.parametrize(
    ("source", "cut"),
    [
        ("t", ["x", "c"]),
        ("(SELECT 9 * x AS x, round(30 * c) AS c FROM t)", ["x", "c"]),
        ("t ATTRIBUTES (x, c)", ["x", "c"]),
        ("(SELECT round(9 * x) x FROM t)", ["x"]),
    ],
)
def test_a_method_that_ignores_the_class_needs_none(db, method, source, cut):
    generated(db, "t", 200, "u(i, 0) x", "u(i, 1)")
    result = db.execute(f"DISCRETIZE {source} USING {method}(bins = 2) AS d")
    assert (result.notices, list(db.model("d")._stored.model.inputs)) == ([], cut)
    assert re.fullmatch(r"  \(-inf, [\d.]+\] +\d+ rows", str(db.model("d")).splitlines()[1])
    db.execute(
        "EXPORT MODEL d TO 'd.json'; IMPORT MODEL 'd.json' AS copy; EXPORT MODEL d TO 'd.html'; DESCRIBE MODEL d"
    )
    assert str(db.model("copy")) == str(db.model("d"))
    assert one(db, "SELECT count(DISTINCT x) FROM (APPLY copy TO (SELECT * FROM (VALUES (0), (9)) v(x)))") == 2
    assert "so it is no class" in refusal(db, "DISCRETIZE t USING mdl")

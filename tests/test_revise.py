"""REVISE changes what the rows speak against, and nothing else."""

import json

import pytest
from support import accuracy, column, generated, notices, one, record, refusal

COLUMNS = """
    u(i, 'x') AS x, floor(100 * u(i, 'n'))::INT AS n, u(i, 'z') AS z, 'abcdef'[1 + floor(6 * u(i, 'g'))::INT] AS g
"""
WRITTEN = "IF x >= 0.7 AND g IN ('b', 'a') THEN 'p' ELSE IF n BETWEEN 20 AND 40 THEN 'q' ELSE 'r'"
FIRST, SECOND = "x >= 0.7 AND g IN ('b', 'a')", "n BETWEEN 20 AND 40"


def world(db, name, first=FIRST, second=SECOND, more="", rows=3000):
    noise = "WHEN u(i, 'noise') < 0.04 THEN 'pqr'[1 + i % 3]"
    generated(db, name, rows, COLUMNS, f"CASE {noise} WHEN {first} THEN 'p' WHEN {second} THEN 'q' {more} ELSE 'r' END")


def risky(db, name, chance):
    generated(db, name, 4000, COLUMNS, f"u(i, 'luck') < {chance}")


def conditions(db, relation="rules", name="r"):
    return column(db, f"SELECT condition FROM induct.{relation} WHERE model = '{name}' ORDER BY rule")


def report(db, statement):
    return repr(db.execute(statement))


@pytest.fixture
def written(db):
    world(db, "past")
    db.execute(f"CREATE RULES m FOR past TARGET c AS {WRITTEN}")
    return db


def test_rules_that_still_hold_stay_as_they_are_spelt(written):
    world(written, "t", rows=4000)
    assert "nothing in m@1 needs to change" in report(written, "REVISE m ON t")
    stored = record(written, "FROM induct.models WHERE version = 2")
    assert (stored["operator"], stored["parent"], stored["training_rows"]) == ("revise", "m@1", 4000)


@pytest.mark.parametrize(
    ("first", "second"),
    [(FIRST, "n BETWEEN 20 AND 55"), ("x >= 0.7 AND g IN ('b', 'a', 'e')", SECOND), ("x >= 0.7", SECOND)],
)
def test_only_the_test_that_has_changed_changes(written, first, second):
    world(written, "t", first, second)
    assert "kept 2 of the 3 rules" in report(written, "REVISE m ON t AS r")
    assert conditions(written) == [first, second, "TRUE"]


def test_a_rule_moves_and_one_is_dropped(written):
    generated(written, "t", 3000, COLUMNS, f"CASE WHEN {SECOND} THEN 'q' WHEN {FIRST} THEN 'p' ELSE 'r' END")
    assert "moved rule" in report(written, "REVISE m ON t AS r")
    assert conditions(written) == [SECOND, FIRST, "TRUE"]
    world(written, "t", first="FALSE")
    assert f"dropped old rule 1: IF {FIRST} THEN 'p'" in report(written, "REVISE m ON t")


def test_a_new_class_on_an_unseen_value_gets_a_rule(written):
    written.execute("CREATE TABLE t AS FROM past UNION ALL SELECT x, n, z, 'new', 's' FROM past WHERE z < 0.1")
    assert "added rule 1: IF g = 'new' THEN 's'" in report(written, "REVISE m ON t AS r")
    assert conditions(written)[1:] == [FIRST, SECOND, "TRUE"]


def test_a_wholly_changed_world_is_learned_whatever_the_order_of_rows(written):
    world(written, "t", "z < 0.3 AND n > 50", "g = 'f' AND x < 0.6")
    written.execute("REVISE m ON t AS r; REVISE m ON (FROM t ORDER BY x) AS other")
    assert accuracy(written, "t", "r") > 0.96
    assert conditions(written) == conditions(written, name="other")


def test_what_is_kept_stays(written):
    world(written, "t", "x >= 0.4 AND g IN ('b', 'a')", "n BETWEEN 20 AND 60")
    written.execute("REVISE m ON t KEEP RULES (1) AS r; REVISE m ON t KEEP ALL AS counted")
    assert FIRST in conditions(written)
    assert accuracy(written, "t", "r") > 0.96
    assert conditions(written, name="counted") == [FIRST, SECOND, "TRUE"]


def test_a_weighted_sum_moves_and_the_rest_stays_unknown(db):
    generated(db, "t", 3000, COLUMNS, "if(x + 2 * z > 2.2, 'p', 'pqrs'[1 + i % 4])")
    db.execute("CREATE RULES m FOR t TARGET c AS IF x + 2 * z > 1.7 THEN 'p'; REVISE m ON t AS r")
    [condition] = conditions(db)
    assert float(condition.removeprefix("x + 2 * z > ")) == pytest.approx(2.2, abs=0.03)


def test_weights_still_hold(db):
    risky(db, "t", "if(x > 0.8, 0.3, 0.01)")
    db.execute("LEARN RULES FROM t USING anneal(weights = {TRUE: 10}) AS m")
    risky(db, "t", "if(x > 0.6, 0.3, 0.01)")
    db.execute("REVISE m ON t")
    assert one(db, "SELECT avg(prediction::INT) FROM (PREDICT t USING m)") == pytest.approx(0.4, abs=0.03)


def test_roles_and_limits_outlast_an_edit_and_several_revisions(db):
    risky(db, "t", "if(x > 0.5, 0.5, 0.1)")
    limits = "max_rules = 4, max_conditions = 1, min_rows = 300, max_values = 2"
    db.execute(f"LEARN RULES FROM t TARGET c RISK TRUE IGNORE (z) MONOTONE (x UP) USING anneal({limits}) AS m")
    risky(db, "t", "0.4 * (z > 0.5)::INT + 0.2 * (x < 0.3)::INT + 0.2 * (g < 'd')::INT + 0.2 * (n > 96)::INT")
    db.execute("ALTER MODEL m SET ELSE 0.2; REVISE m ON t KEEP ALL; REVISE m ON t AS r")
    model = db._session.knowledge.load("r").model
    assert "g" in model.inputs
    assert "z" not in model.inputs
    assert model.trend_violation({"x": 1}) is None
    assert model.size <= 4
    assert model.conditions == model.size - 1
    assert min(model.part_rows.values()) >= 300
    assert max(len(test.operands) for test in model.tests) <= 2
    assert json.loads(one(db, "SELECT options FROM induct.models WHERE name = 'r'"))["max_rules"] == 4


def test_an_ordered_enum_is_tested_by_ranges(db):
    columns = "'abcd'[1 + i % 4]::ENUM('d', 'a', 'c', 'b') AS g"
    generated(db, "past", 800, columns, "g = 'b'")
    generated(db, "t", 800, columns, "g IN ('a', 'b')")
    db.execute("CREATE RULES m FOR past TARGET c ORDERED (g) AS IF g = 'b' THEN TRUE ELSE FALSE; REVISE m ON t AS r")
    assert accuracy(db, "t", "r") == 1
    assert "g IN ('a', 'b')" not in conditions(db)


def test_a_rule_without_rows_keeps_its_estimate(db):
    generated(db, "t", 1000, COLUMNS, "if(n < 50, 10, 20) + u(i, 'e')")
    db.execute("CREATE RULES m FOR t QUANTITY c AS IF x > 2 THEN 99 ELSE IF n < 30 THEN 1 ELSE 2; REVISE m ON t AS r")
    assert conditions(db) == ["x > 2", "n < 50", "TRUE"]
    assert column(db, "SELECT estimate FROM induct.estimates WHERE model = 'r' ORDER BY rule") == [99, 10.5, 20.5]


def test_a_card_is_pointed_again_and_mended(db):
    generated(db, "t", 3000, COLUMNS, "100 + 30 * (n > 60)::INT + 50 * x + 20 * (g = 'a')::INT + u(i, 'e') - 0.5")
    card = "START 0 IF n > 40 THEN ADD 5 ADD 1 PER x FROM 0 TO 1 IF z < 0.5 THEN ADD 40"
    db.execute(f"CREATE SCORECARD m FOR t QUANTITY c AS {card}; REVISE m ON t AS r; REVISE m ON t KEEP ALL AS k")
    assert conditions(db, "points", "k") == conditions(db, "points", "m")
    assert one(db, "SELECT points FROM induct.points WHERE model = 'k' AND rule = 2") == pytest.approx(50, abs=3)
    assert conditions(db, "points") == ["TRUE", "n > 60", conditions(db, "points", "m")[2], "g = 'a'"]
    assert record(db, "TEST r ON t")["rmse"] < 0.5


def test_a_card_keeps_its_budget_its_trend_and_whole_points(db):
    risky(db, "past", "0.1 + 0.4 * (x > 0.5)::INT")
    db.execute("LEARN SCORECARD FROM past RISK TRUE MONOTONE (x UP) USING points(budget = 2) AS m")
    assert "needs to change" in report(db, "REVISE m ON past")
    risky(db, "t", "0.2 * ((x < 0.5)::INT + (z > 0.5)::INT + (n > 50)::INT + (g = 'a')::INT)")
    db.execute("REVISE m ON t AS r; REVISE m ON t KEEP ALL AS k")
    revised, kept = (db._session.knowledge.load(name).model for name in "rk")
    assert revised.trend_violation({"x": 1}) is kept.trend_violation({"x": 1}) is None
    assert (revised.conditions, set(revised.inputs)) == (2, {"n", "z"})
    assert all(line.points == round(line.points) for line in revised.lines)


def test_only_the_tested_columns_must_be_there(written):
    assert "lacks z" in notices(written, "REVISE m ON (SELECT * EXCLUDE (z) FROM past)")
    assert 'no column "n"' in refusal(written, "REVISE m ON (SELECT * EXCLUDE (n) FROM past)")
    world(written, "t", first=f"{FIRST} AND z < 0.5")
    written.execute("REVISE m ON t AS r")
    assert " AND z <= 0." in conditions(written)[0]


def test_a_few_rows_do_not_overrule_estimates(db):
    generated(db, "t", 3000, "i, u(i, 0) x", "u(i, 1) < x")
    db.execute("LEARN RULES FROM t TARGET c RISK TRUE IGNORE (i) AS m")
    assert "add the old rows too" in notices(db, "REVISE m ON (FROM t WHERE i < 20)")
    assert db.execute("DIFF m@1, m@2 ON t").rows == []


def test_a_list_too_long_for_the_effort_is_mended_where_it_errs(db, monkeypatch):
    monkeypatch.setattr("inductdb.learners.revision.tuning.EFFORT", 20_000)
    db.execute("CREATE TABLE t AS SELECT i % 60 AS x, if(x % 2 = 0 OR x = 51, 'a', 'b') AS c FROM range(6000) r(i)")
    rules = " ELSE ".join(f"IF x = {x} THEN '{'ab'[x % 2]}'" for x in range(59))
    db.execute(f"CREATE RULES m FOR t TARGET c AS {rules} ELSE 'b'")
    assert "too long to try every change" in " ".join(db.execute("REVISE m ON t").notices)
    assert db.execute("SELECT accuracy FROM (TEST m ON t)").rows == [(1.0,)]


def points_of(db, name):
    return dict(db.execute(f"SELECT condition, points FROM induct.points WHERE model = '{name}'").rows)


def test_start_is_right_beside_very_large_points(db):
    risky(db, "t", "if(x < 0.3, 0.6, 0.1)")
    db.execute("CREATE SCORECARD m FOR t TARGET c RISK TRUE AS START 0 IF x < 0.5 THEN ADD 2000")
    db.execute("REVISE m ON t KEEP RULES (1) AS r")
    assert one(db, "SELECT avg(prediction) - avg(c::INT) FROM (PREDICT t USING r)") == pytest.approx(0, abs=0.01)


def test_the_other_lines_do_not_cancel_a_line_for_missing_values(db):
    risky(db, "whole", "if(x > 0.7, 0.5, 0.1)")
    db.execute("CREATE TABLE t AS SELECT * REPLACE (if(z < 0.3, NULL, x) AS x) FROM whole")
    db.execute(
        "CREATE SCORECARD m FOR t TARGET c RISK TRUE AS START -63 IF x > 0.7 THEN ADD 63 IF x IS NULL THEN ADD 200"
    )
    db.execute("REVISE m ON t AS r")
    assert conditions(db, "points") == conditions(db, "points", "m")
    assert points_of(db, "r")["x IS NULL"] == 200
    error = one(db, "SELECT avg(prediction) - avg(c::INT) FROM (PREDICT t USING r) WHERE x IS NOT NULL")
    assert error == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("keep", ["", "KEEP RULES (1)"])
def test_points_that_are_far_off_bring_no_lines_that_cancel_them(db, keep):
    generated(db, "t", 600, COLUMNS, "2 * n + u(i, 'noise')")
    db.execute("CREATE SCORECARD m FOR t QUANTITY c AS START 0 ADD 1000 PER n FROM 0 TO 99")
    db.execute(f"REVISE m ON t {keep} AS r")
    assert conditions(db, "points") == conditions(db, "points", "m")
    assert points_of(db, "r")["PER n FROM 0 TO 99"] == (1000 if keep else 2)


def test_a_column_in_another_unit_gets_a_notice(written):
    said = notices(written, "REVISE m ON (SELECT * REPLACE (100 * x AS x) FROM past) AS r")
    assert "x is on another scale" in said

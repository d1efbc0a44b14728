"""Faults that users of rule and tree learners report, each on a small input, for every learner."""

import re
import runpy
from datetime import date
from pathlib import Path

import pytest
from support import (
    LEARNERS,
    accuracy,
    column,
    for_each_learner,
    for_each_rule_learner,
    generated,
    notices,
    one,
    predictions,
    record,
    refusal,
    shell,
    table,
)


def learn(db, learner, clauses=""):
    return notices(db, f"LEARN {learner} FROM t {clauses} AS m")


def operands(db):
    tests = "(FROM induct.conditions UNION ALL FROM induct.branches)"
    return set(column(db, f"SELECT unnest(operands) FROM {tests} WHERE model = 'm'"))


@for_each_learner
def test_a_threshold_is_short_and_inside_a_tiny_gap(db, learner):
    table(db, "t", "leak, c", "1.1e-6, 'ok' / 1.2e-6, 'ok' / 1.8e-6, 'bad'", 20)
    learn(db, learner)
    assert operands(db) == {"1.5e-06"}
    assert accuracy(db, "t") == 1


@for_each_learner
def test_a_float_column_is_parted_as_in_sql(db, learner):
    table(db, "t", "x, c", "0.1::FLOAT, 'a' / 0.2::FLOAT, 'b'", 20)
    learn(db, learner)
    assert operands(db) == {"0.15"}
    assert predictions(db, "(SELECT 0.15::FLOAT AS x)") == ["a"]
    assert predictions(db, "(SELECT 0.15 AS x)") == ["a"]


@for_each_learner
def test_nan_is_read_as_null(db, learner):
    table(db, "t", "x, c", "1e0, 'a' / 2e0, 'b'", 20)
    learn(db, learner)
    for_null, for_nan = predictions(db, "(FROM (VALUES (NULL), ('nan'::DOUBLE)) v(x))")
    assert for_null == for_nan


@for_each_learner
def test_large_whole_numbers_are_parted_or_the_limit_is_told(db, learner):
    table(db, "t", "x, c", "20240303, 'a' / 20240304, 'b'", 20)
    learn(db, learner)
    assert accuracy(db, "t") == 1
    table(db, "t", "x, c", f"{2**53}, 'a' / {2**53 + 1}, 'b'", 20)
    assert "2^53" in learn(db, learner)


def test_the_default_learner_finds_that_a_value_is_missing(db):
    table(db, "t", "torque, c", "3, 'ok' / 4, 'ok' / NULL, 'broken' / NULL, 'broken'", 20)
    learn(db, "RULES")
    assert str(db.model("m")).startswith("IF torque IS NULL THEN 'broken'")


@for_each_learner
def test_a_model_without_conditions_works_everywhere(db, learner):
    table(db, "t", "x, c", "1, 'a' / 1, 'a' / 1, 'b'", 20)
    learn(db, learner)
    db.execute("CONVERT m TO RULES AS r; AQDT r AS other" if learner == "c45" else "AQDT m AS other")
    assert str(db.model("r" if learner == "c45" else "m")).startswith("IF TRUE THEN 'a'")
    for model in ("m", "other"):
        for extension in ("json", "sql", "py", "js", "html", "dot", "txt"):
            db.execute(f"EXPORT MODEL {model} TO 'm.{extension}' REPLACE")
        assert runpy.run_path("m.py")["predict"]({}) == "a"
        assert set(column(db, f"SELECT prediction FROM ({Path('m.sql').read_text()})")) == {"a"}


@for_each_learner
def test_a_column_named_prediction_is_not_shadowed(db, learner):
    table(db, "t", "prediction, c", "1, 'a' / 2, 'b'", 20)
    learn(db, learner)
    result = db.execute("PREDICT t USING m")
    assert result.columns == ["prediction", "c", "prediction_1", "confidence", "rule"]
    assert {row[:3] for row in result.rows} == {(1, "a", "a"), (2, "b", "b")}


def test_a_path_has_one_interval_a_column_and_no_twin_leaves(db):
    generated(db, "t", 300, "u(i, 0) AS x, 'v' || i % 4 AS k", "floor(x * 5) % 2 = 0 AND k <> 'v1'")
    db.execute("LEARN TREE FROM t AS tree; CONVERT tree TO RULES AS m")
    assert one(db, "SELECT max(n) FROM (SELECT count(*) n FROM induct.conditions GROUP BY rule, term, operator)") == 1
    twins = "SELECT count(*) FROM induct.nodes WHERE attribute IS NULL GROUP BY parent, class"
    assert set(column(db, twins)) == {1}


@for_each_rule_learner
@pytest.mark.parametrize(("rules", "conditions"), [(1, 1), (3, 1), (4, 2)])
def test_limits_hold_in_the_final_model(db, learner, rules, conditions):
    generated(db, "t", 400, "u(i, 0) x, u(i, 1) y, u(i, 2) z", "floor(3 * x * y + 2 * z)::INT")
    made = record(db, f"LEARN {learner}(max_rules = {rules}, max_conditions = {conditions}) FROM t AS m")
    assert 1 <= made["size"] <= rules
    assert max(column(db, "SELECT count(DISTINCT term) FROM induct.conditions GROUP BY rule"), default=0) <= conditions
    assert one(db, "SELECT sum(correct + wrong) FROM induct.rules") == 400


@for_each_learner
def test_columns_are_matched_by_name(db, learner):
    table(
        db,
        "t",
        "h, w, junk, c",
        "1, 1, 5, 'a' / 1, 2, 5, 'b' / 1, 1, 6, 'a' / 2, 2, 6, 'c' / 2, 1, 5, 'a' / 2, 2, 5, 'c' / 1, 2, 6, 'b'",
        20,
    )
    learn(db, learner)
    assert predictions(db, "(SELECT 9 AS ticket, 2 AS W, 1 AS h)") == ["b"]
    assert 'no column "w"' in refusal(db, "PREDICT (SELECT 1 AS h) USING m")


@for_each_learner
def test_unseen_values_are_counted(db, learner):
    table(db, "t", "shape, c", "'round', 'a' / 'square', 'b'", 20)
    learn(db, learner)
    result = db.execute("PREDICT (FROM (VALUES ('oval'), ('Round'), ('round')) v(shape)) USING m")
    assert [row[0] for row in result.rows] == ["oval", "Round", "round"]
    assert "unseen in training in 2 rows" in result.notices[0]


@for_each_learner
def test_no_bound_is_only_the_training_range(db, learner):
    generated(db, "t", 180, "i % 9 + 1 AS x", "if(x <= 6, 'low', 'high')")
    learn(db, learner)
    assert predictions(db, "(FROM (VALUES (-100), (5), (100)) v(x))") == ["low", "low", "high"]


@for_each_learner
def test_a_file_is_read_with_the_models_types(db, learner):
    Path("t.csv").write_text("zone,size\n" + "007,F\n12,M\n" * 20)
    Path("new.csv").write_text("zone,size\n12,F\n")
    db.execute(f"LEARN {learner} FROM 't.csv' AS m")
    assert db.execute("PREDICT 'new.csv' USING m").rows[0][:3] == ("12", "F", "M")
    table(db, "t", "zone, c", "7, 'a' / 12, 'b'", 20)
    learn(db, learner)
    assert "'north', where the model needs numbers" in refusal(db, "PREDICT (SELECT 'north' AS zone) USING m")


@for_each_learner
@pytest.mark.parametrize(
    "classes",
    [("10", "20"), ("'yes'", "'no'"), ("TRUE", "FALSE"), ("1.50", "2.25"), ("DATE '2020-01-01'", "DATE '2021-01-01'")],
)
def test_classes_keep_their_type(db, learner, classes):
    table(db, "t", "x, c", f"1, {classes[0]} / 2, {classes[1]}", 20)
    learn(db, learner)
    assert one(db, "SELECT bool_and(typeof(prediction) = typeof(c) AND prediction = c) FROM (PREDICT t USING m)")
    db.execute("EXPORT MODEL m TO 'm.py'")
    predicted, [expected] = (
        runpy.run_path("m.py")["predict"]({"x": 1}),
        column(db, "SELECT DISTINCT c FROM t WHERE x = 1"),
    )
    assert (predicted, type(predicted)) == (expected, type(expected))


@for_each_learner
def test_coded_categories_form_sets(db, learner):
    table(db, "t", "depot, c", "1, 0 / 2, 1 / 3, 0 / 4, 1", 20)
    learn(db, learner, "NOMINAL (depot)")
    assert re.search(r"depot (NOT )?IN \((2, 4|1, 3)\)", str(db.model("m")))
    assert accuracy(db, "t") == 1


@for_each_learner
def test_an_identifier_is_left_out_and_a_measurement_kept(db, learner):
    generated(db, "t", 40, "i + 1 AS id, i // 20 + 2 * u(i, 0) AS size", "i // 20")
    assert "left out id: a row identifier" in learn(db, learner)
    assert column(db, "SELECT attribute FROM induct.attributes ORDER BY position") == ["c", "size"]


@for_each_learner
def test_hundreds_of_values_are_used_and_free_text_is_not(db, learner):
    generated(db, "t", 2000, "'p' || i % 300 AS part, 'note ' || i AS comment", "u(i % 300, 0) < 0.4")
    assert "left out comment" in learn(db, learner)
    assert accuracy(db, "t") > 0.9


@for_each_learner
def test_what_is_missing_is_left_out_and_counted(db, learner):
    table(db, "t", "x, void, c", "1, NULL::INT, 'a' / 2, NULL, 'b' / 2, NULL, NULL", 20)
    told = learn(db, learner)
    assert "left out void: all missing" in told
    assert "left out 20 rows with no class" in told


@for_each_learner
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("SELECT i, 'a' c FROM range(9) t(i)", "only one class, 'a', in 9 rows"),
        ("SELECT 1 x, 'a' c LIMIT 0", "0 rows"),
        ("SELECT i % 2 c FROM range(9) t(i)", "only the target"),
        ("SELECT i % 3 x, 'v' || i % 49 c FROM range(50) t(i)", "49 different values in 50 rows"),
    ],
)
def test_nothing_to_learn_is_said_plainly(db, learner, rows, message):
    assert message in refusal(db, f"LEARN {learner} FROM ({rows})")


def test_a_fold_of_one_class_does_not_stop_compare(db):
    generated(db, "t", 12, "u(i, 0) x", "i = 0")
    assert len(db.execute(f"COMPARE {', '.join(LEARNERS)} ON t FOLDS 3").rows) == len(LEARNERS)


@for_each_learner
def test_balanced_weights_find_a_rare_class(db, learner):
    generated(db, "t", 1015, "if(i < 990, 'cool', 'hot') AS heat", "if(i < 1005, 'ok', 'fault')")
    assert "'fault' is never predicted" in learn(db, learner)
    learn(db, f"{learner}(weights = balanced)")
    assert predictions(db, "(FROM (VALUES ('hot'), ('cool')) v(heat))") == ["fault", "ok"]


@for_each_learner
def test_thresholds_beside_infinities_are_finite(db, learner):
    table(db, "t", "x, c", "'-inf'::DOUBLE, 'a' / 1, 'b' / 2, 'b' / 'inf', 'c' / 'nan', 'b'", 20)
    learn(db, learner)
    assert not {"inf", "-inf", "nan"} & operands(db)
    assert predictions(db, "(FROM (VALUES ('-inf'::DOUBLE), (1), ('inf')) v(x))") == ["a", "b", "c"]


@for_each_learner
@pytest.mark.parametrize(
    ("low", "high", "printed"),
    [
        ("DATE '2024-01-01'", "DATE '2024-01-04'", "DATE '2024-01-02'"),
        ("TIMESTAMP '2024-01-01 08:20'", "TIMESTAMP '2024-01-01 09:50'", "TIMESTAMP '2024-01-01 09:00:00'"),
        ("TIMESTAMPTZ '2024-01-01 08:20+00'", "TIMESTAMPTZ '2024-01-01 09:50+00'", "'2024-01-01 09:00:00+00:00'"),
        ("TIME '08:20'", "TIME '09:50'", "TIME '09:00:00'"),
        ("1.25", "1.75", " 1.5"),
        ("'s'::ENUM('s', 'l')", "'l'::ENUM('s', 'l')", " = '"),
    ],
)
def test_each_type_prints_as_itself(db, learner, low, high, printed):
    table(db, "t", "x, tags, c", f"{low}, [1], 'a' / {high}, [2], 'b'", 20)
    assert "left out tags" in learn(db, learner)
    assert printed in str(db.model("m"))
    assert accuracy(db, "t") == 1


def test_folds_are_stratified_with_a_notice_of_rare_classes(db):
    generated(db, "t", 42, "i // 20 % 2 AS x", "'abc'[i // 20 + 1]")
    result = db.execute("COMPARE c45 ON t BY FOLD")
    assert "'c' (2 rows)" in result.notices[-1]
    assert sorted(row[4] for row in result.rows) == [0] * 8 + [1 / 5] * 2  # 2 a and 2 b in each, and a c in two


@for_each_learner
def test_a_tiny_table_works(db, learner):
    table(db, "t", "x, c", "1, 'a' / 2, 'a' / 3, 'a' / 7, 'b' / 8, 'b'")
    learn(db, learner)
    assert accuracy(db, "t") == 1
    assert "there are 5 folds" in notices(db, f"COMPARE {learner} ON t")


def test_row_order_hash_seed_and_threads_do_not_change_a_model():
    rows = """SELECT i * 37 % 101 x, x AS twin, i * 53 % 17 / 4 y, 'v' || i % 7 k,
        floor((x + 9 * y + i % 7 * 5) / 45)::INT % 3 c FROM range(400) t(i)"""
    script = "; ".join(f"LEARN {each} FROM t; LEARN {each}(sample = 150) FROM t" for each in LEARNERS) + "; AQDT t_aq"
    first = shell("-c", f"CREATE TABLE t AS {rows}; {script}", PYTHONHASHSEED="1")
    second = shell("-c", f"SET threads = 1; CREATE TABLE t AS {rows} ORDER BY hash(i); {script}", PYTHONHASHSEED="2")
    assert first.returncode == 0, first.stderr
    assert first.stdout == second.stdout


def test_written_rules_are_checked(db):
    table(db, "t", "height, day, c", "1, DATE '2024-01-01', 'a' / 5, DATE '2024-01-02', 'b'", 3)
    message = refusal(db, "CREATE RULES m FOR t AS\n  IF heigth > 3 THEN 'b'")
    assert message.startswith('line 2, column 6: no column "heigth" in t; did you mean "height"?')
    assert "'z' is an unknown class" in notices(db, "CREATE RULES m FOR t AS IF height > 3 THEN 'z'")
    hidden = "CREATE RULES m FOR t AS IF height > 3 THEN 'b' ELSE IF height > 4 THEN 'a'"
    assert "rule 2 never decides: it is hidden by rule 1" in notices(db, hidden)
    assert f"holds dates, not {date.min.year}" in refusal(db, "CREATE RULES m FOR t AS IF day > 1 THEN 'b'")

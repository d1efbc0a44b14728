"""Faults that users of rule and tree learners report, each on a small input, for every learner and task."""

import re
import runpy
from datetime import date
from itertools import cycle, product
from pathlib import Path

import pytest
from contract import (
    CLASS_LEARNERS,
    LEARNER_TASKS,
    ROLES,
    decisions,
    for_each,
    for_each_class_learner,
    for_each_estimate,
    for_each_learner,
    for_each_learner_and_task,
    for_each_learner_with,
)
from support import column, generated, notices, one, predictions, refusal, shell, table


def operands(db):
    tests = "(FROM induct.conditions UNION ALL FROM induct.branches)"
    return set(column(db, f"SELECT unnest(operands) FROM {tests} WHERE model = 'm'"))


def assert_every_row_is_right(db):
    assert decisions(db, "t") == column(db, "SELECT c FROM t")


def create_alarms(db, **columns):
    """Create a table t in which c is 1 if any column is high. Each column is given as its low and its high value.

    At most one column is high in a row, so a model has to test them all.
    """
    period = 2 * len(columns)
    cells = [
        f"if(i % {period} = {index}, {high}, {low}) AS {name}"
        for index, (name, (low, high)) in enumerate(columns.items())
    ]
    generated(db, "t", 40 * period, ", ".join(cells), f"(i % {period} < {len(columns)})::INT")


@for_each_learner_and_task
def test_a_threshold_is_short_and_inside_a_tiny_gap(db, learner):
    table(db, "t", "leak, c", "1.1e-6, 0 / 1.2e-6, 0 / 1.8e-6, 1", 20)
    learner.learn(db)
    assert operands(db) == {"1.5e-06"}
    assert_every_row_is_right(db)


@for_each_learner_and_task
def test_a_float_column_is_parted_as_in_sql(db, learner):
    table(db, "t", "x, c", "0.12::FLOAT, 0 / 0.18::FLOAT, 1", 20)
    learner.learn(db)
    assert operands(db) == {"0.15"}
    assert decisions(db, "(SELECT 0.15::FLOAT AS x)") == [0]
    assert decisions(db, "(SELECT 0.15 AS x)") == [0]


@for_each_learner_and_task
def test_large_whole_numbers_are_parted_or_the_limit_is_told(db, learner):
    table(db, "t", "x, huge, c", f"20240303, {2**53}, 0 / 20240304, {2**53 + 1}, 1", 20)
    assert "2^53" in learner.learn(db)
    assert_every_row_is_right(db)


def test_the_default_learner_finds_that_a_value_is_missing(db):
    table(db, "t", "torque, c", "3, 'ok' / 4, 'ok' / NULL, 'broken' / NULL, 'broken'", 20)
    db.execute("LEARN RULES FROM t AS m")
    assert str(db.model("m")).startswith("IF torque IS NULL THEN 'broken'")


@for_each_learner_and_task
def test_a_column_that_says_nothing_gives_a_model_without_conditions(db, learner):
    table(db, "t", "x, c", "1, 0 / 1, 0 / 1, 1 / 2, 0 / 2, 0 / 2, 1", 20)
    learner.learn(db)
    assert operands(db) == set()
    expected = 0 if learner.task == "class" else pytest.approx(1 / 3, abs=0.02)
    assert predictions(db, "(SELECT 1 AS other)") == [expected]


@pytest.mark.parametrize(
    "script",
    [
        "LEARN RULES FROM t AS rules; AQDT rules AS tree",
        "LEARN TREE FROM t AS tree; CONVERT tree TO RULES AS rules; AQDT rules AS other",
    ],
)
def test_a_model_without_conditions_works_everywhere(db, script):
    table(db, "t", "x, c", "1, 'a' / 1, 'a' / 1, 'b'", 20)
    db.execute(script)
    assert str(db.model("rules")).startswith("IF TRUE THEN 'a'")
    for model in ("rules", "tree"):
        for extension in ("json", "sql", "py", "js", "html", "dot", "txt"):
            db.execute(f"EXPORT MODEL {model} TO 'm.{extension}' REPLACE")
        assert runpy.run_path("m.py")["predict"]({}) == "a"
        assert set(column(db, f"SELECT prediction FROM ({Path('m.sql').read_text()})")) == {"a"}


@for_each_learner
def test_constant_columns_leave_a_model_without_conditions(db, learner):
    table(db, "t", "x, c", "1, 0 / 1, 0 / 1, 1", 20)
    learner.learn(db)
    assert (operands(db), set(decisions(db, "t"))) == (set(), {0})


@for_each_learner
def test_a_column_named_prediction_is_not_shadowed(db, learner):
    table(db, "t", "prediction, c", "1, 0 / 2, 1", 20)
    learner.learn(db)
    result = db.execute("PREDICT t USING m")
    explanation = ["points", "reasons"] if learner.kind == "scorecard" else ["confidence", "rule"]
    assert result.columns == ["prediction", "c", "prediction_1", *explanation]
    assert {(x, actual, round(predicted)) for x, actual, predicted, *_ in result.rows} == {(1, 0, 0), (2, 1, 1)}


def test_a_path_has_one_interval_a_column_and_no_twin_leaves(db):
    generated(db, "t", 300, "u(i, 0) AS x, 'v' || i % 4 AS k", "floor(x * 5) % 2 = 0 AND k <> 'v1'")
    db.execute("LEARN TREE FROM t AS tree; CONVERT tree TO RULES AS m")
    assert one(db, "SELECT max(n) FROM (SELECT count(*) n FROM induct.conditions GROUP BY rule, term, operator)") == 1
    twins = "SELECT count(*) FROM induct.nodes WHERE attribute IS NULL GROUP BY parent, class"
    assert set(column(db, twins)) == {1}


@for_each([learner for learner in LEARNER_TASKS if learner.kind == "rules"])
@pytest.mark.parametrize(("max_rules", "max_conditions"), [(1, 1), (3, 1), (4, 2)])
def test_limits_hold_in_the_final_model(db, learner, max_rules, max_conditions):
    generated(db, "t", 400, "u(i, 0) x, u(i, 1) y, u(i, 2) z", "floor(3 * x * y + 2 * z)::INT")
    learner.learn(db, max_rules=max_rules, max_conditions=max_conditions)
    assert 1 <= one(db, "SELECT size FROM induct.models") <= max_rules
    n_conditions = column(db, "SELECT count(DISTINCT term) FROM induct.conditions GROUP BY rule")
    assert max(n_conditions, default=0) <= max_conditions
    assert sum(db.model("m")._stored.model.part_rows.values()) == 400


@for_each_learner
def test_columns_are_matched_by_name(db, learner):
    generated(db, "t", 240, "1 + i % 2 AS h, 1 + i // 2 % 2 AS w, 5 + i // 4 % 2 AS junk", "(h = 1 AND w = 2)::INT")
    learner.learn(db)
    assert decisions(db, "(FROM (VALUES (9, 2, 1), (9, 1, 2)) v(ticket, W, h))") == [1, 0]
    assert 'no column "w"' in refusal(db, "PREDICT (SELECT 1 AS h) USING m")


@for_each_learner
def test_unseen_values_are_counted(db, learner):
    table(db, "t", "shape, c", "'round', 0 / 'square', 1", 20)
    learner.learn(db)
    result = db.execute("PREDICT (FROM (VALUES ('oval'), ('Round'), ('round')) v(shape)) USING m")
    assert [row[0] for row in result.rows] == ["oval", "Round", "round"]
    assert "unseen in training in 2 rows" in result.notices[0]


@for_each_learner_and_task
def test_no_bound_is_only_the_training_range_and_nan_is_read_as_null(db, learner):
    generated(db, "t", 180, "(i % 9 + 1)::DOUBLE AS x", "(x > 6)::INT")
    learner.learn(db)
    *for_numbers, for_null, for_nan = decisions(db, "(FROM unnest('[-100, 5, 100, NULL, nan]'::DOUBLE[]) v(x))")
    assert for_numbers == [0, 0, 1]
    assert for_null == for_nan


@for_each_learner
def test_a_file_is_read_with_the_models_types(db, learner):
    Path("t.csv").write_text("zone,size,c\n" + "007,F,0\n12,M,1\n" * 20)
    Path("new.csv").write_text("zone,size\n12,F\n")
    learner.learn(db, "IGNORE (size)", source="'t.csv'")
    [(zone, size, prediction, *_)] = db.execute("PREDICT 'new.csv' USING m").rows
    assert (zone, size, round(prediction)) == ("12", "F", 1)
    table(db, "t", "zone, c", "7, 0 / 12, 1", 20)
    learner.learn(db)
    assert "'north', where the model needs numbers" in refusal(db, "PREDICT (SELECT 'north' AS zone) USING m")


CLASS_PAIRS = [
    ("10", "20"),
    ("'yes'", "'no'"),
    ("TRUE", "FALSE"),
    ("1.50", "2.25"),
    ("DATE '2020-01-01'", "DATE '2021-01-01'"),
]


# A learner sees only the index of a class, so each needs just one type. Rules and trees are given every type.
@pytest.mark.parametrize(
    ("learner", "classes"),
    [*product(["RULES", "TREE"], CLASS_PAIRS), *zip(CLASS_LEARNERS, cycle(reversed(CLASS_PAIRS)))],
)
def test_classes_keep_their_type(db, learner, classes):
    table(db, "t", "x, c", f"1, {classes[0]} / 2, {classes[1]}", 20)
    db.execute(f"LEARN {learner} FROM t AS m; EXPORT MODEL m TO 'm.py'")
    assert one(db, "SELECT bool_and(typeof(prediction) = typeof(c) AND prediction = c) FROM (PREDICT t USING m)")
    predicted = runpy.run_path("m.py")["predict"]({"x": 1})
    expected = one(db, "SELECT DISTINCT c FROM t WHERE x = 1")
    assert (predicted, type(predicted)) == (expected, type(expected))


@for_each_learner_and_task
def test_coded_categories_form_sets(db, learner):
    table(db, "t", "depot, c", "1, 0 / 2, 1 / 3, 0 / 4, 1", 20)
    learner.learn(db, "NOMINAL (depot)")
    assert re.search(r"depot (NOT )?IN \((2, 4|1, 3)\)", str(db.model("m")))
    assert_every_row_is_right(db)


@for_each_learner
def test_an_identifier_and_what_is_missing_are_left_out_and_a_measurement_is_kept(db, learner):
    columns = "i + 1 AS id, NULL::INT AS void, i // 20 + 2 * u(i, 0) AS size"
    generated(db, "t", 60, columns, "nullif(i // 20, 2)")
    told = learner.learn(db)
    assert "id: a row identifier" in told
    assert "void: all missing" in told
    assert "left out 20 rows with no class" in told
    assert column(db, "SELECT attribute FROM induct.attributes ORDER BY position") == ["c", "size"]


@for_each_learner_and_task
def test_hundreds_of_values_are_used_and_free_text_is_not(db, learner):
    # A scorecard's tests list only a few values, so few of its parts are faulty.
    faulty = "i % 300 < 5" if learner.kind == "scorecard" else "u(i % 300, 0) < 0.4"
    generated(db, "t", 2000, "'p' || i % 300 AS part, 'note ' || i AS comment", f"({faulty})::INT")
    assert "left out comment" in learner.learn(db)
    share_right = one(db, "SELECT avg((round(prediction) = c)::INT) FROM (PREDICT t USING m)")
    assert share_right > (0.999 if learner.kind == "scorecard" else 0.9)


@for_each_class_learner
def test_nothing_to_learn_is_said_plainly(db, learner):
    for rows, message in [
        ("SELECT i, 'a' c FROM range(9) t(i)", "only one class, 'a', in 9 rows"),
        ("SELECT 1 x, 'a' c LIMIT 0", "0 rows"),
        ("SELECT i % 2 c FROM range(9) t(i)", "only the target"),
        ("SELECT i % 3 x, 'v' || i % 49 c FROM range(50) t(i)", "49 different values in 50 rows"),
    ]:
        assert message in refusal(db, f"LEARN {learner.name} FROM ({rows})")


@for_each_estimate
def test_nothing_to_estimate_is_said_plainly(db, learner):
    for rows, message in [
        ("SELECT i, 1 c FROM range(9) t(i)", "in 9 rows"),
        ("SELECT 1 x, 1 c LIMIT 0", "0 rows"),
        ("SELECT i % 2 c FROM range(9) t(i)", "only the target"),
    ]:
        assert message in refusal(db, f"LEARN {learner.name} FROM ({rows}) {learner.roles}")


@pytest.mark.parametrize("task", ROLES)
def test_a_fold_with_one_value_of_the_target_does_not_stop_compare(db, task):
    generated(db, "t", 12, "u(i, 0) x", "(i = 0)::INT")
    names = [learner.name for learner in LEARNER_TASKS if learner.task == task]
    assert len(db.execute(f"COMPARE {', '.join(names)} ON t {ROLES[task]} FOLDS 3").rows) == len(names)


@for_each_learner_with("weights", tasks=["class"])
def test_balanced_weights_find_a_rare_class(db, learner):
    generated(db, "t", 1015, "if(i < 990, 'cool', 'hot') AS heat", "if(i < 1005, 'ok', 'fault')")
    assert "'fault' is never predicted" in learner.learn(db)
    learner.learn(db, weights="balanced")
    assert predictions(db, "(FROM (VALUES ('hot'), ('cool')) v(heat))") == ["fault", "ok"]


@for_each_learner_and_task
def test_thresholds_beside_infinities_are_finite(db, learner):
    highest = 2 if learner.task == "class" else 1
    table(db, "t", "x, c", f"'-inf'::DOUBLE, 1 / 1, 0 / 2, 0 / 'inf', {highest} / 'nan', 0", 20)
    learner.learn(db)
    assert not {"inf", "-inf", "nan"} & operands(db)
    assert decisions(db, "(FROM (VALUES ('-inf'::DOUBLE), (1), ('inf')) v(x))") == [1, 0, highest]


@for_each_learner_and_task
def test_each_type_prints_as_itself(db, learner):
    create_alarms(
        db,
        day=("DATE '2024-01-01'", "DATE '2024-01-04'"),
        stamp=("TIMESTAMP '2024-01-01 08:20'", "TIMESTAMP '2024-01-01 09:50'"),
        instant=("TIMESTAMPTZ '2024-01-01 08:20+00'", "TIMESTAMPTZ '2024-01-01 09:50+00'"),
        clock=("TIME '08:20'", "TIME '09:50'"),
        price=("1.25", "1.75"),
        size=("'s'::ENUM('s', 'l')", "'l'::ENUM('s', 'l')"),
    )
    assert "left out tags" in learner.learn(db, source="(SELECT [c] AS tags, * FROM t)")
    text = str(db.model("m"))
    for pattern in [
        r"day \S+ DATE '2024-01-02'",
        r"stamp \S+ TIMESTAMP '2024-01-01 09:00:00'",
        r"instant \S+ TIMESTAMPTZ '2024-01-01 09:00:00\+00:00'",
        r"clock \S+ TIME '09:00:00'",
        r"price \S+ 1\.5\b",
        r"size = '[sl]'",
    ]:
        assert re.search(pattern, text)
    assert_every_row_is_right(db)


def test_folds_are_stratified_with_a_notice_of_rare_classes(db):
    generated(db, "t", 42, "i // 20 % 2 AS x", "'abc'[i // 20 + 1]")
    result = db.execute("COMPARE c45 ON t BY FOLD")
    assert "'c' (2 rows)" in result.notices[-1]
    assert sorted(row[4] for row in result.rows) == [0] * 8 + [1 / 5] * 2  # 2 a and 2 b in each, and a c in two


@for_each_learner_and_task
def test_a_tiny_table_works(db, learner):
    table(db, "t", "x, c", "1, 0 / 2, 0 / 3, 0 / 7, 1 / 8, 1")
    learner.learn(db)
    if learner.task == "class":
        assert_every_row_is_right(db)
    else:  # five rows may be too few to bear out a difference, and then each gets the mean
        estimates = predictions(db, "t")
        assert estimates == pytest.approx([0.4] * 5, abs=0.02) or max(estimates[:3]) < 0.4 < min(estimates[3:])
    assert "there are 5 folds" in notices(db, f"COMPARE {learner.name} ON t {learner.roles}")


def test_row_order_hash_seed_and_threads_do_not_change_a_model():
    rows = """SELECT i * 37 % 101 x, x AS twin, i * 53 % 17 / 4 y, 'v' || i % 7 k,
        floor((x + 9 * y + i % 7 * 5) / 45)::INT % 3 c FROM range(400) t(i)"""
    statements = [
        f"LEARN {call} FROM t {learner.roles}"
        for learner in LEARNER_TASKS
        for call in (learner.call(), learner.call(sample=150))
    ]
    script = "; ".join([*statements, "AQDT t_aq"])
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

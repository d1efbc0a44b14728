"""Answers and measures that must be right on values that training never saw, or else be refused."""

import pandas as pd
import pytest
from contract import decisions, for_each_learner_and_task
from support import (
    STEP_RISK,
    STEP_RULES,
    STEP_TABLE,
    column,
    generated,
    one,
    predictions,
    record,
    refusal,
    table,
)

NO_X = "(SELECT NULL::INT AS x, 1 AS z)"


@pytest.fixture
def steps(db):
    db.execute(STEP_TABLE)
    return db


@for_each_learner_and_task
def test_a_bound_on_a_column_of_0_and_1_holds_for_larger_values(db, learner):
    generated(db, "t", 400, "i % 2 AS defaults", "defaults")
    learner.learn(db)
    assert decisions(db, "(FROM (VALUES (0), (1), (3), (-1)) v(defaults))") == [0, 1, 1, 0]


def test_a_band_of_whole_numbers_holds_the_fractions_in_it(db):
    generated(db, "t", 800, "i % 20 AS age", "age > 5 AND age <= 10")
    db.execute("LEARN RULES FROM t AS m; LEARN SCORECARD FROM t RISK TRUE AS card; REVISE m ON t AS revised")
    rows = "(FROM (VALUES (5.9), (7)) v(age))"
    for model in "m", "card", "revised":
        fraction, whole = predictions(db, rows, model)
        assert fraction == whole
    pattern = one(db, "SELECT pattern FROM (PATTERNS t) WHERE class = 'true' LIMIT 1")
    assert one(db, f"SELECT count(*) FROM {rows} WHERE {pattern}") == 2


@pytest.mark.parametrize(
    "learning", ["RULES FROM t", "RULES FROM t RISK 'a'", "SCORECARD FROM t RISK 'a'", "aqdt FROM t"]
)
def test_a_row_that_lacks_what_training_always_had_gets_no_answer(steps, learning):
    steps.execute(f"LEARN {learning} AS m")
    assert str(steps.model("m")).startswith("REQUIRES (x)\n")
    assert "NULL" not in str(steps.model("m"))
    for rows in NO_X, "(SELECT 'NaN'::DOUBLE AS x, 1 AS z)":
        assert set(steps.execute(f"SELECT * EXCLUDE (x, z) FROM (PREDICT {rows} USING m)").rows[0]) == {None}
        assert one(steps, f"SELECT predict.m(r) FROM {rows} r") is None
    assert set(steps.execute(f"WITH r AS {NO_X} SELECT * EXCLUDE (x, z) FROM predict.m(r)").rows[0]) == {None}
    assert None not in predictions(steps, "(SELECT x, NULL AS z FROM t)")


def test_a_column_is_required_only_if_no_row_of_the_whole_source_lacks_it(steps):
    steps.execute("INSERT INTO t VALUES (NULL, 1, 'b'); LEARN RULES FROM t USING anneal(sample = 50) AS m")
    assert predictions(steps, NO_X) != [None]


def test_a_written_model_requires_only_what_it_says_and_its_text_parses_back(steps):
    steps.execute(f"{STEP_RULES}; CREATE SCORECARD card FOR t RISK 'a' AS REQUIRES (z, x) START 0 IF x < 9 THEN ADD 5")
    assert predictions(steps, NO_X) == ["b"]
    steps.execute(f"CREATE SCORECARD again FOR t RISK 'a' AS {steps.model('card')}")
    assert str(steps.model("again")) == str(steps.model("card"))
    assert predictions(steps, "(SELECT 1 AS x, NULL AS z)", "again") == [None]
    assert "is the target" in refusal(steps, "CREATE RULES r FOR t AS REQUIRES (y) IF TRUE THEN 'a'")


def test_an_edit_lifts_a_requirement_by_deciding_missing_values_or_by_dropping_the_last_test(steps):
    steps.execute("LEARN RULES FROM t AS m; ALTER MODEL m@1 ADD RULE IF z > 5 THEN 'a' AS other")
    assert predictions(steps, NO_X, "other") == [None]
    steps.execute("ALTER MODEL m@1 ADD RULE AT 1 IF x IS NULL THEN 'b' AS decided; ALTER MODEL m@1 DROP RULE 1 AS bare")
    assert predictions(steps, NO_X, "decided") == ["b"]
    assert predictions(steps, "(SELECT 1 AS z)", "bare") != [None]
    steps.execute("ALTER MODEL bare ADD RULE IF x < 50 THEN 'a'")
    assert predictions(steps, NO_X, "bare") == [None]


@pytest.mark.parametrize(("kind", "answer"), [("RULES", "0.7"), ("SCORECARD", "ADD 50")])
def test_a_requirement_is_lifted_only_while_all_missing_values_are_decided(db, kind, answer):
    generated(db, "t", 2000, "i % 100 AS x, i // 100 AS z", "u(i, 0) < 0.05 + (x > 60)::INT / 2 + (z > 12)::INT / 3")
    db.execute(f"LEARN {kind} FROM t RISK TRUE USING {'anneal' if kind == 'RULES' else 'points'}(min_rows = 50) AS m")
    assert "decide them all" in refusal(db, f"ALTER MODEL m ADD RULE AT 1 IF x IS NULL AND z = 9 THEN {answer}")
    db.execute(f"ALTER MODEL m ADD RULE AT 1 IF x IS NULL THEN {answer}")
    decided = predictions(db, NO_X)
    assert decided != [None]
    assert predictions(db, NO_X, f"{record(db, 'REVISE m ON t')['name']}@3") == pytest.approx(decided, abs=0.02)
    db.execute("ALTER MODEL m@2 DROP RULE 1")
    assert predictions(db, NO_X) == [None]


def test_a_rule_for_missing_values_must_come_before_any_that_could_take_them(steps):
    steps.execute("CREATE RULES m FOR t AS REQUIRES (x, z) IF z > 5 THEN 'a' ELSE IF x > 5 THEN 'b' ELSE 'a'")
    assert "AT 1" in refusal(steps, "ALTER MODEL m ADD RULE IF x IS NULL THEN 'b'")
    steps.execute(
        "ALTER MODEL m ADD RULE AT 1 IF x IS NULL THEN 'b'; ALTER MODEL m ADD RULE AT 2 IF z IS NULL THEN 'b'"
    )
    assert "REQUIRES" not in str(steps.model("m"))


@pytest.mark.parametrize("periods", ["Jan-2018, Feb-2018", "Q3 2023, Q1 2024", "11/2023, 02/2024", "3 days, 4 weeks"])
def test_periods_that_do_not_sort_by_time_are_no_order(db, periods):
    table(db, "t", "period, c", " / ".join(f"'{each}', {n}" for n, each in enumerate(periods.split(", "))), 5)
    assert "with a list" in refusal(db, "LEARN RULES FROM t ORDERED (period)")
    assert "make dates" in refusal(db, "SPLIT t INTO past, latest BY period")


def test_a_row_without_an_estimate_is_measured_with_the_training_rate_or_mean(steps):
    steps.execute("CREATE RULES m FOR t RISK 'a' AS IF x < 5 THEN 0.9 ELSE IF x >= 95 THEN 0.1")
    found = record(steps, "TEST m ON t")
    assert (found["rows"], found["auc"], found["predicted"]) == pytest.approx((1000, 0.595, 0.5))
    assert one(steps, "SELECT sum(rows) FROM (TEST m ON t BY BAND)") == 1000
    steps.execute("CREATE SCORECARD card FOR t QUANTITY x AS REQUIRES (z) START 0")
    found = record(steps, "TEST card ON (SELECT x, NULL::INT AS z FROM t)")
    assert (found["rows"], found["r2"], found["predicted"]) == pytest.approx((1000, 0, 49.5))


def test_probabilities_are_the_shrunk_shares_of_the_deciding_rule(db):
    table(db, "t", "x, c", "1, 'a' / 1, 'a' / 1, 'b' / 2, 'c'", 10)
    db.execute("CREATE RULES m FOR t AS IF x = 1 THEN 'a' ELSE IF x = 3 THEN 'c'; AQDT m KEEP UNKNOWN AS tree")
    for model in "m", "tree":
        rows = "(FROM (VALUES (1), (2), (3)) v(x))"
        seen, unknown, unseen = column(db, f"SELECT probabilities FROM (PREDICT {rows} USING {model} PROBABILITIES)")
        overall = {"a": 20.5 / 41.5, "b": 10.5 / 41.5, "c": 10.5 / 41.5}
        counts = {"a": 20, "b": 10, "c": 0}
        assert seen == pytest.approx({label: (counts[label] + 10 * overall[label]) / 40 for label in counts})
        assert (unknown, max(unseen, key=unseen.get), sum(unseen.values())) == (None, "c", pytest.approx(1))
    assert "for classes" in refusal(
        db, "CREATE RULES r FOR t RISK 'a' AS IF TRUE THEN 0.5; PREDICT t USING r PROBABILITIES"
    )


@pytest.mark.parametrize("roles", ["TARGET y RISK 'b'", "TARGET z RISK 1", "QUANTITY z"])
def test_diff_refuses_models_of_different_things(steps, roles):
    steps.execute(f"{STEP_RISK}; CREATE RULES other FOR t {roles} AS IF x < 50 THEN 0.9 ELSE 0.1")
    assert "other@1" in refusal(steps, "DIFF m, other ON t")


@pytest.mark.parametrize(
    "values",
    ["low medium high", "S M L", "H L M N", "A AA AAA B", "A1 A2 A10", "5-9 10-14", "A A+ A-", "-1 -2", "a B c"],
)
def test_an_order_that_the_alphabet_may_get_wrong_must_be_listed(db, values):
    table(db, "t", "level, c", " / ".join(f"'{value}', {index}" for index, value in enumerate(values.split())), 5)
    for statement in "LEARN RULES FROM t ORDERED (level)", "CREATE RULES m FOR t ORDERED (level) AS IF TRUE THEN 0":
        assert "as in ORDERED (level ('" in refusal(db, statement)


def test_the_categories_that_pandas_sorts_are_no_order(db):
    frame = pd.DataFrame({"level": ["low", "medium", "high"] * 5, "c": [0, 1, 1] * 5})
    db.register("t", frame.astype({"level": "category"}))
    assert "as in ORDERED (level ('" in refusal(db, "LEARN RULES FROM t ORDERED (level)")
    db.execute("CREATE RULES m FOR t ORDERED (level ('low', 'medium', 'high')) AS IF level > 'low' THEN 1 ELSE 0")
    assert predictions(db, "t") == list(frame.c)


@pytest.mark.parametrize(
    "values", ["A B G", "A1 A5 B2 G5", "D E F H", "2023-12 2024-01", "1_low 2_mid 3_high", "Q1 Q4"]
)
def test_codes_keep_code_point_order(db, values):
    first, *others = values.split()
    table(db, "t", "level, c", " / ".join(f"'{value}', 'x'" for value in values.split()))
    db.execute(f"CREATE RULES m FOR t ORDERED (level) AS IF level > '{first}' THEN 'high' ELSE 'low'")
    assert predictions(db, "t") == ["low", *["high"] * len(others)]


@pytest.mark.parametrize("kind", ["RULES", "SCORECARD"])
def test_a_listed_order_is_followed_by_learning_edits_and_revisions(db, kind):
    levels = "['low', 'medium', 'high'][1 + i % 3] AS level"
    generated(db, "t", 3000, levels, "u(i, 0) < [0.1, 0.4, 0.8][1 + i % 3]")
    roles = "RISK TRUE ORDERED (level ('low', 'medium', 'high')) MONOTONE (level UP)"
    db.execute(f"LEARN {kind} FROM t {roles} AS m")
    db.execute(f"CREATE {kind} again FOR t {roles} AS {db.model('m')}")
    assert predictions(db, "(FROM t LIMIT 3)") == pytest.approx([0.1, 0.4, 0.8], abs=0.04)
    assert predictions(db, "t", "again") == predictions(db, "t")
    db.execute(f"ALTER MODEL m ADD RULE AT 1 IF level > 'medium' THEN {'0.9' if kind == 'RULES' else 'ADD 5'}")
    assert "level = 'high'" in str(db.model("m"))
    db.execute("REVISE m ON (SELECT level, c <> (level = 'medium' AND c) AS c FROM t)")
    low, medium, high = predictions(db, "(FROM t LIMIT 3)")
    assert low <= medium < high
    extreme = "(FROM t UNION ALL VALUES ('extreme', TRUE))"
    assert "'extreme', which its order does not list" in refusal(db, f"LEARN {kind} FROM {extreme} {roles}")
    assert "'extreme', which its order does not list" in refusal(db, f"REVISE m ON {extreme}")


def test_a_class_in_another_spelling_is_refused(steps):
    steps.execute(f"{STEP_RISK}; CREATE RULES classes FOR t AS IF x < 50 THEN 'a' ELSE 'b'")
    for spelling in "A", "a ":
        rows = f"(SELECT x, z, if(x < 20, '{spelling}', y) AS y FROM t)"
        for statement in "TEST m ON", "TEST classes ON", "REVISE m ON", "ALTER MODEL m SET ELSE 0.2 ON":
            assert f"has '{spelling}' in 200 rows" in refusal(steps, f"{statement} {rows}")
        assert f"has '{spelling}' in 200 rows" in refusal(steps, f"LEARN RULES FROM {rows} RISK 'a'")


def test_compare_does_not_use_cuts_that_have_seen_the_test_folds(db):
    generated(db, "t", 300, "u(i, 0) AS x", "u(i, 1) < 0.5")
    db.execute("DISCRETIZE t USING one_r(small = 2) AS bands")
    errors = column(db, "SELECT error FROM (COMPARE aq(cuts = bands), aq(cuts = one_r(small = 2)) ON t FOLDS 3)")
    assert errors[0] == errors[1]

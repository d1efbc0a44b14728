"""A derived version keeps how its parent was made: its constraints, its limits and its source."""

import json
import os
import random
from pathlib import Path

import pytest
from support import (
    ROUNDS,
    STEP_RISK,
    STEP_RULES,
    STEP_TABLE,
    column,
    generated,
    one,
    predictions,
    record,
    refusal,
)

import inductdb

AGAINST_THE_TREND = "(SELECT x, z, if(x < 30 OR x >= 80, 'a', 'b') AS y FROM t)"
EACH_X = "(SELECT i AS x, 0 AS z FROM range(100) r(i))"


@pytest.fixture
def steps(db):
    db.execute(STEP_TABLE)
    return db


def falls(db, model):
    found = predictions(db, EACH_X, model)
    return found == sorted(found, reverse=True)


def state_of_source(db, model="m"):
    return dict(db.execute(f"DESCRIBE MODEL {model}").rows)["source_rows"]


def test_a_trend_outlasts_a_tree_and_its_rules(steps):
    steps.execute(f"{STEP_RISK}; AQDT m AS tr; CONVERT tr TO RULES AS r; DROP MODEL m; DROP MODEL tr")
    steps.execute(f"REVISE r ON {AGAINST_THE_TREND}")
    assert falls(steps, "r")
    assert predictions(steps, EACH_X, "r")[0] > 0.9


def test_a_column_under_without_never_comes_back(steps):
    steps.execute(f"{STEP_RULES}; AQDT m WITHOUT (z) AS tr; CONVERT tr TO RULES AS r")
    assert "WITHOUT" in refusal(steps, "ALTER MODEL tr SPLIT NODE 2 ON z > 3")
    assert "WITHOUT" in refusal(steps, "ALTER MODEL r ADD RULE AT 1 IF x + z > 3 THEN 'a'")
    steps.execute("REVISE r ON (SELECT x, z, if(x < 50 AND z < 5, 'a', 'b') AS y FROM t)")
    assert column(steps, "SELECT DISTINCT attribute FROM induct.conditions") == ["x"]


@pytest.mark.parametrize(
    "edit",
    [
        "m SET ELSE 0.99",
        "m ADD RULE AT 1 IF x > 90 THEN 0.5",
        "tr SET NODE 3 THEN 0.99",
        "card SET RULE 1 IF x < 9 THEN ADD -1",
    ],
)
def test_an_edit_against_the_trend_is_refused(steps, edit):
    steps.execute(f"{STEP_RISK}; AQDT m AS tr")
    steps.execute("CREATE SCORECARD card FOR t RISK 'a' MONOTONE (x DOWN) AS START 0 IF x < 50 THEN ADD 9")
    assert "MONOTONE" in refusal(steps, f"ALTER MODEL {edit}")
    assert one(steps, "SELECT max(version) FROM induct.models") == 1


def test_bands_that_follow_the_trend_are_accepted(steps):
    bands = "IF x >= 30 AND x < 60 THEN 0.5 ELSE IF x < 30 THEN 0.9 ELSE 0.1"
    steps.execute(f"CREATE RULES m FOR t RISK 'a' MONOTONE (x DOWN) AS {bands}")
    assert falls(steps, "m")


def test_a_small_tree_of_monotone_rules_is_monotone(db):
    generated(db, "t", 4000, "i % 20 AS x, i // 20 % 20 AS z", "u(i, 0) < (x + z) / 40")
    db.execute("LEARN RULES FROM t RISK TRUE MONOTONE (x UP, z UP) USING anneal(simplicity = 0.3) AS m")
    for fidelity in 0.3, 0.5, 0.7, 0.9:
        reported = record(db, f"AQDT m FIDELITY {fidelity} AS tr")["fidelity"]
        assert fidelity <= reported == one(db, "SELECT avg((predict.m(t) = predict.tr(t))::INT) FROM t") < 1
        assert not drops(db, "tr", "(SELECT DISTINCT x, z FROM t)", {"x": "z", "z": "x"})


def drops(db, model, grid, others):
    """How often the estimate falls as one column grows, given the other columns of the grid for each."""
    steps = (
        f"SELECT prediction < lag(prediction) OVER (PARTITION BY {rest} ORDER BY {name}) AS falls FROM p"
        for name, rest in others.items()
    )
    answered = f"FROM (PREDICT {grid} USING {model}) WHERE prediction IS NOT NULL"
    return one(db, f"WITH p AS ({answered}) SELECT count(*) FILTER (falls) FROM ({' UNION ALL '.join(steps)})")


def test_limits_and_stored_cuts_outlast_the_versions_that_set_them(steps):
    steps.execute("""
        DISCRETIZE t ATTRIBUTES (x) USING equal_width(bins = 4) AS bands;
        LEARN RULES FROM t USING anneal(max_rules = 2, min_rows = 200, cuts = bands) AS m;
        ALTER MODEL m SET ELSE 'a'; DROP MODEL m@1; DROP MODEL bands;
        REVISE m ON (SELECT x, z, if(x < 30 OR x > 92, 'a', 'b') AS y FROM t)
    """)
    rows = column(steps, "SELECT correct + wrong FROM induct.rules WHERE version = 3")
    assert sorted(rows) == [250, 750]


def test_an_edit_that_breaks_min_rows_or_max_values_is_refused(db):
    generated(db, "t", 1000, "i % 100 AS x, 'k' || i % 7 AS k", "x < 50")
    db.execute("LEARN RULES FROM t USING anneal(min_rows = 100, max_values = 2) AS m; AQDT m AS tr")
    assert "min_rows is 100" in refusal(db, "ALTER MODEL m ADD RULE AT 1 IF x = 3 THEN FALSE")
    assert "min_rows is 100" in refusal(db, "ALTER MODEL tr SPLIT NODE 2 ON x < 3")
    assert "max_values is 2" in refusal(db, "ALTER MODEL m ADD RULE AT 1 IF k IN ('k1', 'k2', 'k3') THEN FALSE")


def test_the_source_is_found_by_its_full_name(steps):
    steps.execute(f"{STEP_RULES}; CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 1 x, 'b' y; USE s")
    made = record(steps, "AQDT m FIDELITY 0.99")
    assert (made["size"], made["training_rows"], state_of_source(steps)) == (2, 1000, "unchanged")


def test_a_file_is_found_from_another_folder(steps):
    steps.execute("COPY t TO 't.csv'; CREATE RULES m FOR 't.csv' AS IF x < 50 THEN 'a' ELSE 'b'")
    Path("elsewhere").mkdir()
    os.chdir("elsewhere")
    Path("t.csv").write_text("x,z,y\n1,1,b\n")
    assert record(steps, "AQDT m")["training_rows"] == 1000


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE t SET x = x * 10",
        "ALTER TABLE t RENAME TO u; CREATE TABLE t AS SELECT 1 x, 1 z, 'b' y",
        "ALTER TABLE t RENAME x TO w; ALTER TABLE t RENAME z TO x; ALTER TABLE t RENAME w TO z",
    ],
)
def test_a_source_whose_rows_have_changed_is_not_read(steps, change):
    steps.execute(f"{STEP_RISK}; CREATE TABLE original AS FROM t; {change}; ALTER MODEL m SET ELSE 0.11; AQDT m AS tr")
    assert column(steps, "SELECT rows FROM induct.estimates WHERE model = 'm' AND version = 2") == [500, 500]
    assert (state_of_source(steps), predictions(steps, "original", "tr")) == ("changed", predictions(steps, "original"))
    assert not one(steps, "SELECT bool_or(drifted) FROM (DRIFT m ON original)")
    assert one(steps, "SELECT bool_or(drifted) FROM (DRIFT m ON (SELECT x * 10 AS x FROM original))")


def test_on_names_the_rows_that_an_edit_is_counted_on(steps):
    steps.execute(f"{STEP_RULES}; CREATE TABLE few AS FROM t WHERE z = 0; DROP TABLE t")
    made = record(steps, "ALTER MODEL m SET RULE 1 IF x < 10 THEN 'a' ON few")
    assert (made["source"], made["training_rows"], state_of_source(steps)) == ("few", 100, "unchanged")
    assert steps.execute("SELECT correct, wrong FROM induct.rules WHERE version = 2").rows == [(10, 0), (50, 40)]


def test_an_edit_estimates_a_learned_rule_again_and_leaves_a_written_one(steps):
    steps.execute(f"{STEP_RISK}; ALTER MODEL m SET RULE 1 IF x < 10 THEN 0.95 AS written; REVISE m ON t KEEP ALL")
    steps.execute("ALTER MODEL m SET RULE 1 IF x < 10 THEN 0.95")
    assert set(predictions(steps, "t", "written")) == {0.95, 0.1}
    assert set(predictions(steps, "t")) == {0.95, 0.45}
    steps.execute("EXPORT MODEL m TO 'm.json'; IMPORT MODEL 'm.json' AS copy; ALTER TABLE t RENAME TO u")
    assert "would need a new estimate" in refusal(steps, "ALTER MODEL copy ADD RULE IF x < 30 THEN 0.9")
    steps.execute(
        "ALTER MODEL copy ADD RULE IF x < 30 THEN 0.9 ON u; ALTER MODEL copy ADD RULE AT 1 IF x < 5 THEN 0.99"
    )
    assert set(predictions(steps, "u", "copy")) == {0.99, 0.95, 0.9, 0.29}


@pytest.mark.parametrize(("roles", "first", "other"), [("RISK 'a'", 0.99, 0.3), ("", "a", "b")])
def test_a_kept_rule_keeps_its_rows_and_its_written_answer(steps, roles, first, other):
    steps.execute(f"CREATE RULES m FOR t {roles} AS IF x < 50 THEN {first!r} ELSE {other!r}")
    steps.execute("REVISE m ON (SELECT x, z, if(x >= 40 AND z < 5, 'a', 'b') AS y FROM t) KEEP RULES (1)")
    assert steps.execute("SELECT DISTINCT prediction, rule FROM (PREDICT t USING m) WHERE x < 50").rows == [(first, 1)]
    assert len(set(predictions(steps, "(FROM t WHERE x >= 50)"))) == 2


def test_a_kept_line_keeps_its_written_points(steps):
    steps.execute("CREATE SCORECARD m FOR t RISK 'a' AS START 0 IF z = 3 THEN ADD 12.5 IF x < 50 THEN ADD 1")
    steps.execute("REVISE m ON t KEEP RULES (1)")
    assert "IF z = 3 THEN ADD 12.5" in str(steps.model("m"))
    assert record(steps, "TEST m ON t")["log_loss"] < 0.1


@pytest.mark.parametrize(
    "statement",
    ["REVISE m ON {}", "REVISE m ON {} KEEP ALL", "AQDT m FIDELITY 0.9 ON {}", "ALTER MODEL m SET ELSE 0.2 ON {}"],
)
def test_rows_that_would_ruin_a_new_version_are_refused(steps, statement):
    steps.execute(STEP_RISK)
    for change, said in {
        "NULL::INT AS x": "no value at all in x",
        "if(x = 1, x, NULL) AS x": "no value for 990 of 1,000 rows in x",
        "upper(y) AS y": "looks like 'a'",
    }.items():
        assert said in refusal(steps, statement.format(f"(SELECT * REPLACE ({change}) FROM t)"))


def test_counting_on_other_rows_makes_learned_estimates_again(steps):
    steps.execute("LEARN RULES FROM t RISK 'a' AS m; AQDT m AS tr")
    other_rows = "(SELECT x, z, if(x < 25 OR x >= 90, 'a', 'b') AS y FROM t)"
    steps.execute(f"ALTER MODEL m SET RULE 1 IF x <= 49 THEN 0.8 ON {other_rows}")
    steps.execute(f"ALTER MODEL tr SET NODE 2 THEN 0.8 ON {other_rows}")
    assert set(predictions(steps, "t")) == set(predictions(steps, "t", "tr")) == {0.8, 0.2}


@pytest.mark.parametrize(
    "model", ["RULES m FOR t RISK 'a' AS IF x < 50 THEN 0.9 ELSE 0.1", "SCORECARD m FOR t RISK 'a' AS START 0"]
)
def test_a_leak_never_enters_a_revision(steps, model):
    steps.execute(f"CREATE {model}")
    steps.execute("CREATE TABLE later AS SELECT x, z, if((x * 7 + z) % 3 = 0, 'a', 'b') AS y FROM t")
    steps.execute("UPDATE later SET z = (y = 'a')::INT; REVISE m ON later")
    assert "z" not in column(steps, "SELECT attribute FROM induct.conditions")


WRONG_OPTIONS = [
    {"max_rules": "x"},
    {"min_rows": -1},
    {"weights": {"a": "x"}},
    {"cuts": {"method": "c45"}},
    {"seed": [1]},
]


@pytest.mark.parametrize("part", ["provenance", "spec"])
def test_an_imported_option_that_no_learner_takes_is_refused(steps, part):
    steps.execute("LEARN RULES FROM t AS m; EXPORT MODEL m TO 'm.json'")
    for options in WRONG_OPTIONS:
        document = json.loads(Path("m.json").read_text())
        learner = document["provenance"] if part == "provenance" else document["spec"]["learner"]
        learner["options"] |= options
        Path("edited.json").write_text(json.dumps(document))
        assert "damaged" in refusal(steps, "IMPORT MODEL 'edited.json'"), options


LEVELS = "low", "medium", "high"
GRID = f"""(
    SELECT a / 2 AS x, z, level, list_position({list(LEVELS)}, level) AS rank, 0 AS w, 'k0' AS k
    FROM range(-2, 42) r(a), range(-1, 11) s(z), (SELECT unnest({list(LEVELS)}) AS level)
)"""
ROLES = f"RISK TRUE ORDERED (level {LEVELS}) MONOTONE (x UP, level UP)"
FIRST_MODELS = [
    f"LEARN RULES FROM t {ROLES} USING anneal(max_rules = 5, min_rows = 60, max_conditions = 2, max_values = 2) AS m0",
    f"LEARN SCORECARD FROM t {ROLES} USING points(budget = 5, min_rows = 60) AS m0",
    f"""CREATE RULES m0 FOR t {ROLES} AS REQUIRES (x)
        IF x > 12 AND level >= 'medium' THEN 0.8 ELSE IF x > 6 AND z < 5 THEN 0.5 ELSE IF w > 0 THEN 0.3 ELSE 0.2""",
]


def random_test(draw):
    return draw.choice(
        [
            f"x {draw.choice('<>')} {draw.randrange(20)}",
            f"x BETWEEN {draw.randrange(9)} AND {draw.randrange(9, 20)}",
            f"z {draw.choice('<>')} {draw.randrange(10)}",
            f"level {draw.choice(['=', '>=', '<'])} '{draw.choice(LEVELS[1:])}'",
            "w > 0",
            "x IS NULL",
            "x IS NULL AND z > 5",
        ]
    )


def random_step(draw, kind, old, new):
    risk, number, test = draw.choice([0.02, 0.3, 0.6, 0.97]), draw.randint(1, 3), random_test(draw)
    rows = draw.choice(["t", "against"])
    revisions = [f"REVISE {old} ON {rows} {keeping}" for keeping in ("", "", "KEEP ALL", f"KEEP RULES ({number})")]
    edits = {
        "rules": [f"DROP RULE {number}", f"SET ELSE {risk}", f"ADD RULE AT {number} IF {test} THEN {risk}"],
        "tree": [f"PRUNE NODE {number}", f"SET NODE {number + 1} THEN {risk}", f"SPLIT NODE {number + 2} ON {test}"],
        "scorecard": [f"DROP RULE {number}", f"ADD RULE IF {test} THEN ADD {draw.choice([-20, 20])}"],
    }
    clauses = "", "FIDELITY 0.6", "FIDELITY 0.9", "WITHOUT (w)", "MAX LEAVES 3", "MODE NORMAL", "ON against"
    others = {
        "rules": [*revisions, *(f"AQDT {old} {clause}" for clause in clauses)],
        "tree": [f"CONVERT {old} TO RULES"] * 4,
        "scorecard": revisions,
    }
    steps = [f"ALTER MODEL {old} {edit} {draw.choice(['', '', 'ON against'])}" for edit in edits[kind]]
    exchange = f"EXPORT MODEL {old} TO 'm.json' REPLACE; IMPORT MODEL 'm.json'"
    return f"{draw.choice([*steps, *others[kind], exchange, exchange])} AS {new}"


@pytest.mark.parametrize("seed", range(6 * ROUNDS))
def test_every_constraint_holds_along_a_random_chain(db, seed):
    columns = (
        f"i % 20 AS x, i // 20 % 10 AS z, {list(LEVELS)}[1 + i // 200 % 3] AS level, i // 600 AS w, 'k' || i % 7 AS k"
    )
    generated(db, "t", 1200, columns, "u(i, 0) < x / 30 + (level = 'high')::INT / 5 + (z < 3)::INT / 8")
    generated(db, "against", 1200, columns, "u(i, 1) < abs(x - 12) / 20 + (level = 'medium')::INT / 5 + w / 4")
    draw, first = random.Random(seed), FIRST_MODELS[seed % len(FIRST_MODELS)]
    kind = record(db, first)["kind"]
    name, forbidden, is_decided, is_cut, accepted = "m0", set(), False, False, 0
    for index in range(1, 11):
        step = random_step(draw, kind, name, f"m{index}")
        try:
            made = record(db, step)
        except inductdb.Error:
            continue
        db.execute(f"DROP MODEL {name}")
        name, kind, accepted = made["name"], made["kind"], accepted + 1
        forbidden |= {"w"} if "WITHOUT" in step else set()
        tests = "FROM induct.conditions UNION ALL FROM induct.branches"
        tested = set(column(db, f"SELECT attribute FROM ({tests})"))
        # The bands of a card on a column of whole numbers need not cover the fractions between them.
        grid = f"(FROM {GRID} WHERE x = floor(x))" if made["kind"] == "scorecard" else GRID
        assert not drops(db, name, grid, {"x": "z, level", "rank": "x, z"}), step
        assert not tested & forbidden, step
        is_decided |= "x IS NULL THEN" in step
        if not is_decided and ("x" in tested or first.startswith("CREATE")):
            assert predictions(db, f"(SELECT * REPLACE (NULL AS x) FROM {GRID} LIMIT 1)", name) == [None], step
        # A tree cuts rules into pieces and a kept rule is exempt, until the next plain REVISE.
        is_revised = step.startswith("REVISE") and "KEEP" not in step
        is_cut = not is_revised and (is_cut or step.startswith("AQDT") or "KEEP" in step)
        if first.startswith("LEARN") and not is_cut:
            parts = "SELECT rows, rule FROM induct.estimates UNION ALL SELECT rows, rule FROM induct.points"
            null_rules = "SELECT rule FROM induct.conditions WHERE operator = 'IS NULL'"
            assert min(column(db, f"SELECT rows FROM ({parts}) WHERE rule NOT IN ({null_rules})")) >= 60, step
        if first.startswith("LEARN") and is_revised:
            assert made["size" if made["kind"] == "rules" else "conditions"] <= 5, step
    assert accepted >= 3


def test_the_value_of_a_variable_is_never_stored():
    with inductdb.connect("shop.duckdb") as db:
        db.execute(f"{STEP_TABLE}; SET VARIABLE salt = 'S3CRET'; SET VARIABLE other = 'b'")
        db.execute("CREATE RULES m FOR (FROM t WHERE y <> $salt) AS IF x < 50 THEN 'a' ELSE $other; AQDT m")
        assert one(db, "SELECT source FROM induct.models WHERE name = 'm_tree'") == "(FROM t WHERE y <> $salt)"
        assert one(db, "SELECT count(correct) FROM induct.nodes") == 3
        for name in column(db, "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'induct'"):
            assert "S3CRET" not in str(db.execute(f"FROM induct.{name}").rows)


def test_a_column_is_not_stored_or_exported_under_a_secret_in_its_expression(steps):
    steps.execute("SET VARIABLE salt = 'S3CRET'")
    assert "name it with AS" in refusal(steps, "LEARN RULES FROM (SELECT x, y || $salt FROM t)")
    steps.execute("LEARN RULES FROM (SELECT x, y = 'a' OR y = 'S3CRET' FROM t) AS m")
    assert "named after text of the query" in refusal(steps, "EXPORT MODEL m TO 'm.py'")

"""A condition on a FLOAT column means what it means in SQL, in every form of a model."""

import json
import runpy
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import runners
from contract import LEARNER_TASKS, for_each
from support import column, generated, predictions, table

from inductdb.models.kinds import TABLES, checksum

CONDITIONS = [
    *(f"x {operator} 0.3" for operator in ("=", "<>", "<", "<=", ">", ">=")),
    *("x <= 0.7", "x >= 0.7", "x = -0.1", "x = '0.3'", "x = 0.30000001", "x = 16777217", "x >= 0.000001"),
    *("x IN (0.3, 0.7)", "x NOT IN (0.3, 0.7)", "x BETWEEN 0.3 AND 0.7", "(x = 0.3 OR x IS NULL)", "x < 'inf'"),
    # With an exponent a number is a DOUBLE, and so are the others of its test.
    *("x <= 3e-1", "x >= 1e-6", "x IN (0.3, 5e-1)", "x BETWEEN 1e-7 AND 0.3", "x > 0e0"),
]
# As a CSV has them. 16777217 lies midway between two FLOATs, and 1e-40 is subnormal.
CELLS = ["0.3", "0.7", "0.5", "-0.1", "0.29999998", "0.30000004", "16777217", "16777219", "0.000001", "1e-40", "inf"]
RUNNERS = [
    runners.by_predict,
    runners.by_scalar_macro,
    runners.by_table_macro,
    runners.by_json,
    runners.by_duckdb,
]
PROGRAMS = [
    runners.by_python,
    runners.by_node,
    runners.by_sqlite,
    lambda db, model: runners.by_pmml(db, model)["prediction"],
]


@pytest.fixture(scope="module")
def postgres(psql):
    return partial(runners.by_postgres, psql=psql)


def with_cells(db, name, sql_type):
    table(db, name, "n, x", " / ".join(f"{n}, '{cell}'::{sql_type}" for n, cell in enumerate(CELLS)) + " / 99, NULL")


def bits(conditions):
    """A card, and the same sum in SQL, whose total shows which of the conditions hold."""
    card = " ".join(f"IF {condition} THEN ADD {2**place}" for place, condition in enumerate(conditions))
    sql = " + ".join(f"if({condition}, {2**place}, 0)" for place, condition in enumerate(conditions))
    return f"START 0 {card}", sql


@pytest.mark.parametrize("arriving", ["FLOAT", "DOUBLE"])
def test_written_conditions_hold_where_they_hold_in_sql(db, postgres, arriving):
    """A driver hands over the FLOAT 0.3 as 0.30000001192, and a CSV as 0.3."""
    card, sql = bits(CONDITIONS)
    with_cells(db, "training", "FLOAT")
    with_cells(db, "probes", arriving)
    db.execute(f"CREATE SCORECARD m FOR training QUANTITY n AS {card}")
    expected = column(db, f"SELECT {sql} FROM training ORDER BY n")
    for run in (*RUNNERS, *PROGRAMS, postgres, partial(runners.by_text, roles="QUANTITY n")):
        assert run(db, "m") == expected
    printed = column(db, "SELECT condition FROM induct.points WHERE model = 'm' AND rule > 0 ORDER BY rule")
    assert printed[:8] == CONDITIONS[:8]
    assert column(db, f"SELECT {bits(printed)[1]} FROM training ORDER BY n") == expected


def test_a_model_of_a_double_column_reads_a_float_as_it_prints(db, postgres):
    card, sql = bits([*CONDITIONS[:10], "x IN (0.3, 0.7)", "x BETWEEN 0.3 AND 0.7"])
    with_cells(db, "training", "DOUBLE")
    with_cells(db, "probes", "FLOAT")
    db.execute(f"CREATE SCORECARD m FOR training QUANTITY n AS {card}")
    expected = column(db, f"SELECT {sql} FROM probes ORDER BY n")
    for run in (*RUNNERS, postgres):
        assert run(db, "m") == expected
    runners.exported(db, "m", "m.py")
    assert [runpy.run_path("m.py")["predict"]({"x": np.float32(cell)}) for cell in CELLS] == expected[:-1]


def test_edits_nominal_values_and_classes_are_rounded_too(db):
    table(db, "t", "x, c", "0.3::FLOAT, 0.1::FLOAT / 0.7::FLOAT, 0.2::FLOAT")
    assert not db.execute("CREATE RULES m FOR t TARGET c NOMINAL (x) AS IF x = 0.3 THEN 0.1 ELSE 0.2").notices
    assert predictions(db, "t") == column(db, "SELECT c FROM t")
    db.execute("ALTER MODEL m SET RULE 1 IF x IN (0.7) THEN 0.1")
    assert predictions(db, "t") == column(db, "SELECT c FROM t ORDER BY x DESC")


def with_tenths(db):
    """The labels change at values that a FLOAT does not hold exactly, and between two neighbouring FLOATs."""
    columns = "round(u(i, 1), 1)::FLOAT AS x, (1 + (u(i, 2) < 0.5)::INT / 2 ** 23)::FLOAT AS z"
    generated(db, "t", 400, columns, "if(x <= 0.3 OR (x >= 0.7 AND z > 1), 'a', 'b')")


# DQ writes weighted sums, which the next test covers.
@for_each([learner for learner in LEARNER_TASKS if learner.name != "dq"])
def test_learned_text_parses_back_and_selects_the_same_rows_in_sql(db, learner):
    with_tenths(db)
    db.execute("ALTER TABLE t ALTER c TYPE INT USING (c = 'a')::INT")
    options = {"slopes": "FALSE"} if learner.takes("slopes") else {}  # a slope is not a condition in SQL
    learner.learn(db, **options)
    if learner.kind == "tree":
        db.execute("CONVERT m TO RULES AS m")
    db.execute(f"CREATE {db.model('m').kind} again FOR t {learner.roles} AS {db.model('m')}")
    model = db.model("m")._stored.model
    assert db.model("again")._stored.model.tests == model.tests
    assert model.tested == {"x", "z"}
    taken = "FALSE"
    for number, condition in model.part_conditions.items():
        text = " AND ".join(map(str, condition)) or "TRUE"
        assert column(db, f"SELECT count(*) FROM t WHERE {text} AND NOT ({taken})") == [model.part_rows[number]]
        taken += "" if model.parts_overlap else f" OR {text}"
    if learner.task == "class":
        assert predictions(db, "t") == column(db, "SELECT c FROM t")


@pytest.mark.parametrize(
    "made",
    [
        "LEARN RULES FROM t USING dq AS m",
        "LEARN RULES FROM t USING hider(variant = published) AS m",
        "CREATE RULES m FOR t AS IF x < 0.1 THEN 'a' ELSE 'b'; REVISE m ON t",
    ],
)
def test_other_thresholds_are_stored_as_they_were_counted(db, made):
    with_tenths(db)
    db.execute(made)
    db.execute(f"CREATE RULES again FOR t AS {db.model('m')}")
    stored, again = (db.model(name)._stored.model for name in ("m", "again"))
    assert stored.tests
    assert (again.tests, again.part_rows) == (stored.tests, stored.part_rows)


def test_patterns_and_intervals_select_their_rows_in_sql(db):
    with_tenths(db)
    patterns = db.execute('SELECT pattern, "rows" FROM (PATTERNS t)').rows
    assert patterns
    for condition, rows in patterns:
        assert "e0" not in condition
        assert column(db, f"SELECT count(*) FROM t WHERE {condition}") == [rows]
    db.execute("DISCRETIZE t ATTRIBUTES (x) USING equal_width(bins = 10) AS d")
    assert column(db, "SELECT x FROM (APPLY d TO (SELECT 0.3::FLOAT AS x))") == ["(0.2, 0.3]"]


@pytest.mark.parametrize("trained_on", ["FLOAT", "DOUBLE"])
def test_a_model_of_an_older_format_goes_on_widening_floats(db, trained_on):
    table(db, "training", "x, c", "0.3e0, 'low' / 0.7, 'high'")
    db.execute("CREATE RULES m FOR training AS IF x <= 0.3 THEN 'low' ELSE 'high'")
    document = json.loads(runners.exported(db, "m", "m.json"))
    del document["rounding"], document["spec"]
    document["attributes"][1]["type"] = trained_on
    sealed = {"format_version": 2, "checksum": checksum({each: document.get(each, []) for each in TABLES})}
    Path("old.json").write_text(json.dumps(document | sealed))
    db.execute(f"IMPORT MODEL 'old.json' AS old; ALTER TABLE training ALTER x TYPE {trained_on}")
    for arriving, expected in ("FLOAT", "high"), ("DOUBLE", "low"):
        table(db, "probes", "n, x", f"1, 0.3::{arriving}")
        for run in (*RUNNERS, *PROGRAMS):
            assert run(db, "old") == [expected]
    if trained_on == "FLOAT":
        table(db, "probes", "n, x", "1, 0.3::FLOAT")
        assert "x <= 0.3e0" in str(db.model("old"))
        assert runners.by_text(db, "old", "") == ["high"]
    db.execute("ALTER MODEL old SET RULE 1 IF x = 0.3 THEN 'low'")
    assert (
        predictions(db, "(SELECT 0.3::FLOAT AS x)", "old") == predictions(db, "(SELECT 0.3e0 AS x)", "old") == ["low"]
    )

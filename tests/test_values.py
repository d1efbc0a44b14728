"""Values mean the same under every setting, collation and type."""

import re
import runpy
import sqlite3
from decimal import Decimal
from functools import cache
from pathlib import Path

import pytest
from contract import decisions, for_each_class_learner, for_each_estimate
from runners import exported
from support import accuracy, column, notices, one, predictions, refusal, table
from transcripts import transcript

import inductdb

STORY = """
    IMPORT 't.csv' INTO t WITH (missing = 'NA');
    SHOW ATTRIBUTES FROM t;
    SPLIT t INTO a, b;
    LEARN TREE FROM a AS "É";
    LEARN RULES FROM a USING aq(sample = 50) AS "é";
    AQDT "é" AS e;
    DISCRETIZE t USING mdl AS d;
    SHOW MODEL "É"; SHOW MODEL "é"; SHOW MODEL e; SHOW MODEL d; SHOW MODELS; DESCRIBE MODEL e;
    TEST e, "É" ON b; TEST e ON b BY RULE; TEST e ON b BY CLASS; TEST e ON b BY CONFUSION;
    PREDICT b USING e; APPLY d TO b;
    COMPARE c45 ON t FOLDS 3 BY FOLD;
    DROP MODEL "é"; SHOW MODEL "É"
"""


@cache
def told_under(setting):
    cities, classes = ["Oslo", "oslo", "Øslo", "na", "NA"], ["é", "e", "E"]
    rows = (f"{cities[i % 5]},{i * 7 % 11 / 2},{classes[(i % 5 + (i * 7 % 11 > 7)) % 3]}\n" for i in range(90))
    Path("t.csv").write_text("City,x,c\n" + "".join(rows), encoding="utf-8")
    with inductdb.connect() as db:
        db.execute(setting)
        return transcript(db, STORY)


@pytest.mark.parametrize(
    "setting",
    [
        "SET default_order = 'DESC'; SET default_null_order = 'NULLS_FIRST'",
        "SET default_collation = 'nocase.noaccent'",
        "SET integer_division = true; SET ieee_floating_point_ops = false; SET preserve_identifier_case = false",
        "SET TimeZone = 'Asia/Tokyo'; SET Calendar = 'japanese'; SET threads = 1; SET errors_as_json = false",
    ],
)
def test_no_setting_changes_what_is_stored_or_read(setting):
    expected = told_under("")
    assert "error:" not in expected
    assert told_under(setting) == expected


@for_each_class_learner
def test_text_is_compared_exactly_under_any_collation(db, learner):
    texts = []
    for rows in ("('Oslo', 'A'), ('oslo', 'a')", "('oslo', 'a'), ('Oslo', 'A')"):
        db.execute("CREATE OR REPLACE TABLE t (city VARCHAR COLLATE NOCASE, c VARCHAR COLLATE NOCASE)")
        db.execute(f"INSERT INTO t SELECT v.* FROM (VALUES {rows}) v, range(20); LEARN {learner.name} FROM t AS m")
        texts.append(str(db.model("m")))
    assert texts[0] == texts[1]
    expected, cities = column(db, "SELECT c FROM t"), column(db, "SELECT city FROM t")
    assert predictions(db, "t") == column(db, "SELECT predict.m(t) FROM t") == expected
    assert column(db, f"SELECT prediction FROM ({exported(db, 'm', 'm.sql')})") == expected
    exported(db, "m", "m.py")
    assert [runpy.run_path("m.py")["predict"]({"city": city}) for city in cities] == expected
    lite = sqlite3.connect(":memory:")
    lite.execute("CREATE TABLE t (city TEXT COLLATE NOCASE)")
    lite.executemany("INSERT INTO t VALUES (?)", zip(cities))
    assert [row[1] for row in lite.execute(exported(db, "m", "m.sql", "WITH (dialect = sqlite)"))] == expected
    lite.close()
    assert one(db, "SELECT count(*) FROM (TEST m ON t BY CLASS) JOIN t ON class = c WHERE recall = 1") == 80


@for_each_estimate
def test_an_estimate_tells_apart_text_that_a_collation_merges_and_long_decimals(db, learner):
    db.execute("CREATE TABLE t (city VARCHAR COLLATE NOCASE, code DECIMAL(20, 0), c INT)")
    rows = f"('Oslo', {10**17 + 1}, 1), ('oslo', {10**17 + 1}, 0), ('Oslo', {10**17 + 2}, 0)"
    db.execute(f"INSERT INTO t SELECT v.* FROM (VALUES {rows}) v, range(40)")
    learner.learn(db, "NOMINAL (code)")
    assert decisions(db, "t") == column(db, "SELECT c FROM t")


def test_exported_sql_compares_text_exactly_under_a_default_collation(db):
    table(db, "t", "city, c", "'Oslo', 'big' / 'oslo', 'small'")
    db.execute(
        "CREATE RULES m FOR t AS IF city = 'Oslo' THEN 'big' ELSE IF city IN ('OSLO', 'x') THEN 'big' ELSE 'small'"
    )
    db.execute("SET default_collation = 'nocase'")
    assert column(db, f"SELECT prediction FROM ({exported(db, 'm', 'm.sql')})") == ["big", "small"]


@pytest.mark.parametrize("column_type", ["TIMESTAMPTZ", "TIMESTAMP"])
@pytest.mark.parametrize(
    "moment",
    [
        "'2024-01-01 12:00:00'",
        "'2024-01-01 12:00:00+01'",
        "TIMESTAMP '2024-01-01 12:00:00'",
        "TIMESTAMP '2024-01-01 12:00:00+01'",
        "TIMESTAMPTZ '2024-01-01 12:00:00'",
        "TIMESTAMPTZ '2024-01-01 12:00:00+01'",
        "DATE '2024-01-01'",
    ],
)
def test_a_written_moment_is_read_in_the_sessions_zone(db, column_type, moment):
    db.execute(f"""
        SET TimeZone = 'America/New_York';
        CREATE TABLE t AS SELECT '2023-12-31'::{column_type} + to_hours(i) AS ts, i % 2 = 0 AS c FROM range(48) t(i);
        CREATE RULES m FOR t AS IF ts >= {moment} THEN TRUE ELSE FALSE""")
    expected = column(db, f"SELECT ts >= {moment} FROM t")
    db.execute(f"SET TimeZone = 'Asia/Tokyo'; CREATE RULES again FOR t AS {db.model('m')}")
    assert predictions(db, "t") == predictions(db, "t", "again") == expected


@for_each_class_learner
def test_long_decimals_stay_apart(db, learner):
    low, high = 10**17 + 1, 10**17 + 2
    table(db, "t", "x, c", f"{low}::DECIMAL(20, 0), {high}::DECIMAL(20, 0) / {high}, {low}", 20)
    db.execute(f"LEARN {learner.name} FROM t NOMINAL (x) AS m")
    assert predictions(db, "t") == column(db, "SELECT c FROM t")
    assert column(db, "SELECT class FROM (TEST m ON t BY CLASS)") == [Decimal(low), Decimal(high)]
    assert accuracy(db, "(SELECT x, x AS c FROM t)") == 0
    assert "2^53" in notices(db, f"LEARN {learner.name} FROM t")


@pytest.mark.parametrize("roles", ["TARGET v", "ATTRIBUTES (v) NOMINAL (v)"])
@pytest.mark.parametrize(
    ("one_value", "other"),
    [
        ("DATE '2024-01-01'", "'infinity'"),
        ("TIMESTAMP '2024-01-01'", "'-infinity'"),
        ("TIMESTAMP_NS '2024-01-01 00:00:00.000000001'", "'2024-01-01 00:00:00.000000002'"),
        ("1.00000000000000000001", "1.00000000000000000002"),
    ],
)
def test_a_value_that_no_rule_could_name_is_refused(db, roles, one_value, other):
    table(db, "t", "v, c", f"{one_value}, 'a' / {other}, 'b'", 20)
    assert "which a rule cannot name exactly" in refusal(db, f"LEARN TREE FROM t {roles}")


def test_a_strange_class_of_any_value_is_tested(db):
    table(db, "t", "x, c", "1, DATE '2024-01-01' / 2, '2024-01-02'", 20)
    db.execute("LEARN TREE FROM t AS m; UPDATE t SET c = 'infinity' WHERE x = 2")
    assert column(db, "SELECT class::VARCHAR FROM (TEST m ON t BY CLASS)") == ["2024-01-01", "2024-01-02", "infinity"]


@pytest.mark.parametrize("source", ["'new.csv'", "imported", "(FROM 'new.csv')", '(SELECT 9 AS "T")'])
@pytest.mark.parametrize("training", ["t,T,c\n0,1,lo\n1,1,lo\n0,9,hi\n1,9,hi", "T,t,c\n1,0,lo\n1,1,lo\n9,0,hi\n9,1,hi"])
def test_columns_that_differ_only_in_case_are_never_swapped(db, source, training):
    header, rows = training.split("\n", 1)
    Path("t.csv").write_text(header + f"\n{rows}" * 20)
    Path("new.csv").write_text("T,t\n9,0\n")
    db.execute("LEARN TREE FROM 't.csv' AS m; IMPORT 'new.csv' INTO imported")
    if header == "T,t,c":
        assert predictions(db, source) == ["hi"]
    else:
        assert re.search("differ only in case|no column", refusal(db, f"PREDICT {source} USING m"))


def test_a_twin_is_not_taken_for_a_column_that_had_none(db):
    table(db, "t", "t, c", "1, 'lo' / 9, 'hi'", 20)
    Path("new.csv").write_text("T,t\n1,9\n")
    assert "differ only in case" in refusal(db, "LEARN TREE FROM t AS m; PREDICT 'new.csv' USING m")
    assert predictions(db, '(SELECT 9 AS "T", 1 AS "T_1")') == ["hi"]


def test_a_value_with_a_nul_survives_export_and_import(db):
    table(db, "t", "x, c", "'a' || chr(0), 'n' || chr(0) / 'a', 'n'", 20)
    db.execute("LEARN TREE FROM t AS old; EXPORT MODEL old TO 'm.json'; IMPORT MODEL 'm.json' AS m")
    assert predictions(db, "t") == column(db, "SELECT c FROM t")


@pytest.mark.parametrize("other", ["income_2023", "income_1"])
def test_a_numbered_column_is_no_twin(db, other):
    table(db, "t", f'"Income", {other}, c', "1, 1, 'lo' / 9, 1, 'lo' / 9, 9, 'hi' / 1, 9, 'lo'", 20)
    db.execute("LEARN TREE FROM t AS m")
    assert predictions(db, f"(SELECT 9 AS income, 9 AS {other})") == ["hi"]


def test_an_infinite_number_can_be_a_class(db):
    table(db, "t", "x, c", "1, 'inf'::DOUBLE / 2, 0 / 3, '-inf'", 20)
    db.execute("LEARN TREE FROM t AS m")
    assert (predictions(db, "t"), accuracy(db, "t")) == (column(db, "SELECT c FROM t"), 1)

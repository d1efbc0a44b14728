"""Exported code on rows as they arrive: it gives PREDICT's answers, or stops with an error."""

import csv
import io
import json
import os
import re
import runpy
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from runners import exported
from support import column, predictions, program, refusal, table

from inductdb import limits
from inductdb.exporters.dialects import first_match, select
from inductdb.exporters.python import Python
from inductdb.models import Attribute, Node, RuleFamily, Term, Test, Tree
from inductdb.sql_text import literal

ERROR = "an error"
NODE = """
    import { predict } from "./m.mjs";
    console.log(JSON.stringify(ROWS.map((row) => { try { return predict(row); } catch { return "an error"; } })));
"""


def in_python(db, rows):
    exported(db, "m", "m.py")
    predict = runpy.run_path("m.py")["predict"]

    def answer(row):
        try:
            return predict(row)
        except ValueError:
            return ERROR

    return list(map(answer, rows))


def in_node(db, rows, **environment):
    """The rows are dictionaries, or JavaScript's own text."""
    exported(db, "m", "m.mjs")
    Path("run.mjs").write_text(NODE.replace("ROWS", rows if isinstance(rows, str) else json.dumps(rows)))
    return json.loads(subprocess.check_output([program("node"), "run.mjs"], env=os.environ | environment))


def in_sqlite(db, rows):
    sql = exported(db, "m", "m.sql", "WITH (dialect = sqlite, table = arrived)")

    def answer(row):
        cells = ", ".join(f":{name} AS {name}" for name in row)
        try:
            return lite.execute(f"WITH arrived AS (SELECT {cells})\n{sql}", row).fetchone()[-1]
        except sqlite3.OperationalError as error:
            assert "the column" in str(error)
            return ERROR

    with closing(sqlite3.connect(":memory:")) as lite:
        return list(map(answer, rows))


for_each_engine = pytest.mark.parametrize("run", [in_python, in_node, in_sqlite])
DAYS = ["2020-01-01", "2020-01-02", "2020-01-03", "2020-01-02 00:00", "2020-01-02T00:00:00.000Z"]
MOMENTS = [*DAYS, "2020-01-02 00:00:00+00", "2020-01-02T00:00:00.0000009", "2020-01-02 00:00:00.000001-00:00"]
OFFSETS = [
    "2020-01-02T00:30:00+01:00",
    "2020-01-02 01:00:00+01",
    "2020-01-01T22:30:00-0130",
    "2020-01-01 23:30:00.5-05",
]
NO_DAYS = [" ", "NA", "01/02/2020", "20200102", "1577923200", "2020-02-30", "2020-01-02 25:00", "2020-01-02+01:00"]
# A value of each type, text that must be read as PREDICT reads it, and text that must be an error.
CELLS = {
    "DOUBLE": (
        "1",
        ["1", " 1 ", "+1", "1.", ".5", "1e0", "1E3", "-0", "nan", "NaN", "inf", "-inf", "Infinity", "1e999"],
        [" ", "NA", "?", "1,5", "1 kg", "$1", "0x10", "1e", "true", "-"],
    ),
    "BOOLEAN": ("true", ["true", "True", "FALSE", "t", "f", "yes", "No", "y", "n", "1", "0"], [" ", "2", "on", "NA"]),
    "DATE": ("2020-01-02", MOMENTS + OFFSETS, NO_DAYS),
    "TIMESTAMP": ("2020-01-02", MOMENTS, NO_DAYS + OFFSETS),
    "TIMESTAMPTZ": ("2020-01-02", MOMENTS + OFFSETS, NO_DAYS),
    "TIME": (
        "09:00:00",
        ["09:00", "09:00:00", "08:59:59.999999", "09:00:00.000001", "09:00:00+01", "09:00:00Z"],
        [" ", "0900", "25:00", "9 am", "09:00:00 PM"],
    ),
}


def with_rules_around(db, kind, value):
    table(db, "t", "x, c", f"'{value}'::{kind}, 'at'")
    below = "" if kind == "BOOLEAN" else f"ELSE IF x < '{value}' THEN 'below'"
    db.execute(f"""
        SET TimeZone = 'UTC';
        CREATE RULES m FOR t AS IF x IS NULL THEN 'missing' ELSE IF x = '{value}' THEN 'at' {below} ELSE 'other'""")


@for_each_engine
@pytest.mark.parametrize("kind", CELLS)
def test_text_is_read_as_predict_reads_it_or_is_an_error(db, run, kind):
    value, readable, unreadable = CELLS[kind]
    with_rules_around(db, kind, value)
    expected = predictions(db, f"(SELECT unnest([{', '.join(map(literal, readable))}]) AS x)")
    cells = [*readable, "", None, *unreadable]
    assert {"at", "other"} <= set(expected)
    expected += ["missing", "missing", *[ERROR] * len(unreadable)]
    assert dict(zip(cells, run(db, [{"x": cell} for cell in cells]), strict=True)) == dict(
        zip(cells, expected, strict=True)
    )


@for_each_engine
def test_long_whole_numbers_keep_their_digits(db, run):
    with_rules_around(db, "BIGINT", 2**53 + 1)
    cells = [str(2**53), str(2**53 + 1), str(2**53 + 2), "7.0", 7, "", " ", "0x10"]
    expected = ["below", "at", "other", "below", "below", "missing", ERROR, ERROR]
    assert run(db, [{"x": cell} for cell in cells]) == expected


@pytest.mark.parametrize("run", [in_python, in_node])
def test_a_value_of_another_type_is_an_error(db, run):
    with_rules_around(db, "BIGINT", 2**53 + 1)
    assert run(db, [{"x": cell} for cell in (float(2**53), True, [], {})]) == [ERROR] * 4


def test_sqlite_refuses_a_number_that_it_cannot_hold(db):
    with_rules_around(db, "HUGEINT", 2**63)
    assert f"x = {2**63}" in refusal(db, "EXPORT MODEL m TO 'm.sql' WITH (dialect = sqlite)")


@for_each_engine
def test_text_that_import_would_clean_is_an_error_where_it_matters(db, run):
    table(db, "t", "x, k, c", "1, 'a', 'p' / 2, ' b', 'q'", limits.SHARED_ROWS)
    rows = [{"x": "1", "k": cell} for cell in ("a", " b", "new", "", "?", " a")]
    db.execute("CREATE RULES m FOR t AS IF x > 0 AND k <> 'a' THEN 'q' ELSE 'p'")
    assert run(db, rows) == ["p", "q", "q", ERROR, ERROR, ERROR]
    assert run(db, [{"x": 1, "k": " a"}]) == predictions(db, "(SELECT 1 AS x, ' a' AS k)") == ["q"]
    db.execute("CREATE RULES m FOR t AS IF k = 'a' THEN 'p' ELSE 'q'")
    assert run(db, rows) == ["p", "q", "q", "q", "q", ERROR]


# The values that a model knows, cells of another type that it reads as they print, and those that stop it.
CODES = [
    (["007", "x"], [8, 7.5, True], [7, 7.0]),
    (["1", "2.5"], [1, 2.5, 3], [True]),
    (["1", "01", "2.50"], [2], [1, 2.5]),
    (["0", "N"], [0, 1], [False]),
    (["yes", "No"], [2], [True, False, 1, 0]),
    ([str(2**53), str(2**53 + 1)], [2**53], []),
]


def with_rules_on(db, known):
    table(db, "t", "x, c", " / ".join(f"'{each}', 'is {each}'" for each in known))
    rules = " ".join(f"IF x = '{each}' THEN 'is {each}' ELSE" for each in known)
    db.execute(f"CREATE RULES m FOR t TARGET c AS {rules} 'other'")


@for_each_engine
@pytest.mark.parametrize(("known", "plain", "doubtful"), CODES)
def test_a_number_or_boolean_that_may_have_been_other_text_is_an_error(db, run, known, plain, doubtful):
    with_rules_on(db, known)
    if run is in_sqlite:  # its booleans are numbers
        doubtful = [each for each in doubtful if str(int(each)) not in known or type(each) is not bool]
    cells = [*known, "7", None, *plain]
    expected = [f"is {each}" if str(each) in known else "other" for each in cells]
    assert run(db, [{"x": cell} for cell in cells + doubtful]) == expected + [ERROR] * len(doubtful)


@pytest.mark.parametrize(("known", "plain", "doubtful"), CODES)
def test_statements_and_macros_stop_at_a_number_that_may_have_been_other_text(db, known, plain, doubtful):
    with_rules_on(db, known)
    forms = [
        "SELECT prediction FROM (PREDICT arrived USING m)",
        "SELECT predict.m(arrived) FROM arrived",
        "SELECT prediction FROM predict.m(arrived)",
    ]
    for cell in [*known, *plain]:
        table(db, "arrived", "x", literal(cell))
        assert [column(db, sql) for sql in forms] == [[f"is {cell}" if str(cell) in known else "other"]] * 3
    others = ["TEST m ON arrived", "DIFF m, m ON arrived", "REVISE m ON arrived", "DRIFT m ON arrived"]
    for cell in doubtful:
        table(db, "arrived", "x, c", f"{literal(cell)}, 'other'", 30)
        for sql in (*forms, *others, "AQDT m ON arrived", "ALTER MODEL m SET ELSE 'other' ON arrived"):
            assert re.search("the column x .*must be text", refusal(db, sql))


def test_a_date_that_may_have_been_other_text_is_an_error(db, psql):
    with_rules_on(db, ["01/02/2020", "2020-03-04"])
    postgres = exported(db, "m", "m.sql", "WITH (dialect = postgres, table = arrived)")
    queries = [
        "PREDICT arrived USING m",
        "FROM predict.m(arrived)",
        exported(db, "m", "m.sql", "WITH (table = arrived)"),
    ]

    def in_postgres(day):
        query = f"WITH arrived AS (SELECT DATE '{day}' AS x)\n{postgres}"
        return subprocess.run([*psql, "-c", query], capture_output=True, text=True, check=False)

    table(db, "arrived", "x", "DATE '2020-03-04'")
    assert [db.execute(sql).rows[0][1] for sql in queries] == ["is 2020-03-04"] * 3
    assert "is 2020-03-04" in in_postgres("2020-03-04").stdout
    table(db, "arrived", "x", "DATE '2020-01-02'")
    assert all("must be text" in refusal(db, sql) for sql in queries)
    assert "must be text" in in_postgres("2020-01-02").stderr
    assert in_python(db, [{"x": date(2020, 3, 4)}, {"x": date(2020, 1, 2)}]) == ["is 2020-03-04", ERROR]
    assert in_node(db, '[{x: "01/02/2020"}, {x: new Date("2020-01-02")}]') == ["is 01/02/2020", ERROR]


@for_each_engine
def test_a_common_code_is_guarded_though_rare_ones_are_not_exported(db, run):
    db.execute(
        "CREATE TABLE t AS SELECT if(i = 0, 'rare', if(i % 2 = 0, '1', '01')) AS x, 'a' AS c FROM range(60) r(i)"
    )
    db.execute("CREATE RULES m FOR t AS IF x = '1' THEN 'a' ELSE 'b'")
    assert run(db, [{"x": "1"}, {"x": "01"}, {"x": 1}]) == ["a", "b", ERROR]


def test_a_class_that_may_have_been_other_text_stops_a_test(db):
    table(db, "t", "x, c", "1, 'yes' / 2, 'no'")
    db.execute("CREATE RULES m FOR t AS IF x = 1 THEN 'yes' ELSE 'no'")
    assert "the column c in the query must be text" in refusal(db, "TEST m ON (SELECT 1 AS x, TRUE AS c)")


def test_ordered_codes_stop_at_a_number_that_no_test_names(db):
    table(db, "t", "x, c", "'007', 'low' / '050', 'low' / '100', 'high'")
    db.execute("CREATE RULES m FOR t ORDERED (x) AS IF x <= '050' THEN 'low' ELSE 'high'")
    for sql in ("PREDICT (SELECT 7 AS x) USING m", "SELECT predict.m({x: 7})"):
        assert "must be text" in refusal(db, sql)


def test_a_view_stops_at_a_doubtful_number_that_comes_later(db):
    with_rules_on(db, ["007"])
    db.execute("CREATE TABLE arrived AS SELECT 8 AS x; CREATE VIEW scored AS FROM (PREDICT arrived USING m)")
    assert column(db, "SELECT prediction FROM scored") == ["other"]
    assert "must be text" in refusal(db, "INSERT INTO arrived VALUES (7); SELECT prediction FROM scored")


@pytest.mark.parametrize("call", ["SELECT predict.m(t) FROM t", "FROM predict.m(t)"])
def test_a_macro_plans_no_check_for_a_column_of_text(db, call):
    with_rules_on(db, ["007", "x"])
    [(_, plan)] = db.execute(f"EXPLAIN (FORMAT json) {call}").rows
    assert "SEQ_SCAN" in plan
    assert not re.search("must be text|filter", plan, re.IGNORECASE)


def test_pandas_may_make_a_fraction_of_a_code(db):
    with_rules_on(db, ["1", "2"])
    frame = pd.DataFrame({"x": [1, 2], "y": [0.5, 1.5]})
    assert in_python(db, frame.to_dict("records")) == ["is 1", "is 2"]
    assert in_python(db, [row for _, row in frame.iterrows()]) == [ERROR, ERROR]


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_sql_stops_at_a_column_that_may_have_been_other_text(db, dialect, request):
    def answer(sql, cell):
        query = f"SELECT prediction FROM (WITH arrived AS (SELECT {literal(cell)} AS x)\n{sql}) AS scored"
        if dialect == "postgres":
            done = subprocess.run(
                [*request.getfixturevalue("psql"), "-c", query], capture_output=True, text=True, check=False
            )
            return done.stdout.strip() or done.stderr
        try:
            return other.execute(query).fetchone()[0]
        except duckdb.InvalidInputException as error:
            return str(error)

    with duckdb.connect() as other:
        for known, plain, doubtful in CODES:
            with_rules_on(db, known)
            sql = exported(db, "m", "m.sql", f"WITH (dialect = {dialect}, table = arrived)")
            for cell in [*known, "7", *plain]:
                assert answer(sql, cell) == (f"is {cell}" if str(cell) in known else "other")
            assert all("the column x must be text" in answer(sql, cell) for cell in doubtful)
            db.execute("DROP TABLE t")


LINES = """x,k,b,d,moment,c
1.5,a,true,2020-01-02,2020-01-02 03:00:00+00,p
,b,false,2020-01-01,2020-01-02 03:00:00+01,q
2,,true,,2020-01-02 02:59:59.5+00,p
-3,a,,2020-01-03,,q
1e3,b,TRUE,2020-01-02,2020-01-01 22:00:00-05,p
"""
CARD = """START 0
    IF x IS NULL THEN ADD 1  IF x < 1.6 THEN ADD 2  IF k = 'a' THEN ADD 4  IF b = TRUE THEN ADD 8
    IF b <> TRUE THEN ADD 16  IF d >= '2020-01-02' THEN ADD 32  IF d IS NULL THEN ADD 64
    IF moment >= '2020-01-02 03:00:00+00' THEN ADD 128  IF moment IS NULL THEN ADD 256"""


@pytest.fixture
def expected(db):
    """What a card, whose sum shows each line that applies, makes of a file."""
    Path("rows.csv").write_text(LINES)
    db.execute(f"CREATE SCORECARD m FOR (SELECT *, length(c) + b::INT AS y FROM 'rows.csv') QUANTITY y AS {CARD}")
    return predictions(db, "'rows.csv'")


def test_a_csv_that_sqlite3_imported(db, expected):
    exported(db, "m", "m.sql", "WITH (dialect = sqlite, table = arrived)")
    typed = "CREATE TABLE arrived (x REAL, k TEXT, b BOOLEAN, d DATE, moment DATETIME, c TEXT)"
    for loading in ([".import --csv rows.csv arrived"], [typed, ".import --csv --skip 1 rows.csv arrived"]):
        printed = subprocess.check_output([program("sqlite3"), "-json", ":memory:", *loading, ".read m.sql"])
        assert [row["prediction"] for row in json.loads(printed)] == expected


@for_each_engine
def test_rows_of_a_csv_reader_and_of_json(db, expected, run):
    assert run(db, list(csv.DictReader(io.StringIO(LINES)))) == expected
    assert run(db, list(map(json.loads, column(db, "SELECT to_json(r) FROM 'rows.csv' r")))) == expected


def test_rows_of_pandas(db, expected):
    plain = pd.read_csv("rows.csv")
    moments = pd.to_datetime(plain.moment, format="ISO8601", utc=True).dt.tz_convert("Asia/Tokyo")
    parsed = plain.assign(d=pd.to_datetime(plain.d), moment=moments).rename(columns=str.upper)
    for frame in (plain, parsed, parsed.convert_dtypes(), parsed.convert_dtypes(dtype_backend="pyarrow")):
        assert in_python(db, frame.to_dict("records")) == expected
        assert in_python(db, [row for _, row in frame.iterrows()]) == expected


def test_scalars_of_numpy_and_decimals(db):
    table(db, "t", "x, k, d, c", "1, 'true', DATE '2020-01-02', 'p'")
    db.execute("CREATE RULES m FOR t AS IF x = 1 AND k = 'true' AND d = '2020-01-02' THEN 'p' ELSE 'q'")
    row = {"x": np.float32(1), "k": np.True_, "d": np.datetime64("2020-01-02T10:00", "ns")}
    others = [row | {"x": Decimal(1)}, row | {"x": Decimal("NaN")}, row | {"d": np.datetime64("NaT")}]
    assert in_python(db, [row, *others]) == ["p", "p", "q", "q"]


def test_a_javascript_date_whose_day_is_in_doubt_is_an_error(db):
    with_rules_around(db, "DATE", "2020-01-02")
    rows = '[new Date("2020-01-02"), new Date(2020, 0, 2, 12), new Date(2020, 0, 2)].map((x) => ({x}))'
    assert in_node(db, rows, TZ="Europe/Paris") == ["at", "at", ERROR]
    assert in_node(db, rows, TZ="America/New_York") == ["at", "at", "at"]


def test_a_rule_of_the_most_tests_runs(db):
    table(db, "t", "x, c", "1, 'p'")
    db.execute(f"CREATE RULES m FOR t AS IF {' AND '.join(f'x <> {each}' for each in range(1000))} THEN 'p' ELSE 'q'")
    for run in (in_python, in_node, in_sqlite):
        assert run(db, [{"x": each} for each in (-1, 0, 50, 999, 1000)]) == ["p", "q", "q", "q", "p"]


def assert_runs(db, rows, expected, kind, root):
    """In the engines that limit nesting. The model is built, since a statement would profile each of its columns."""
    db.execute("CREATE RULES m FOR (SELECT 1 AS x, 'p' AS c UNION SELECT 2, 'q') AS IF TRUE THEN 'p'")
    stored = db.model("m")._stored
    model = kind.of(tuple(Attribute(name, "DOUBLE") for name in rows[0]), stored.model.target, root)
    stored = replace(stored, model=model)
    Path("m.py").write_text(Python(stored).first_match_source(model))
    assert list(map(runpy.run_path("m.py")["predict"], rows)) == expected
    sql = select(stored, "sqlite", "arrived", first_match(model, "sqlite"))
    with closing(sqlite3.connect(":memory:")) as lite:
        pd.DataFrame(rows).to_sql("arrived", lite, index=False)
        assert [row[len(rows[0])] for row in lite.execute(sql)] == expected


def test_the_deepest_tree_runs(db):
    names, below = [f"x{depth}" for depth in range(limits.TREE_DEPTH)], Node((), "q")
    for term in map(Term.of, names):
        branches = Node((Test(term, ">", (0.0,)),), "p"), replace(below, condition=(Test(term, "<=", (0.0,)),))
        below = Node((), None, branches)
    zeros = dict.fromkeys(names, 0)
    assert_runs(db, [zeros, zeros | {"x0": 1}], ["q", "p"], Tree, below)


def test_a_long_sum_runs(db):
    names = tuple(f"x{place}" for place in range(900))
    rules = [Node((Test(Term(names, (2.0,) * len(names)), ">", (1799.0,)),), "p"), Node((), "q")]
    ones = dict.fromkeys(names, 1)
    assert_runs(db, [ones, ones | {"x899": 0}], ["p", "q"], RuleFamily, rules)

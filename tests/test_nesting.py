"""Our statements inside SQL mean what a subquery would mean there."""

import duckdb
import pytest
from support import column, one, refusal, table

import inductdb


def add_table_and_rules(db):
    table(db, "t", "x, c", "1, 'a' / 2, 'a' / 3, 'b' / 4, 'b'")
    db.execute("CREATE RULES m FOR t AS IF x <= 2 THEN 'a' ELSE 'b'")
    return db


@pytest.fixture
def judged(db):
    return add_table_and_rules(db)


@pytest.fixture(scope="module")
def shared():
    """The same database as `judged`, made once for the tests that only read it."""
    with inductdb.connect() as db:
        yield add_table_and_rules(db)


@pytest.mark.parametrize("source", ["t", "every_row", "(FROM t WHERE x > 0)", "(PREDICT t USING m)"])
@pytest.mark.parametrize(
    ("keeping", "reading"),
    [
        ("CREATE VIEW watch AS", "FROM watch"),
        ("CREATE OR REPLACE TEMP MACRO watch() AS TABLE", "FROM watch()"),
        ("EXPLAIN ANALYZE CREATE VIEW watch AS", "FROM watch"),
        ("PREPARE watch AS", "EXECUTE watch"),
    ],
)
def test_a_kept_test_is_live(judged, source, keeping, reading):
    judged.execute(f"CREATE VIEW every_row AS FROM t; {keeping} SELECT accuracy FROM (TEST m ON {source})")
    assert one(judged, reading) == 1
    assert one(judged, f"UPDATE t SET c = 'new' WHERE x = 4; {reading}") == 0.75


def test_a_view_may_wait_for_its_rows_and_any_client_reads_it():
    with inductdb.connect("k.duckdb") as db:
        table(db, "t", "x, c", "1, 'a' / 2, 'b'")
        db.execute("CREATE RULES m FOR t AS IF TRUE THEN 'a'; CREATE TABLE later AS FROM t LIMIT 0")
        assert db.execute("CREATE VIEW watch AS FROM (TEST m ON later); FROM watch").rows[0][2:7] == (0, 0, 0, 0, None)
    with duckdb.connect("k.duckdb") as plain:
        assert plain.execute("INSERT INTO later FROM t; SELECT accuracy FROM watch").fetchall() == [(0.5,)]


@pytest.mark.parametrize("query", ["COMPARE c45 ON t FOLDS 2", "TEST m ON 't.csv'", "PREDICT 't.csv' USING m"])
def test_what_cannot_be_live_is_refused_in_a_view_and_taken_in_a_table(judged, query):
    judged.execute("COPY t TO 't.csv'; CREATE VIEW watch AS SELECT 'mine'")
    assert "INTO a table first" in refusal(judged, f"CREATE OR REPLACE VIEW watch AS FROM ({query})")
    assert one(judged, "FROM watch") == "mine"
    assert one(judged, f"CREATE TABLE kept AS FROM ({query}); SELECT count(*) > 0 FROM kept")


COUNTING = ['SELECT "rows" FROM (TEST m ON {})', "SELECT count(*) FROM (PREDICT {} USING m)"]


@pytest.mark.parametrize("counting", COUNTING)
@pytest.mark.parametrize(
    ("around", "source", "rows"),
    [
        ("WITH t AS (FROM main.t LIMIT 3) {}", "t", 3),
        ("WITH t AS (FROM main.t LIMIT 3) {}", "main.t", 4),
        ("WITH t AS (FROM t LIMIT 3) {}", "(FROM T WHERE x > 1)", 2),
        ('WITH "a b"(x, c) AS NOT MATERIALIZED (SELECT 1, \'a\'), u AS (FROM "a b") {}', "u", 1),
        ("WITH t AS (FROM t LIMIT 3) FROM (WITH t AS (FROM t LIMIT 2) {})", "t", 2),
        ("WITH u AS (WITH t AS (FROM t LIMIT 1) FROM t) {}", "t", 4),
        ("WITH t AS ({}) FROM t", "t", 4),
        ("WITH RECURSIVE t AS ({}) FROM t", "main.t", 4),
        ("WITH u AS (PREDICT (FROM t LIMIT 2) USING m) {}", "(SELECT x, prediction AS c FROM u)", 2),
        ("WITH u AS (FROM t LIMIT 2) {}", "(SELECT x, c FROM (PREDICT u USING m))", 2),
        ("WITH RECURSIVE r(x, c) AS (SELECT 1, 'a' UNION SELECT x + 1, c FROM r WHERE x < 7) {}", "r", 7),
    ],
)
def test_a_source_is_scoped_as_in_sql(shared, counting, around, source, rows):
    assert one(shared, around.format(counting.format(source))) == rows


def test_a_common_table_is_checked_and_compared_on_too(judged):
    assert 'no column "x" in t' in refusal(judged, "WITH t AS (SELECT 1 AS y) FROM (PREDICT t USING m)")
    assert len(column(judged, "WITH t AS (FROM t LIMIT 3) FROM (COMPARE c45 ON t BY FOLD)")) == 3
    assert "still being defined" in refusal(judged, "WITH RECURSIVE t AS (FROM (PREDICT t USING m)) FROM t")


@pytest.mark.parametrize("counting", COUNTING)
def test_a_parameter_is_refused_in_a_source_and_taken_beside_it(judged, counting):
    with pytest.raises(inductdb.Error, match="a parameter cannot stand in a source"):
        judged.execute(counting.format("(FROM t WHERE x > ?)"), [1])
    with pytest.raises(inductdb.Error, match="a parameter cannot stand in a source"):
        judged.execute(f"WITH u AS (FROM t WHERE x > ?) {counting.format('u')}", [1])
    beside = f"WITH c AS (SELECT ?) FROM c, ({counting.format('(SELECT x, c FROM t)')})"
    assert judged.execute(beside, [9]).rows == [(9, 4)]
    assert one(judged, "SET VARIABLE least = 1; " + counting.format("(FROM t WHERE x > getvariable('least'))")) == 3


@pytest.mark.parametrize("statement", ["TEST m ON t", "PREDICT t USING m"])
def test_a_macros_parameter_never_stands_in_for_a_column(judged, statement):
    assert "parameter x would hide" in refusal(judged, f"CREATE MACRO f(a, X := 1) AS TABLE FROM ({statement})")
    assert one(judged, f"CREATE MACRO f(a) AS TABLE SELECT a FROM ({statement}) LIMIT 1; FROM f(7)") == 7

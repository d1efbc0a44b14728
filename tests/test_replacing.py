"""INTO ... REPLACE never loses the rows of a table that the same statement reads."""

import pytest
from support import one, refusal

import inductdb


def add_tables_and_rules(db):
    db.execute("""
        CREATE TABLE t AS SELECT i AS x, if(i < 50, 'a', 'b') AS y FROM range(100) r(i);
        CREATE TABLE other AS FROM t;
        CREATE RULES m FOR t AS IF x < 50 THEN 'a' ELSE 'b';
        CREATE VIEW half AS FROM t WHERE x % 2 = 0;
        CREATE MACRO rows_of(name) AS TABLE FROM query_table(name)
    """)
    return db


@pytest.fixture
def hundred(db):
    add_tables_and_rules(db).execute("COPY t TO 't.csv'")
    return db


@pytest.fixture(scope="module")
def shared():
    """The same database as `hundred`, made once for the statements that are refused."""
    with inductdb.connect() as db:
        yield add_tables_and_rules(db)


@pytest.mark.parametrize(
    "statement",
    [
        "SPLIT t INTO t, h",
        "SPLIT main.T INTO h, inductdb.t BY x",
        "SPLIT half INTO t, h",
        "SPLIT (FROM rows_of('half')) INTO t, h",
        "SPLIT (FROM t UNION ALL FROM 't.csv') INTO t, h",
        "SPLIT (PREDICT t USING m) INTO t, h",
        "TEST m ON t INTO t",
        "DIFF m, m ON half INTO t",
        "DRIFT m ON other SINCE t INTO t",
        "SHOW ATTRIBUTES FROM t INTO t",
        "RANK ATTRIBUTES FROM (WITH w AS (FROM t) FROM w) INTO t",
        "PATTERNS t INTO t",
        "COMPARE c45 ON other, t INTO t",
        "PREDICT half USING m INTO t",
        "PREDICT (FROM t WHERE false) USING m INTO t",
        "PREDICT (SELECT count(*) AS x FROM t) USING m INTO t",
        "PREDICT (SELECT rows AS x FROM (TEST m ON t)) USING m INTO t",
    ],
)
def test_a_statement_that_would_lose_rows_of_its_source_is_refused(shared, statement):
    message = refusal(shared, f"COPY t TO 't.csv'; BEGIN; {statement} REPLACE")
    assert shared.execute("COMMIT; FROM t").rows == shared.execute("FROM other").rows
    assert "would lose its rows" in message


@pytest.mark.parametrize("source", ["t", "(FROM t ORDER BY x DESC)", "(PREDICT t USING m)", "(SELECT x, y FROM t)"])
def test_a_table_can_be_given_its_predictions_in_place(hundred, source):
    hundred.execute(f"PREDICT {source} USING m INTO t REPLACE; PREDICT {source} USING m INTO t REPLACE")
    assert one(hundred, "SELECT count(*) FROM t WHERE prediction = y") == 100


def test_a_table_can_be_discretized_in_place(hundred):
    hundred.execute("DISCRETIZE t AS d; APPLY d TO t INTO t REPLACE")
    assert hundred.execute("SELECT count(*), count(DISTINCT x) FROM t").rows == [(100, 2)]


@pytest.mark.parametrize("source", ["other", "s.t", "'t.csv'", "(WITH t AS (FROM other) FROM t)"])
def test_a_table_that_is_not_read_is_replaced_whatever_the_settings(hundred, source):
    hundred.execute("CREATE SCHEMA s; CREATE TABLE s.t AS FROM t; SET lock_configuration = true")
    plan = hundred.execute("EXPLAIN SELECT 1").rows
    assert hundred.execute(f"SPLIT {source} INTO t, h REPLACE").rows == [("t", 70), ("h", 30)]
    assert hundred.execute("EXPLAIN SELECT 1").rows == plan

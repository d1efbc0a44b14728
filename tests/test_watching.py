"""DRIFT, DIFF and approvals."""

import math
import shutil

import pytest
from support import ROOT, column, generated, notices, one, refusal, table

import inductdb

COLUMNS = """
    u(i, 0) x, exp(4 * u(i, 1)) skewed, (u(i, 2) < 0.1)::INT flag, 'k' || floor(50 * u(i, 3) ** 2) AS k,
    DATE '2024-01-01' + (365 * u(i, 4))::INT AS day, if(u(i, 5) < 0.1, NULL, u(i, 6) < 0.5) truth, i
"""
RULES = """CREATE RULES m FOR past TARGET c AS
    IF x > 0.9 AND flag = 0 THEN 1 ELSE IF skewed > 30 AND day > DATE '2024-06-01' THEN 1
    ELSE IF k = 'k0.0' AND truth = TRUE THEN 1 ELSE 0"""


@pytest.fixture
def months(db):
    generated(db, "t", 6000, COLUMNS, "(x > 0.8)::INT")
    db.execute(f"CREATE TABLE past AS FROM t WHERE i < 3000; CREATE TABLE later AS FROM t WHERE i >= 3000; {RULES}")


def drifted(db, source, model="m"):
    findings = f"SELECT name, note FROM (DRIFT {model} ON {source}) WHERE drifted AND kind <> 'prediction'"
    return dict(db.execute(findings).rows)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("x", "x + 0.29", "the greatest before"),
        ("x", "x / 2", "above 0."),
        ("skewed", "skewed * 3", "against"),
        ("flag", "flag * 100", "unseen values, such as 100"),
        ("day", "day + 100", "DATE '2024-12-31'"),
        ("k", "if(i % 5 = 0, 'new', k)", "such as 'new', in 20% of the rows"),
        ("k", "if(i % 3 = 0, 'k1.0', k)", "'k1.0' in 3"),
        ("truth", "if(i % 2 = 0, NULL, truth)", "missing in 5"),
        ("x", "if(i % 2 = 0, 'nan', x)", "missing in 50% of the rows, against 0%"),
    ],
)
def test_a_change_is_found_in_its_column_alone_also_once_the_source_is_gone(db, months, name, value, words):
    changed = f"(SELECT * EXCLUDE (c) REPLACE ({value} AS {name}) FROM later)"
    since = drifted(db, f"{changed} SINCE past")
    db.execute("DROP TABLE past; EXPORT MODEL m TO 'm.json'; IMPORT MODEL 'm.json' AS copy")
    assert drifted(db, changed) == since
    assert set(drifted(db, changed, "copy")) - {"copy"} == {name}
    assert set(since) - {"m"} == {name}
    assert words in since[name]


def test_samples_of_the_same_rows_raise_no_alarm_however_small(db, months):
    sizes = [3, 10, 30, 100, 300] * 4 + [3000]
    alarms = [drifted(db, f"(FROM later ORDER BY hash(i, {at}) LIMIT {size})") for at, size in enumerate(sizes)]
    assert sum(map(len, alarms)) <= 1


def test_the_index_is_the_usual_one(db):
    table(db, "a", "k, c", "'x', 1 / 'y', 0", 5000)
    table(db, "b", "k", "'x' / 'x' / 'x' / 'y'", 2500)
    db.execute("CREATE RULES m FOR a AS IF k = 'x' THEN 1 ELSE 0")
    psi = 0.25 * math.log(1.5) + 0.25 * math.log(2)
    assert column(db, "SELECT psi FROM (DRIFT m ON b)") == pytest.approx([psi] * 3, rel=1e-3)


def test_a_rule_or_a_line_that_no_longer_fires_is_named(db, months):
    db.execute("CREATE SCORECARD card FOR past RISK 1 AS START 0 IF x > 0.5 THEN ADD 1 IF x > 0.99 THEN ADD 9")
    assert drifted(db, "(FROM later WHERE k <> 'k0.0' OR truth IS NOT TRUE)")["m"].startswith("rule 3 no longer fires")
    assert drifted(db, "(FROM later WHERE x <= 0.99)", "card") == {"card": "line 2 no longer fires"}
    assert drifted(db, "later", "card") == {}


def test_a_model_without_a_profile_is_compared_with_its_source():
    shutil.copy(ROOT / "tests/frozen/format1.duckdb", "old.duckdb")
    with inductdb.connect("old.duckdb", read_only=True) as db:
        assert set(column(db, "SELECT psi FROM (DRIFT learned ON t)")) == {0}
        assert db.execute("SHOW SCOUTS").rows == []
    with inductdb.connect("old.duckdb") as db:
        assert "SINCE" in refusal(db, "ALTER TABLE t RENAME TO u; DRIFT learned ON u")
        assert one(db, "APPROVE MODEL learned; FROM induct.format") == 3


def test_diff_counts_what_predict_gives(db, months):
    db.execute("CREATE RULES n FOR past TARGET c AS IF x > 0.8 THEN 1 ELSE IF skewed < 40 THEN 0")
    joined = """
        SELECT a.rule, b.rule, a.prediction, b.prediction, count(*)
        FROM (PREDICT later USING m) a JOIN (PREDICT later USING n) b USING (i)
        WHERE a.prediction IS DISTINCT FROM b.prediction GROUP BY ALL"""
    found = db.execute("DIFF m, n ON (SELECT * EXCLUDE (c) FROM later)").rows
    assert set(found) == set(db.execute(joined).rows)
    assert None in {row[3] for row in found}
    assert db.execute("DIFF m, m ON later").rows == []


def test_the_macros_run_the_version_last_approved(db):
    table(db, "t", "x, c", "1, 1 / 2, 2")

    def running():
        return one(db, "SELECT DISTINCT predict.m(t) FROM t"), one(db, "SELECT DISTINCT prediction FROM predict.m(t)")

    for version in (1, 2):
        db.execute(f"CREATE RULES m FOR t AS IF TRUE THEN {version}")
    assert "no version" in refusal(db, "SHOW MODEL m@approved")
    db.execute("APPROVE MODEL m; APPROVE MODEL m@1")
    assert "go on running m@1" in notices(db, "CREATE RULES m FOR t AS IF TRUE THEN 3")
    assert (running(), db.model("m@approved").version, db.model("m").version) == ((1, 1), 1, 3)
    assert (one(db, "BEGIN; APPROVE MODEL m; ROLLBACK; SELECT count(*) FROM induct.approvals"), running()) == (
        2,
        (1, 1),
    )
    assert "the macros run m@2" in notices(db, "DROP MODEL m@approved FORCE")
    assert running() == (2, 2)
    db.execute("DROP MODEL m FORCE; CREATE RULES m FOR t AS IF TRUE THEN 4")
    assert running() == (4, 4)


def test_a_large_table_of_few_values_is_profiled_whole(db):
    db.execute("""CREATE TABLE g AS SELECT i % 20 AS x, i % 5 AS k, (x > 2)::VARCHAR AS y FROM range(100000) r(i);
        CREATE RULES m FOR g TARGET y AS IF x > 0 AND k < 9 THEN 'true' ELSE 'false'""")
    assert drifted(db, "g") == {}
    assert set(drifted(db, "(SELECT if(x > 0, 1, 0) AS x, k FROM g)")) == {"x"}


def test_show_models_tells_of_an_older_approved_version(db, months):
    db.execute("APPROVE MODEL m")
    assert not notices(db, "SHOW MODELS")
    db.execute("ALTER MODEL m DROP RULE 1")
    assert "m@1 is the approved version" in notices(db, "SHOW MODELS")

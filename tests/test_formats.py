"""What earlier formats stored opens whole, and is migrated whole or not at all."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from support import ROOT, STEP_TABLE, column, one, predictions, refusal

import inductdb
from inductdb.storage.formats import FORMAT_VERSION, tables_in

FROZEN = ROOT / "tests" / "frozen"
RISK = "CREATE RULES chance FOR few RISK 'b' AS IF x > 1 THEN 0.9 ELSE 0.1"
CARD = "CREATE SCORECARD chance FOR few RISK 'b' AS START -40 IF x > 1 THEN ADD 80"


def assert_model_is(db, name, text, answers):
    model = db.model(name)
    assert str(model) == text
    if model.kind == "scorecard":  # a card's risk passes through the machine's own power function
        assert predictions(db, "t", name) == pytest.approx(answers, rel=1e-14)
    elif model.kind != "discretization":
        assert predictions(db, "t", name) == answers


def assert_as_frozen(db):
    expected = db.execute("SELECT name, text, answers FROM expected").rows
    assert expected
    for name, text, answers in expected:
        assert_model_is(db, name, text, answers)
    return expected


@pytest.mark.parametrize(
    ("folder", "file"), [(FROZEN, "format1.duckdb"), *((FROZEN / f"format{n}", f"format{n}.duckdb") for n in (2, 3))]
)
def test_what_a_format_stored_still_opens_whole(folder, file):
    shutil.copy(folder / file, "old.duckdb")
    with inductdb.connect("old.duckdb") as db:
        expected = assert_as_frozen(db)
        assert {db.model(name).kind for name, *_ in expected} >= {"rules", "tree", "discretization"}
        for name, text, answers in expected:
            db.execute(f"IMPORT MODEL '{folder / name}.json' AS copy")
            assert_model_is(db, "copy", text, answers)
            assert dict(db.execute(f"DESCRIBE MODEL {name}").rows)["source_rows"] == "unchanged"


def test_format_2_keeps_its_approvals_scouts_runs_and_profiles():
    shutil.copy(FROZEN / "format2" / "format2.duckdb", "old.duckdb")
    with inductdb.connect("old.duckdb") as db:
        assert one(db, "RUN SCOUT rows_of('risk@approved')") == one(db, "SELECT count(c) FROM t")
        assert column(db, "SELECT succeeded FROM induct.runs") == [True, True]
        findings = db.execute("ALTER TABLE t RENAME TO u; SELECT kind, psi FROM (DRIFT card ON u)")
        assert set(findings.rows) == {("attribute", 0), ("rules", 0), ("prediction", None)}


def test_format_3_keeps_its_constraints_links_approvals_scouts_and_profiles():
    shutil.copy(FROZEN / "format3" / "format3.duckdb", "old.duckdb")
    with inductdb.connect("old.duckdb") as db:
        assert one(db, "RUN SCOUT rows_of('scaled@approved')") == 600
        assert "MONOTONE" in refusal(db, "ALTER MODEL scaled ADD RULE IF x > 9 THEN ADD 500")
        assert "no target" in refusal(db, "TEST groups ON t")
        assert column(db, "SELECT predict.related(t) FROM t") == predictions(db, "t", "related")
        findings = db.execute("ALTER TABLE t RENAME TO u; SELECT psi FROM (DRIFT rate ON u)")
        assert set(findings.rows) == {(0,)}


@pytest.fixture(params=["format1.duckdb", "format2/format2.duckdb"])
def old(request):
    shutil.copy(FROZEN / request.param, "old.duckdb")
    with duckdb.connect("old.duckdb") as plain:
        plain.execute("CREATE TABLE few AS FROM (VALUES (1, 'a'), (2, 'b')) v(x, c)")
    return "old.duckdb"


def format_of(path):
    with duckdb.connect(path, read_only=True) as plain:
        return plain.execute("FROM induct.format").fetchone()[0]


def test_an_old_file_is_read_as_it_is_when_read_only(old):
    before = Path(old).read_bytes()
    with inductdb.connect(old, read_only=True) as db:
        name = assert_as_frozen(db)[0][0]
        db.execute(f"SHOW MODELS; SHOW SCOUTS; DESCRIBE MODEL {name}; EXPORT MODEL {name} TO 'm.json'")
        assert one(db, "FROM induct.format") < FORMAT_VERSION
    assert Path(old).read_bytes() == before
    assert json.loads(Path("m.json").read_text())["format_version"] == FORMAT_VERSION


def test_opening_for_writing_gives_an_old_file_the_tables_of_a_new_one(old, db):
    tables = """
        SELECT table_name, column_name, data_type, is_nullable FROM duckdb_columns()
        WHERE schema_name = 'induct' ORDER BY table_name, column_index
    """
    with inductdb.connect(old) as migrated:
        assert migrated.execute(tables).rows == db.execute(tables).rows
    assert format_of(old) == FORMAT_VERSION
    with inductdb.connect(old, read_only=True) as migrated:
        assert_as_frozen(migrated)


def test_a_model_made_in_an_old_file_has_a_profile(old):
    with inductdb.connect(old) as db:
        db.execute(f"{STEP_TABLE.replace(' t ', ' steps ')}; CREATE RULES m FOR steps AS IF x < 50 THEN 'a' ELSE 'b'")
        db.execute("UPDATE steps SET x = x * 10")
        assert one(db, "SELECT drifted FROM (DRIFT m ON steps) WHERE name = 'x'")


def test_migration_keeps_what_a_user_put_on_the_models_table(old):
    with duckdb.connect(old) as plain:
        plain.execute("CREATE INDEX by_target ON induct.models (target); COMMENT ON TABLE induct.models IS 'ours'")
        before = plain.execute("CREATE VIEW mine AS FROM induct.models; FROM mine ORDER BY ALL").fetchall()
    with inductdb.connect(old) as db:
        assert db.execute("FROM mine ORDER BY ALL").rows == before
        assert one(db, "SELECT comment FROM duckdb_tables() WHERE table_name = 'models'") == "ours"
        assert one(db, "SELECT index_name FROM duckdb_indexes()") == "by_target"
        db.execute(CARD)
        assert predictions(db, "few", "chance") == [0.2, 0.8]


def test_a_foreign_key_to_the_models_table_does_not_stop_the_migration(old):
    with duckdb.connect(old) as plain:
        plain.execute("CREATE TABLE induct.mine (n VARCHAR, v INT, FOREIGN KEY (n, v) REFERENCES induct.models)")
    with inductdb.connect(old) as db:
        assert_as_frozen(db)
        db.execute(RISK)
        assert predictions(db, "few", "chance") == [0.1, 0.9]


def test_a_users_table_in_the_way_of_the_migration_is_named_and_kept(old):
    with duckdb.connect(old) as plain:
        plain.execute("CREATE TABLE induct.specs AS SELECT 1 AS mine")
    with pytest.raises(inductdb.Error, match=r"needs the name induct\.specs"):
        inductdb.connect(old)
    with inductdb.connect(old, read_only=True) as db:
        assert_as_frozen(db)
        assert one(db, "FROM induct.specs") == 1


# The writer kills itself as soon as it has sent DuckDB a given part of the migration.
DYING = """
import os, signal, sys, inductdb
from inductdb.storage.engine import Engine

run = Engine.run

def dying(self, sql, parameters=None):
    rows = run(self, sql, parameters)
    if sys.argv[1] in sql:
        os.kill(os.getpid(), signal.SIGKILL)
    return rows

Engine.run = dying
inductdb.connect("old.duckdb")
"""


@pytest.mark.parametrize("after", ["induct.required", "INSERT INTO inductdb.induct.specs", "SET version", "COMMIT"])
def test_a_kill_during_the_migration_leaves_one_format_or_the_other(old, after):
    version = format_of(old)
    assert subprocess.run([sys.executable, "-c", DYING, after]).returncode == -signal.SIGKILL
    assert format_of(old) == (FORMAT_VERSION if after == "COMMIT" else version)
    for read_only in True, False:
        with inductdb.connect(old, read_only=read_only) as db:
            assert_as_frozen(db)


def test_a_kill_while_the_models_table_is_made_again_loses_nothing():
    shutil.copy(FROZEN / "format1.duckdb", "old.duckdb")
    assert subprocess.run([sys.executable, "-c", DYING, "DROP TABLE"]).returncode == -signal.SIGKILL
    with inductdb.connect("old.duckdb") as db:
        assert len(assert_as_frozen(db)) == 5


@pytest.mark.parametrize("steps", [[""], ["(SCHEMA)", "(DATA)"]])
def test_a_backup_of_an_old_format_restores_into_a_new_file(old, db, steps):
    db.execute(f"ATTACH '{old}' AS old")
    for step in steps:
        db.execute(f"COPY FROM DATABASE old TO inductdb {step}")
    assert_as_frozen(db)
    db.execute(CARD)
    assert (predictions(db, "few", "chance"), one(db, "FROM induct.format")) == ([0.2, 0.8], FORMAT_VERSION)


def test_migration_gives_the_macros_todays_checks():
    with inductdb.connect("old.duckdb") as db:
        db.execute("CREATE TABLE t AS FROM (VALUES ('007', 'a'), ('x', 'b')) v(code, c)")
        db.execute("CREATE RULES m FOR t AS IF code = '007' THEN 'a' ELSE 'b'")
        db.execute('DROP MACRO predict.m; CREATE MACRO predict.m("the row") AS 1')
    as_format_2("old.duckdb")
    with inductdb.connect("old.duckdb") as db:
        assert "must be text" in refusal(db, "SELECT predict.m({code: 7})")


def as_format_2(path):
    with duckdb.connect(path) as plain:
        for table in set(tables_in(FORMAT_VERSION)) - set(tables_in(2)):
            plain.execute(f"DROP TABLE induct.{table}")
        plain.execute("UPDATE induct.format SET version = 2")


def specs_of(db):
    unknown_before = {"source": None, "source_columns": [], "required_if_tested": []}
    return {
        (name, version): json.loads(spec) | unknown_before
        for name, version, spec in db.execute("FROM induct.specs").rows
    }


def test_migration_gathers_a_versions_constraints_from_its_ancestors():
    with inductdb.connect("old.duckdb") as db:
        db.execute(f"""
            {STEP_TABLE}; DISCRETIZE t USING equal_width(bins = 4) AS bands;
            LEARN RULES FROM t RISK 'a' MONOTONE (x DOWN) USING anneal(max_rules = 2, cuts = bands) AS m;
            ALTER MODEL m SET ELSE 0.2; AQDT m WITHOUT (z) AS tree; CONVERT tree TO RULES AS r
        """)
        expected = specs_of(db)
    as_format_2("old.duckdb")
    with duckdb.connect("old.duckdb") as plain:  # a derived version left its constraints to its parent
        plain.execute("""
            UPDATE induct.models SET options = '{"without": ["z"], "exact": true}' WHERE operator = 'aqdt';
            UPDATE induct.models SET options = '{}' WHERE operator IN ('alter', 'convert')
        """)
    with inductdb.connect("old.duckdb") as db:
        assert specs_of(db) == expected

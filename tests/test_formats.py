"""What earlier formats stored opens whole, and is upgraded whole or not at all."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from support import ROOT, column, one, predictions, refusal

import inductdb

FROZEN = ROOT / "tests" / "frozen"
RISK = "CREATE RULES chance FOR few RISK 'b' AS IF x > 1 THEN 0.9 ELSE 0.1"
CARD = "CREATE SCORECARD chance FOR few RISK 'b' AS START -40 IF x > 1 THEN ADD 80"


def as_stored(db, name, answers):
    """A card's risk passes through the machine's own power function."""
    return pytest.approx(answers, rel=1e-14) if db.model(name).kind == "scorecard" else answers


def assert_as_frozen(db):
    expected = db.execute("SELECT name, text, answers FROM expected").rows
    for name, text, answers in expected:
        assert str(db.model(name)) == text
        assert not answers or predictions(db, "t", name) == as_stored(db, name, answers)
    return expected


@pytest.mark.parametrize(("folder", "file"), [(FROZEN, "format1.duckdb"), (FROZEN / "format2", "format2.duckdb")])
def test_what_a_format_stored_still_opens_whole(folder, file):
    shutil.copy(folder / file, "old.duckdb")
    with inductdb.connect("old.duckdb") as db:
        expected = assert_as_frozen(db)
        assert {db.model(name).kind for name, *_ in expected} >= {"rules", "tree", "discretization"}
        for name, text, answers in expected:
            db.execute(f"IMPORT MODEL '{folder / name}.json' AS copy")
            assert str(db.model("copy")) == text
            assert not answers or predictions(db, "t", "copy") == as_stored(db, name, answers)
            assert dict(db.execute(f"DESCRIBE MODEL {name}").rows)["source_rows"] == "unchanged"


def test_format_2_keeps_its_approvals_scouts_runs_and_profiles():
    shutil.copy(FROZEN / "format2" / "format2.duckdb", "old.duckdb")
    with inductdb.connect("old.duckdb") as db:
        assert one(db, "RUN SCOUT rows_of('risk@approved')") == one(db, "SELECT count(c) FROM t")
        assert column(db, "SELECT succeeded FROM induct.runs") == [True, True]
        assert set(column(db, "ALTER TABLE t RENAME TO u; SELECT psi FROM (DRIFT card ON u)")) == {0}


@pytest.fixture
def old():
    shutil.copy(FROZEN / "format1.duckdb", "old.duckdb")
    with duckdb.connect("old.duckdb") as plain:
        plain.execute("CREATE TABLE few AS FROM (VALUES (1, 'a'), (2, 'b')) v(x, c)")
    return "old.duckdb"


def format_of(db):
    return one(db, "FROM induct.format")


def test_format_1_opens_read_only_as_it_is(old):
    before = Path(old).read_bytes()
    with inductdb.connect(old, read_only=True) as db:
        assert_as_frozen(db)
        assert column(db, "SELECT attribute FROM (RANK ATTRIBUTES FROM few)") == ["x"]
    assert Path(old).read_bytes() == before


def test_only_a_model_that_needs_format_2_upgrades_a_file(old):
    with inductdb.connect(old) as db:
        db.execute("CREATE RULES m FOR few AS IF x > 1 THEN 'b'; EXPORT MODEL m TO 'm.json'; DROP MODEL m")
        assert format_of(db) == 1
        assert one(db, f"BEGIN; {RISK}; FROM induct.format") == 2
        assert one(db, "ROLLBACK; SHOW MODEL learned; FROM induct.format") == 1
        db.execute(f"ATTACH ':memory:' AS elsewhere; USE elsewhere; CREATE TABLE few AS FROM inductdb.main.few; {RISK}")
    with inductdb.connect(old) as db:
        assert (format_of(db), predictions(db, "few", "chance")) == (2, [0.1, 0.9])
        assert_as_frozen(db)
        db.execute("EXPORT MODEL chance TO 'chance.json'")
    assert [json.loads(Path(name).read_text())["format_version"] for name in ("m.json", "chance.json")] == [1, 2]


def test_a_file_of_format_1_takes_a_scorecard_and_keeps_its_models_table(old):
    with inductdb.connect(old) as db:
        db.execute("CREATE INDEX by_target ON induct.models (target); COMMENT ON TABLE induct.models IS 'ours'")
        before = db.execute("CREATE VIEW mine AS FROM induct.models; FROM mine").rows, db.execute("DESCRIBE mine").rows
        assert one(db, f"BEGIN; {CARD}; ROLLBACK; FROM induct.format") == 1
        db.execute(CARD)
    with inductdb.connect(old) as db:
        assert predictions(db, "few", "chance") == [0.2, 0.8]
        assert one(db, "SELECT comment FROM duckdb_tables() WHERE table_name = 'models'") == "ours"
        assert one(db, "SELECT index_name FROM duckdb_indexes()") == "by_target"
        assert (db.execute("FROM mine WHERE name <> 'chance'").rows, db.execute("DESCRIBE mine").rows) == before
        assert_as_frozen(db)


def test_text_in_a_range_needs_format_2_too(old):
    with inductdb.connect(old) as db:
        db.execute("CREATE RULES m FOR few TARGET x ORDERED (c) AS IF c > 'a' THEN 2")
        assert format_of(db) == 2


# The writer kills itself as soon as it has sent DuckDB a given part of the upgrade.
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
inductdb.connect("old.duckdb").execute(sys.argv[2])
"""


@pytest.mark.parametrize(
    ("after", "version"),
    [("SET version = 2", 1), ("CREATE MACRO", 1), ("COMMIT", 2)],
)
def test_a_kill_during_the_upgrade_leaves_one_format_or_the_other(old, after, version):
    assert subprocess.run([sys.executable, "-c", DYING, after, RISK]).returncode == -signal.SIGKILL
    with inductdb.connect(old) as db:
        assert_as_frozen(db)
        assert (format_of(db), "chance" in column(db, "SHOW MODELS")) == (version, version == 2)
        assert column(db, f"{RISK}; SELECT DISTINCT estimate FROM induct.estimates ORDER BY 1") == [0.1, 0.9]


def test_a_kill_while_the_models_table_is_made_again_loses_nothing(old):
    assert subprocess.run([sys.executable, "-c", DYING, "DROP TABLE", CARD]).returncode == -signal.SIGKILL
    with inductdb.connect(old) as db:
        assert (len(assert_as_frozen(db)), format_of(db)) == (5, 1)


def test_a_foreign_key_to_the_models_table_stops_only_a_scorecard(old):
    with inductdb.connect(old) as db:
        db.execute(f"CREATE TABLE induct.mine (n VARCHAR, v INT, FOREIGN KEY (n, v) REFERENCES induct.models); {RISK}")
        assert "needs induct.models made again" in refusal(db, CARD)
        assert_as_frozen(db)


def test_a_backup_of_format_1_restores_into_a_new_file(old, db):
    db.execute(f"ATTACH '{old}' AS old; COPY FROM DATABASE old TO inductdb")
    assert_as_frozen(db)
    db.execute(RISK)
    assert predictions(db, "few", "chance") == [0.1, 0.9]

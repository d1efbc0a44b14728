"""No statement loses a table, a macro or a lock that it was not told to replace."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from support import (
    ROBOT_RULES,
    STEP_RULES,
    STEP_TABLE,
    column,
    notices,
    one,
    predictions,
    refusal,
    shell_in_process,
    table,
)

import inductdb
from inductdb.storage import engine

RULES = "CREATE RULES m FOR main.t AS IF x > 4 THEN 'b' ELSE 'a'"
WRITERS = [
    "PREDICT main.t USING m INTO {}",
    "TEST m ON main.t INTO {}",
    "IMPORT 't.csv' INTO {}",
    "SPLIT main.t INTO main.spare, {}",
]


@pytest.fixture
def ten(db):
    db.execute(f"CREATE TABLE t AS SELECT i x, if(i > 4, 'b', 'a') c FROM range(10) t(i); COPY t TO 't.csv'; {RULES}")
    return db


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("name", ["inductdb.keep", "keep", "S.KEEP", "inductdb.s.keep"])
def test_every_spelling_of_a_table_needs_replace(ten, writer, name):
    ten.execute("CREATE SCHEMA s; CREATE TABLE s.keep AS SELECT 'mine' AS x; USE s")
    assert "add REPLACE" in refusal(ten, writer.format(name))
    assert ten.execute("FROM s.keep").rows == [("mine",)]
    ten.execute(writer.format(name) + " REPLACE")
    assert len(ten.execute("FROM s.keep").columns) > 1


def test_a_table_of_that_name_elsewhere_is_no_obstacle(ten):
    ten.execute("CREATE SCHEMA s; USE s; PREDICT main.t USING m INTO inductdb.t")
    assert [len(ten.execute(f"FROM {name}").columns) for name in ("main.t", "s.t")] == [2, 5]


def test_a_refused_name_leaves_the_transaction_usable_and_nothing_behind(ten):
    ten.execute("BEGIN; CREATE TABLE p (x INT)")
    assert "add REPLACE" in refusal(ten, "PREDICT t USING m INTO p")
    assert "nowhere" in refusal(ten, "PREDICT t USING m INTO nowhere.p")
    assert column(ten, "COMMIT; SHOW TABLES") == ["p", "t"]


def test_a_table_that_a_temporary_one_hides_is_pointed_out(ten):
    ten.execute("CREATE TEMP TABLE p (x INT)")
    assert "add REPLACE" in refusal(ten, "PREDICT t USING m INTO p")
    assert "is also named p" in notices(ten, "PREDICT t USING m INTO p REPLACE")


def test_split_needs_two_tables_however_they_are_spelt(ten):
    assert "different names" in refusal(ten, "SPLIT t INTO main.t, inductdb.t REPLACE")
    assert one(ten, "SELECT count(*) FROM t") == 10
    assert ten.execute("CREATE SCHEMA s; SPLIT t INTO u, s.u REPLACE").rows == [("u", 7), ("s.u", 3)]


@pytest.mark.parametrize("writer", WRITERS)
def test_the_knowledge_base_is_never_a_destination(ten, writer):
    ten.execute("USE induct")
    for name in ("models", "inductdb.models", "INDUCT.other"):
        assert "holds the knowledge base" in refusal(ten, writer.format(name) + " REPLACE")
    assert column(ten, "SHOW MODELS") == ["m"]


def is_locked(path):
    """Return whether another process is refused the POSIX lock that DuckDB takes on a file."""
    locking = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    done = subprocess.run([sys.executable, "-S", "-c", locking, path], capture_output=True, text=True)
    return "BlockingIOError" in done.stderr


@pytest.mark.parametrize(
    "statement",
    [
        "LEARN RULES FROM 'l.duckdb'",
        "IMPORT './l.duckdb.wal' INTO x",
        "PREDICT 'link.csv' USING paper",
        "IMPORT MODEL 'l.duckdb'",
        "EXPORT MODEL paper TO 'link.json' REPLACE",
        "EXPORT MODEL paper TO 'other.json' REPLACE",
        "FROM read_csv('l.duckdb')",
        "LEARN c45 FROM (FROM read_csv(['x.csv', 'l.duckdb']))",
        "FROM parquet_scan('l.duckdb')",
        "SELECT octet_length(content) FROM read_blob('l.*')",
        "COPY robots FROM 'l.duckdb'",
    ],
)
def test_no_statement_opens_an_attached_file(statement):
    assert shell_in_process("l.duckdb", "--demo", "-c", ROBOT_RULES).returncode == 0
    os.link("l.duckdb", "link.csv")
    Path("link.json").symlink_to("l.duckdb")
    with inductdb.connect("l.duckdb") as db:
        db.execute("ATTACH 'other.json' AS other (TYPE duckdb)")
        assert "belongs to the open database" in refusal(db, statement)
        assert is_locked("l.duckdb")
    assert not is_locked("l.duckdb")


def test_nor_a_file_that_another_connection_has_open(db):
    with inductdb.connect("l.duckdb"):
        assert "belongs to the open database" in refusal(db, "IMPORT 'l.duckdb' INTO t")
        assert one(db, "SELECT 'x' IS DISTINCT FROM 'l.duckdb'")
    assert "belongs to" not in refusal(db, "IMPORT 'l.duckdb' INTO t")


def test_a_lock_held_on_windows_is_explained():
    message = "The process cannot access the file because it is being used by another process."
    assert engine._why_not_opened(message).startswith("it is in use")


@pytest.mark.parametrize(
    ("macro", "call"), [("own(r) AS 42", "SELECT predict.own(0)"), ("own() AS TABLE SELECT 42", "FROM predict.own()")]
)
def test_a_users_macro_outlives_models_of_its_name(ten, macro, call):
    ten.execute(f"CREATE MACRO predict.{macro}; DISCRETIZE t AS own")
    assert "your macro predict.own stays" in notices(ten, RULES.replace(" m ", " own "))
    assert predictions(ten, "t", "own") == predictions(ten, "t")
    assert one(ten, f"DROP MODEL own@2; DROP MODEL own; {call}") == 42


def test_our_table_macro_follows_the_model_beside_a_users_scalar_one(ten):
    ten.execute("CREATE OR REPLACE MACRO predict.m(r) AS 42; ALTER MODEL m SET ELSE 'b'")
    assert ten.execute("SELECT DISTINCT prediction, predict.m(0) FROM predict.m(t)").rows == [("b", 42)]


def test_our_own_macros_follow_the_newest_version(ten):
    assert one(ten, "ALTER MODEL m SET ELSE 'b'; SELECT predict.m({x: 0})") == "b"
    assert "does not exist" in refusal(ten, "DISCRETIZE t AS m; SELECT predict.m({x: 0})")


@pytest.mark.parametrize("name", ["age", "range", "first"])
@pytest.mark.parametrize(
    "setting",
    ["errors_as_json = false", "default_transaction_invalidation_policy = 'ALL_ERRORS_INVALIDATE_TRANSACTION'"],
)
def test_a_model_has_its_macros_whatever_its_name_and_the_settings(ten, name, setting):
    ten.execute(f"SET {setting}; BEGIN; {RULES.replace(' m ', f' {name} ')}; ALTER MODEL {name} SET ELSE 'b'; COMMIT")
    assert one(ten, f"SELECT predict.{name}({{x: 0}})") == "b"
    assert one(ten, f"DROP MODEL {name}; SELECT count(*) FROM duckdb_functions() WHERE schema_name = 'predict'") == 2


def test_a_file_named_predict_says_how_other_clients_call_its_macros():
    with inductdb.connect("predict.duckdb") as db:
        table(db, "t", "x, c", "1, 'a' / 9, 'b'")
        assert "predict.predict.m" in notices(db, RULES)
    with duckdb.connect("predict.duckdb") as plain:
        assert plain.sql("SELECT predict.predict.m(t) FROM t").fetchall() == [("a",), ("b",)]


RESTORES = [
    "PRAGMA import_database('as_csv')",
    "IMPORT DATABASE 'as_csv'",
    "IMPORT DATABASE 'as_parquet'",
    "ATTACH 'old.duckdb' AS old; COPY FROM DATABASE old TO inductdb",
    "ATTACH 'old.duckdb' AS o; COPY FROM DATABASE o TO inductdb (SCHEMA); COPY FROM DATABASE o TO inductdb (DATA)",
]


@pytest.fixture(scope="module")
def backups(tmp_path_factory):
    """A folder with a database and its exports, and the text of each of its models."""
    folder = tmp_path_factory.mktemp("backups")
    with inductdb.connect(folder / "old.duckdb") as db:
        table(db, "t", "x, k, c", "0.1, '', 'a, b' / 0.7, 'NULL', '[\"]' / 0.9, ' it''s', ''", 5)
        db.execute("LEARN TREE FROM t ATTRIBUTES (k) AS m; CONVERT m TO RULES AS r; AQDT r AS a; DISCRETIZE t AS d")
        db.execute(f"EXPORT DATABASE '{folder}/as_csv'; EXPORT DATABASE '{folder}/as_parquet' (FORMAT parquet)")
        return folder, {name: str(db.model(name)) for name in "mrad"}


@pytest.fixture
def backed_up(backups):
    """The text of each model in the backups, which are copied into the test's folder."""
    folder, texts = backups
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    return texts


@pytest.mark.parametrize("restore", RESTORES)
def test_a_whole_database_is_restored_into_a_new_file(backed_up, restore):
    with inductdb.connect("new.duckdb") as db:
        db.execute(restore)
    with inductdb.connect("new.duckdb") as db:
        assert {name: str(db.model(name)) for name in backed_up} == backed_up
        assert one(db, "SELECT bool_and(predict.m(t) = c) FROM t")
        assert db.execute("AQDT r AS a").rows[0][:2] == ("a", 2)


@pytest.mark.parametrize("restore", RESTORES[2:4])
def test_a_restore_never_replaces_stored_models(backed_up, robots, restore):
    assert "both databases hold a knowledge base" in refusal(robots, f"{ROBOT_RULES}; {restore}")
    assert (column(robots, "SHOW MODELS"), column(robots, "SHOW TABLES")) == (["paper"], ["robots"])


def test_restoring_a_plain_database_leaves_a_knowledge_base(db):
    with duckdb.connect() as plain:
        plain.execute("CREATE TABLE t AS SELECT 1 x, 'a' c; EXPORT DATABASE 'plain'")
    assert column(db, f"IMPORT DATABASE 'plain'; {RULES}; SHOW MODELS") == ["m"]


def test_predict_in_place_may_drop_only_what_an_earlier_predict_added(db):
    db.execute(f"{STEP_TABLE}; {STEP_RULES}")
    assert "lose its rows or columns" in refusal(db, "PREDICT (SELECT x FROM t) USING m INTO t REPLACE")
    db.execute("PREDICT t USING m INTO t REPLACE; PREDICT (SELECT x, z, y FROM t) USING m INTO t REPLACE")
    assert db.execute("FROM t").columns == ["x", "z", "y", "prediction", "confidence", "rule"]

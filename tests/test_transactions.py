"""No transaction is lost in silence, whether to another thread, to a scout or to the end of a script."""

from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from support import HANG_SECONDS, ROBOT_RULES, column, one, refusal, shell_in_process

import inductdb

RUNS = "SELECT scout, succeeded FROM induct.runs ORDER BY started_at"


def test_a_thread_waits_for_anothers_transaction(robots, monkeypatch):
    monkeypatch.setattr("inductdb.runtime.session._TRANSACTION_WAIT_SECONDS", HANG_SECONDS)
    robots.execute("BEGIN; CREATE TABLE undone (x INT)")
    with ThreadPoolExecutor(1) as other:
        storing = other.submit(robots.execute, ROBOT_RULES)
        assert not wait([storing], 0.2).done
        robots.execute("ROLLBACK")
        storing.result()
    assert (column(robots, "SHOW MODELS"), column(robots, "SHOW TABLES")) == (["paper"], ["robots"])


@pytest.mark.parametrize("script", ["SELECT 1", "COMMIT", "ROLLBACK"])
def test_a_thread_is_refused_if_the_transaction_stays_open(db, monkeypatch, script):
    monkeypatch.setattr("inductdb.runtime.session._TRANSACTION_WAIT_SECONDS", 0)
    db.execute("BEGIN; CREATE TABLE kept (x INT)")
    with ThreadPoolExecutor(1) as other:
        assert "has a transaction open" in other.submit(refusal, db, script).result()
    assert column(db, "COMMIT; SHOW TABLES") == ["kept"]


def test_the_transaction_of_a_thread_that_has_ended_can_be_finished_but_not_joined(db, monkeypatch):
    monkeypatch.setattr("inductdb.runtime.session._TRANSACTION_WAIT_SECONDS", 0)
    with ThreadPoolExecutor(1) as other:
        other.submit(db.execute, "BEGIN; CREATE TABLE kept (x INT)").result()
    assert "left a transaction open" in refusal(db, "CREATE TABLE mine (x INT)")
    assert column(db, "COMMIT; SHOW TABLES") == ["kept"]


def test_a_scout_that_leaves_its_transaction_open_fails_and_so_do_the_runs_inside_it(db):
    db.execute("""CREATE TABLE t (x INT); CREATE SCOUT adding AS INSERT INTO t VALUES (1); END SCOUT;
        CREATE SCOUT careless AS BEGIN; RUN SCOUT adding; END SCOUT""")
    assert "add COMMIT" in refusal(db, "RUN SCOUT careless")
    assert (column(db, "FROM t"), db.execute(RUNS).rows) == ([], [("careless", False), ("adding", False)])


@pytest.mark.parametrize(("ending", "kept"), [("COMMIT", True), ("ROLLBACK", False)])
def test_a_scout_writes_to_an_attached_file_inside_the_users_transaction(db, ending, kept):
    db.execute("""ATTACH 'other.duckdb' AS other; CREATE TABLE other.t (x INT);
        CREATE SCOUT adding AS INSERT INTO other.t VALUES (1); END SCOUT""")
    db.execute(f"BEGIN; RUN SCOUT adding; RUN SCOUT adding; {ending}")
    assert (one(db, "SELECT count(*) FROM other.t"), db.execute(RUNS).rows) == (2 * kept, 2 * [("adding", kept)])


def test_a_run_that_fails_the_users_transaction_is_on_record_after_closing():
    with inductdb.connect("k.duckdb") as db:
        refusal(db, "CREATE SCOUT failing AS SELECT error('boom'); END SCOUT; BEGIN; RUN SCOUT failing")
    with inductdb.connect("k.duckdb") as db:
        assert "boom" in one(db, "SELECT message FROM induct.runs WHERE NOT succeeded")


def test_a_script_that_ends_with_uncommitted_work_fails_wherever_it_comes_from():
    script = "BEGIN; CREATE TABLE t (x INT);"
    Path("s.kql").write_text(script)
    attached = "ATTACH 'other.duckdb' AS other; BEGIN; CREATE TABLE other.t (x INT)"
    for done in (
        shell_in_process("-c", script),
        shell_in_process("k.duckdb", "-f", "s.kql"),
        shell_in_process(stdin=script),
        shell_in_process("-c", attached),
    ):
        assert (done.returncode, "nothing since BEGIN was saved" in done.stderr) == (1, True)


@pytest.mark.parametrize("scripts", [["BEGIN; SHOW MODELS"], ["BEGIN READ ONLY"], ["BEGIN; CREATE SCHEMA s", "COMMIT"]])
def test_a_script_that_loses_nothing_succeeds(scripts):
    done = shell_in_process("k.duckdb", *(f"-c{script}" for script in scripts))
    assert (done.returncode, done.stderr) == (0, "")

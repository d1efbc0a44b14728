"""Nothing is lost, and nothing is half stored."""

import json
import random
import resource
import subprocess
import time
from pathlib import Path

import duckdb
import pytest
from support import COMMAND, ROBOT_RULES, ROUNDS, column, one, refusal, shell, shell_in_process

import inductdb

PARTS = "SELECT model, version FROM induct.rules UNION SELECT model, version FROM induct.attributes"


@pytest.fixture
def file():
    assert shell_in_process("k.duckdb", "--demo", "-c", ROBOT_RULES).returncode == 0
    return "k.duckdb"


def assert_whole(db):
    stored = db.execute("SELECT name, version FROM induct.models").rows
    assert set(db.execute(PARTS).rows) == set(stored)
    for name, version in stored[-3:]:
        assert db.model(f"{name}@{version}").version == version  # loading checks the checksum
        assert one(db, f"SELECT count(predict.{name}(r)) FROM robots r") == 200
    return {name for name, _ in stored}


def test_a_killed_writer_leaves_every_acknowledged_model_and_no_partial_one(file):
    draw, acknowledged = random.Random(0), set()
    n_attempts = 6 * ROUNDS
    for attempt in range(n_attempts):
        script = ";".join(ROBOT_RULES.replace("paper", f"m{attempt}_{n}") for n in range(200))
        with subprocess.Popen(
            [*COMMAND, file, "--format", "json", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as writer:
            first = writer.stdout.readline()
            time.sleep(draw.random() * 0.15)
            writer.kill()
            lines = [first, *writer.stdout]
        acknowledged |= {json.loads(line)[0]["name"] for line in lines if line.endswith(b"\n")}
        with inductdb.connect(file) as db:
            assert acknowledged <= assert_whole(db)
    assert len(acknowledged) >= n_attempts


def test_a_full_disk_stores_nothing_of_the_failed_statement(file):
    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    script = ";".join(ROBOT_RULES.replace("paper", f"m{n}") for n in range(50))
    done = subprocess.run(
        [*COMMAND, file, "--format", "json", "-c", script], capture_output=True, text=True, preexec_fn=limited
    )
    assert done.returncode == 1
    assert "File too large" in done.stderr
    assert "Traceback" not in done.stderr
    with inductdb.connect(file) as db:
        assert assert_whole(db) == {"paper", *(json.loads(line)[0]["name"] for line in done.stdout.splitlines())}


def test_a_statement_joins_the_users_transaction(robots):
    robots.execute(f"BEGIN; {ROBOT_RULES}; PREDICT robots USING paper INTO p; ROLLBACK")
    assert robots.execute(f"SELECT name FROM induct.models UNION SELECT model FROM ({PARTS})").rows == []
    assert column(robots, "SHOW TABLES") == ["robots"]
    robots.execute(f"BEGIN; {ROBOT_RULES}")
    assert "no table" in refusal(robots, "LEARN RULES FROM typo")
    assert column(robots, "COMMIT; SHOW MODELS") == ["paper"]


def test_a_commit_that_cannot_save_says_so(robots):
    assert "ROLLBACK to go on" in refusal(robots, f"BEGIN; {ROBOT_RULES}; SELECT error('boom')")
    assert "nothing was saved" in refusal(robots, "COMMIT")


def test_a_failed_transaction_is_an_error_to_the_knowledge_base_too(robots):
    refusal(robots, f"{ROBOT_RULES}; SHOW MODEL paper; BEGIN; SELECT error('boom')")
    assert "aborted" in refusal(robots, "SHOW MODEL paper")
    assert len(robots.execute("ROLLBACK; SHOW MODEL paper").rows) == 4


def test_a_plain_client_predicts_and_a_plain_file_keeps_its_tables():
    with duckdb.connect("induct.duckdb") as plain:
        plain.execute("CREATE TABLE t AS SELECT i % 5 x, x > 2 c FROM range(50) t(i)")
    with inductdb.connect("induct.duckdb", read_only=True) as db:
        assert db.execute("SHOW MODELS").rows == []
        assert db.execute("FROM induct.rules").rows == []
    with inductdb.connect("induct.duckdb") as db:
        db.execute("LEARN RULES FROM t USING hider")
    with duckdb.connect("induct.duckdb") as plain:
        assert plain.sql("SELECT count(*) FROM predict.t_hider(t) WHERE prediction = c").fetchall() == [(50,)]


def test_a_read_only_file_answers_queries_and_stores_nothing(file):
    with inductdb.connect(file, read_only=True) as db:
        assert one(db, "SELECT accuracy FROM (TEST paper ON (FROM robots LIMIT 50))") == 1
        assert one(db, "SELECT count(*) FROM (COMPARE c45 ON robots FOLDS 2)") == 1
        assert "read-only" in refusal(db, "AQDT paper")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("UPDATE induct.format SET version = version + 1", "newer than this release"),
        ("DROP TABLE induct.conditions", "lacks induct.conditions"),
        ("DELETE FROM induct.format", "must hold one format version"),
    ],
)
def test_a_newer_or_damaged_knowledge_base_is_refused(file, damage, message):
    with duckdb.connect(file) as plain:
        plain.execute(damage)
    done = shell_in_process(file, "-c", "SELECT 1")
    assert (done.returncode, message in done.stderr) == (3, True)


@pytest.mark.parametrize(
    "damage", ["UPDATE induct.conditions SET operator = 'OR 1 ='", "DELETE FROM induct.rules WHERE rule = 2"]
)
def test_a_model_edited_by_hand_is_named_and_can_be_dropped(robots, damage):
    assert "paper@1 is damaged" in refusal(robots, f"{ROBOT_RULES}; {damage}; PREDICT robots USING paper")
    assert robots.execute("DROP MODEL paper").rows == [("paper", 1)]


def test_a_locked_or_foreign_file_is_refused_and_left_alone(file):
    with inductdb.connect(file):
        done = shell(file, "-c", "SELECT 1")
    assert (done.returncode, "it is in use" in done.stderr) == (3, True)
    Path("rows.csv").write_text("a,b\n1,2\n")
    Path("cut.duckdb").write_bytes(Path(file).read_bytes()[:9000])
    for name in ("rows.csv", "cut.duckdb"):
        with pytest.raises(inductdb.Error, match=f"cannot open {name}"):
            inductdb.connect(name)
    assert Path("rows.csv").read_text() == "a,b\n1,2\n"

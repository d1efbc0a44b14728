"""What is approved is what runs, until someone says otherwise."""

import duckdb
import pytest
from support import STEP_RULES, STEP_TABLE, column, notices, one, predictions, record, refusal

import inductdb


@pytest.fixture
def approved(db):
    db.execute(f"{STEP_TABLE}; {STEP_RULES}; APPROVE MODEL m; ALTER MODEL m SET ELSE 'a'")
    return db


def test_a_bare_name_predicts_and_deploys_the_approved_version(approved):
    assert (
        predictions(approved, "t")
        == column(approved, "SELECT predict.m(t) FROM t")
        == predictions(approved, "t", "m@1")
    )
    assert set(predictions(approved, "t", "m@latest")) == {"a"}
    assert "m@latest is version 2" in notices(approved, "PREDICT t USING m")
    for extension in "sql", "py", "js", "mjs", "pmml", "json", "txt":
        version = record(approved, f"EXPORT MODEL m TO 'm.{extension}'")["version"]
        assert version == (2 if extension in ("json", "txt") else 1)
    assert record(approved, "TEST m ON t")["version"] == approved.model("m@latest").version == 2


@pytest.mark.parametrize("name", ["m", "m@1", "m@approved"])
def test_dropping_the_approved_version_needs_force(approved, name):
    assert "add FORCE" in refusal(approved, f"DROP MODEL IF EXISTS {name}")
    assert column(approved, "DROP MODEL m@latest; SELECT version FROM induct.models") == [1]
    assert column(approved, f"DROP MODEL {name} FORCE; SELECT version FROM induct.models") == []


def test_a_macro_never_falls_back_to_a_version_that_was_not_approved(approved):
    last_row = "SELECT predict.m({x: 99})"
    approved.execute("ALTER MODEL m SET ELSE 'c'; APPROVE MODEL m; DROP MODEL m@3 FORCE")
    assert one(approved, last_row) == "b"
    for step in "DROP MODEL m@1 FORCE", "ALTER MODEL m SET ELSE 'd'", "DROP MODEL m@2":
        approved.execute(step)
        assert "does not exist" in refusal(approved, last_row)
    assert one(approved, f"APPROVE MODEL m; {last_row}") == "d"
    assert one(approved, f"DROP MODEL m FORCE; {STEP_RULES}; {last_row}") == "b"


@pytest.mark.parametrize("name", ["m", "m@approved"])
def test_a_view_of_the_approved_version_follows_approvals_in_any_client(name):
    with inductdb.connect("shop.duckdb") as db:
        db.execute(f"{STEP_TABLE}; {STEP_RULES}; APPROVE MODEL m; ALTER MODEL m SET ELSE 'c'")
        db.execute(f"CREATE VIEW v AS FROM (PREDICT (FROM t WHERE x = 99) USING {name})")
        assert db.execute("FROM v").rows == db.execute("PREDICT (FROM t WHERE x = 99) USING m@1").rows
        db.execute("APPROVE MODEL m@2")
        assert "by its number" in refusal(db, "CREATE VIEW w AS FROM (TEST m@approved ON t)")
        assert "by its number" in refusal(db, f"CREATE VIEW w AS FROM (PREDICT t USING {name} PROBABILITIES)")
    with duckdb.connect("shop.duckdb") as plain:
        assert plain.execute("SELECT DISTINCT prediction FROM v").fetchall() == [("c",)]


def test_a_view_never_runs_a_version_other_than_the_approved_one(db):
    db.execute(f"{STEP_TABLE}; {STEP_RULES}; CREATE VIEW early AS FROM (PREDICT t USING m); APPROVE MODEL m")
    assert one(db, "CREATE VIEW late AS FROM (PREDICT t USING m); SELECT count(prediction) FROM early") == 1000
    db.execute("ALTER MODEL m SET ELSE 'a'; APPROVE MODEL m")
    assert "another version has been approved" in refusal(db, "FROM early")
    db.execute(f"DROP MODEL m FORCE; {STEP_RULES}")
    assert "no version of m is approved" in refusal(db, "FROM late")

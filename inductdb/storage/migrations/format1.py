"""Migrates from format 1 to format 2, which added risks, quantities, scorecards, summaries, approvals and scouts."""

from inductdb.models.records import Record
from inductdb.storage.engine import Engine

TABLES = (
    *("format", "names", "models", "attributes", "classes", "rules", "conditions"),
    *("nodes", "branches", "scores", "intervals"),
)

# The new tables as format 2 defined them. They are not read from schema.sql, which later formats may change.
NEW_TABLES = {
    "questions": """
        model VARCHAR NOT NULL, version INTEGER NOT NULL, question VARCHAR NOT NULL, value VARCHAR, rows BIGINT NOT
        NULL, actual DOUBLE NOT NULL, deviation DOUBLE
    """,
    "estimates": """
        model VARCHAR NOT NULL, version INTEGER NOT NULL, rule INTEGER NOT NULL, estimate DOUBLE, rows BIGINT,
        actual DOUBLE
    """,
    "points": """
        model VARCHAR NOT NULL, version INTEGER NOT NULL, rule INTEGER NOT NULL, condition VARCHAR NOT NULL, points
        DOUBLE NOT NULL, rows BIGINT, actual DOUBLE
    """,
    "summaries": """
        model VARCHAR NOT NULL, version INTEGER NOT NULL, attribute VARCHAR NOT NULL, missing DOUBLE NOT NULL, mean
        DOUBLE, deviation DOUBLE, seen VARCHAR[], values VARCHAR[], edges DOUBLE[], counts BIGINT[]
    """,
    "approvals": """
        name VARCHAR NOT NULL, version INTEGER NOT NULL, approved_at TIMESTAMP NOT NULL, note VARCHAR
    """,
    "scouts": """
        name VARCHAR NOT NULL, parameters VARCHAR[] NOT NULL, statement VARCHAR NOT NULL, created_at TIMESTAMP NOT
        NULL
    """,
    "runs": """
        scout VARCHAR NOT NULL, started_at TIMESTAMP NOT NULL, seconds DOUBLE NOT NULL, succeeded BOOLEAN NOT NULL,
        message VARCHAR
    """,
}


def migrate(engine: Engine, catalog: str) -> None:
    for name, columns in NEW_TABLES.items():
        engine.run(f"CREATE TABLE IF NOT EXISTS {catalog}.induct.{name} ({columns})")


def migrate_document(document: Record) -> Record:
    return {"summaries": [], **document}

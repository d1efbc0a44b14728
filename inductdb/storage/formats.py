"""The knowledge base's tables in a file: making them, checking them, upgrading them, and making way for a copy's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from inductdb.errors import Error
from inductdb.models import literal
from inductdb.resources import read_resource
from inductdb.storage.engine import CATALOG, Engine, SqlError
from inductdb.wording import listed

FORMAT_VERSION = 2
_EMPTY_CATALOG = "inductdb_empty"


def prepare(engine: Engine) -> str:
    """The catalog that holds the knowledge base, once it is checked or made."""
    present = _present_tables(engine)
    if "format" in present:
        _check(engine)
    elif clashing := present.intersection(tables_in(FORMAT_VERSION)):
        raise Error(f"induct.{min(clashing)} exists, but induct.format does not: this is no knowledge base of ours")
    elif engine.read_only:
        # Nothing may be added to the file, so an empty knowledge base stands in.
        engine.run(f"ATTACH ':memory:' AS {_EMPTY_CATALOG}; {_definitions(_EMPTY_CATALOG)}")
        engine.run(f"SET search_path = '{CATALOG}.main,{_EMPTY_CATALOG}.induct'")
        return _EMPTY_CATALOG
    else:
        with engine.writing():
            engine.run(_definitions(CATALOG))
    return CATALOG


def version_of(engine: Engine, catalog: str) -> int:
    """Read each time, since a ROLLBACK can undo an upgrade."""
    match engine.run(f"SELECT TRY_CAST(version AS BIGINT) FROM {catalog}.induct.format"):
        case [(int(version),)] if version >= 1:
            return version
    raise Error("the knowledge base is damaged: induct.format must hold one format version")


def upgrade(engine: Engine, version: int) -> None:
    """Call this while writing, so that a file is upgraded whole or not at all."""
    if (old := version_of(engine, CATALOG)) >= version:
        return
    engine.run(f"{_definitions(CATALOG, slice(old, version))} UPDATE {CATALOG}.induct.format SET version = {version}")


def admit(engine: Engine, kind: str) -> None:
    """Make room for a kind of model. Call this while writing.

    A file that began in format 1 allows three kinds by a CHECK. DuckDB cannot drop that, so the table is made again.
    """
    is_models = f"database_name = {literal(CATALOG)} AND schema_name = 'induct' AND table_name = 'models'"
    checks = engine.run(f"SELECT expression FROM duckdb_constraints() WHERE {is_models} AND constraint_type = 'CHECK'")
    if not any("kind" in check and literal(kind) not in check for (check,) in checks):
        return
    models, aside = f"{CATALOG}.induct.models", f"{CATALOG}.induct.models_aside"
    [definition] = re.findall(rf"CREATE TABLE {models} .*?^\);", _definitions(CATALOG), re.DOTALL | re.MULTILINE)
    # What the user has put on it.
    indexes = engine.run(f"SELECT sql FROM duckdb_indexes() WHERE {is_models}")
    comments = engine.run(f"""
        SELECT 'TABLE {models}', comment FROM duckdb_tables() WHERE {is_models} AND comment IS NOT NULL UNION ALL
        SELECT 'COLUMN {models}.' || column_name, comment FROM duckdb_columns()
        WHERE {is_models} AND comment IS NOT NULL
    """)
    try:
        engine.run(f"CREATE TABLE {aside} AS FROM {models}; DROP TABLE {models}; {definition}")
    except SqlError as error:
        raise Error(f"to hold a {kind}, this older file needs induct.models made again: {error.message}") from None
    engine.run(f"INSERT INTO {models} FROM {aside}; DROP TABLE {aside}")
    for (index,) in indexes:
        engine.run(re.sub(r" ON \S+?\(", f" ON {models}(", index, count=1))
    for owner, comment in comments:
        engine.run(f"COMMENT ON {owner} IS {literal(comment)}")


@cache
def tables_in(version: int) -> list[str]:
    return re.findall(rf"CREATE TABLE {CATALOG}\.induct\.(\w+)", _definitions(CATALOG, slice(version)))


def _definitions(catalog: str, formats: slice = slice(None)) -> str:
    """What schema.sql says for some formats, whatever catalog the session uses."""
    sections = re.split(r"^(?=-- Format \d)", read_resource("schema.sql"), flags=re.MULTILINE)
    return re.sub(r"(?<=\s)(induct|predict)(?=[.;])", rf"{catalog}.\1", "".join(sections[formats]))


def _present_tables(engine: Engine) -> set[str]:
    in_schema = f"database_name = {literal(CATALOG)} AND lower(schema_name) = 'induct'"
    return {name for (name,) in engine.run(f"SELECT lower(table_name) FROM duckdb_tables() WHERE {in_schema}")}


def _check(engine: Engine) -> None:
    if (version := version_of(engine, CATALOG)) > FORMAT_VERSION:
        raise Error(
            f"the knowledge base has format {version}, which is newer than this release reads "
            f"({FORMAT_VERSION}); upgrade inductdb"
        )
    if absent := sorted(set(tables_in(version)) - _present_tables(engine)):
        raise Error(f"the knowledge base is damaged: it lacks {listed(f'induct.{name}' for name in absent)}")


@contextmanager
def restoring(engine: Engine, *, rows_only: bool) -> Iterator[None]:
    """While a whole database is copied in, a knowledge base that was never used makes way for the copy's.

    Call this while writing.
    """
    marker, is_unused = f"{CATALOG}.induct.format", _is_unused(engine)
    if rows_only:
        engine.run(f"DELETE FROM {marker}")
    elif is_unused:
        engine.run(f"DROP SCHEMA {CATALOG}.induct CASCADE; DROP SCHEMA IF EXISTS {CATALOG}.predict")
    try:
        yield
    except SqlError as error:
        ours = ("induct", *tables_in(FORMAT_VERSION))
        if not is_unused and any(f'"{name}" already exists' in error.message for name in ours):
            raise Error("both databases hold a knowledge base; restore into a new file, or IMPORT MODEL") from None
        raise
    if not (present := _present_tables(engine)):
        engine.run(_definitions(CATALOG))
    else:
        # A copy of the schema alone has no rows, so its tables tell its format.
        versions = [each for each in range(1, FORMAT_VERSION + 1) if present.issuperset(tables_in(each))]
        engine.run(f"INSERT INTO {marker} SELECT {max(versions, default=1)} WHERE NOT EXISTS (FROM {marker})")
    _check(engine)


def _is_unused(engine: Engine) -> bool:
    """Whether its two schemas hold nothing but the empty tables that opening the file made."""
    ours = f"database_name = {literal(CATALOG)} AND lower(schema_name) IN ('induct', 'predict')"
    listings = ("tables", "views", "functions", "sequences", "types")
    counts = " + ".join(f"(SELECT count(*) FROM duckdb_{each}() WHERE {ours})" for each in listings)
    tables = tables_in(version_of(engine, CATALOG))
    rows = " + ".join(f"(SELECT count(*) FROM {CATALOG}.induct.{each})" for each in tables if each != "format")
    return engine.run(f"SELECT {counts}, {rows}") == [(len(tables), 0)]

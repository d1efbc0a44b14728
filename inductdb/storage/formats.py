"""The knowledge base's tables in a file: making them, checking them, migrating them, and making way for a copy's."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from inductdb.errors import Error
from inductdb.models import literal
from inductdb.resources import read_resource
from inductdb.storage.engine import CATALOG, Engine, SqlError
from inductdb.storage.migrations import FORMAT_VERSION, MIGRATIONS
from inductdb.wording import listed

_STAND_IN = "inductdb_stand_in"  # a catalog in memory, for a read-only file that lacks the current tables


def prepare(engine: Engine, finish_migration: Callable[[], None]) -> str:
    """Return the catalog that holds the knowledge base, once it is checked and in the current format.

    If the file itself is migrated, `finish_migration` is called in the same transaction.
    """
    present = _present_tables(engine)
    if "format" not in present:
        if clashing := present.intersection(tables_in(FORMAT_VERSION)):
            raise Error(f"induct.{min(clashing)} exists, but induct.format does not: this is no knowledge base of ours")
        return _create(engine)
    version = _checked_version(engine)
    if version == FORMAT_VERSION:
        return CATALOG
    if engine.read_only:
        # The file stays as it is. Only its knowledge base is copied, and the copy is migrated.
        engine.run(f"ATTACH ':memory:' AS {_STAND_IN}; CREATE SCHEMA {_STAND_IN}.induct")
        for table in tables_in(version):
            engine.run(f"CREATE TABLE {_STAND_IN}.induct.{table} AS FROM {CATALOG}.induct.{table}")
        _migrate(engine, _STAND_IN, version)
        return _STAND_IN
    if clashing := present.intersection(tables_in(FORMAT_VERSION)).difference(tables_in(version)):
        raise Error(f"format {FORMAT_VERSION} needs the name induct.{min(clashing)}; rename your table in DuckDB")
    with engine.writing():
        _migrate(engine, CATALOG, version)
        finish_migration()
    return CATALOG


def _create(engine: Engine) -> str:
    if engine.read_only:
        engine.run(f"ATTACH ':memory:' AS {_STAND_IN}; {_definitions(_STAND_IN)}")
        engine.run(f"SET search_path = '{CATALOG}.main,{_STAND_IN}.induct'")
        return _STAND_IN
    with engine.writing():
        engine.run(_definitions(CATALOG))
    return CATALOG


def _migrate(engine: Engine, catalog: str, version: int) -> None:
    for older in range(version, FORMAT_VERSION):
        MIGRATIONS[older].migrate(engine, catalog)
    engine.run(f"UPDATE {catalog}.induct.format SET version = {FORMAT_VERSION}")


@cache
def tables_in(version: int) -> tuple[str, ...]:
    if version in MIGRATIONS:
        return MIGRATIONS[version].tables
    return tuple(re.findall(r"CREATE TABLE induct\.(\w+)", read_resource("schema.sql")))


def _definitions(catalog: str) -> str:
    """The statements of schema.sql for a catalog, whichever catalog the session uses."""
    return re.sub(r"(?<=\s)(induct|predict)(?=[.;])", rf"{catalog}.\1", read_resource("schema.sql"))


def _present_tables(engine: Engine) -> set[str]:
    in_schema = f"database_name = {literal(CATALOG)} AND lower(schema_name) = 'induct'"
    return {name for (name,) in engine.run(f"SELECT lower(table_name) FROM duckdb_tables() WHERE {in_schema}")}


def _checked_version(engine: Engine) -> int:
    """The format of the file's knowledge base, which must be whole and one that this release reads."""
    found = [row[0] for row in engine.run(f"SELECT TRY_CAST(version AS BIGINT) FROM {CATALOG}.induct.format")]
    if len(found) != 1 or found[0] is None or found[0] < 1:
        raise Error("the knowledge base is damaged: induct.format must hold one format version")
    if (version := int(found[0])) > FORMAT_VERSION:
        raise Error(
            f"the knowledge base has format {version}, which is newer than this release reads "
            f"({FORMAT_VERSION}); upgrade inductdb"
        )
    if absent := sorted(set(tables_in(version)) - _present_tables(engine)):
        raise Error(f"the knowledge base is damaged: it lacks {listed(f'induct.{name}' for name in absent)}")
    return version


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
    _migrate(engine, CATALOG, _checked_version(engine))


def _is_unused(engine: Engine) -> bool:
    """Whether its two schemas hold nothing but the empty tables that opening the file made."""
    ours = f"database_name = {literal(CATALOG)} AND lower(schema_name) IN ('induct', 'predict')"
    listings = ("tables", "views", "functions", "sequences", "types")
    counts = " + ".join(f"(SELECT count(*) FROM duckdb_{each}() WHERE {ours})" for each in listings)
    tables = tables_in(FORMAT_VERSION)
    rows = " + ".join(f"(SELECT count(*) FROM {CATALOG}.induct.{each})" for each in tables if each != "format")
    return engine.run(f"SELECT {counts}, {rows}") == [(len(tables), 0)]

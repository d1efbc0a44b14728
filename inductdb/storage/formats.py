"""Creates, checks and migrates the tables of the knowledge base in a database file.

The table induct.format holds the number of the file's format. The rest of storage/ knows only the current one.
The migrations are imported only for an older file.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from inductdb.errors import Error
from inductdb.resources import read_resource
from inductdb.sql_text import literal
from inductdb.storage.engine import CATALOG, Engine, SqlError
from inductdb.wording import listed

FORMAT_VERSION = 3
# A catalog in memory, which holds the knowledge base if the file is read-only and lacks the current tables.
_MEMORY_CATALOG = "inductdb_stand_in"


def prepare(engine: Engine, finish_migration: Callable[[], None]) -> str:
    """Bring the knowledge base into the current format, creating it if necessary, and return the catalog it is in.

    If the file itself is migrated, `finish_migration` is called in the same transaction.
    """
    existing = _existing_tables(engine)
    if "format" not in existing:
        if clashing := existing.intersection(tables_in(FORMAT_VERSION)):
            raise Error(f"induct.{min(clashing)} exists, but induct.format does not: this is no knowledge base of ours")
        return _create(engine)
    version = _checked_version(engine)
    if version == FORMAT_VERSION:
        return CATALOG
    if engine.read_only:
        # The file stays as it is. Only its knowledge base is copied, and the copy is migrated.
        engine.run(f"ATTACH ':memory:' AS {_MEMORY_CATALOG}; CREATE SCHEMA {_MEMORY_CATALOG}.induct")
        for table in tables_in(version):
            engine.run(f"CREATE TABLE {_MEMORY_CATALOG}.induct.{table} AS FROM {CATALOG}.induct.{table}")
        _migrate(engine, _MEMORY_CATALOG, version)
        return _MEMORY_CATALOG
    if clashing := existing.intersection(tables_in(FORMAT_VERSION)).difference(tables_in(version)):
        raise Error(f"format {FORMAT_VERSION} needs the name induct.{min(clashing)}; rename your table in DuckDB")
    with engine.writing():
        _migrate(engine, CATALOG, version)
        finish_migration()
    return CATALOG


def _create(engine: Engine) -> str:
    if engine.read_only:
        engine.run(f"ATTACH ':memory:' AS {_MEMORY_CATALOG}; {_schema_sql(_MEMORY_CATALOG)}")
        engine.run(f"SET search_path = '{CATALOG}.main,{_MEMORY_CATALOG}.induct'")
        return _MEMORY_CATALOG
    with engine.writing():
        engine.run(_schema_sql(CATALOG))
    return CATALOG


def _migrate(engine: Engine, catalog: str, version: int) -> None:
    from inductdb.storage.migrations import MIGRATIONS

    for from_version in range(version, FORMAT_VERSION):
        MIGRATIONS[from_version].migrate(engine, catalog)
    engine.run(f"UPDATE {catalog}.induct.format SET version = {FORMAT_VERSION}")


@cache
def tables_in(version: int) -> tuple[str, ...]:
    """Return the names of the tables that a format has."""
    if version < FORMAT_VERSION:
        from inductdb.storage.migrations import MIGRATIONS

        return MIGRATIONS[version].tables
    return tuple(re.findall(r"CREATE TABLE induct\.(\w+)", read_resource("schema.sql")))


def _schema_sql(catalog: str) -> str:
    """Return schema.sql with its names qualified by a catalog, so that it works whichever catalog is in USE."""
    return re.sub(r"(?<=\s)(induct|predict)(?=[.;])", rf"{catalog}.\1", read_resource("schema.sql"))


def _existing_tables(engine: Engine) -> set[str]:
    in_schema = f"database_name = {literal(CATALOG)} AND lower(schema_name) = 'induct'"
    return {name for (name,) in engine.run(f"SELECT lower(table_name) FROM duckdb_tables() WHERE {in_schema}")}


def _checked_version(engine: Engine) -> int:
    """Return the format of the file's knowledge base. Refuse one that is damaged, or too new for this release."""
    versions = [row[0] for row in engine.run(f"SELECT TRY_CAST(version AS BIGINT) FROM {CATALOG}.induct.format")]
    if len(versions) != 1 or versions[0] is None or versions[0] < 1:
        raise Error("the knowledge base is damaged: induct.format must hold one format version")
    version = int(versions[0])
    if version > FORMAT_VERSION:
        raise Error(
            f"the knowledge base has format {version}, which is newer than this release reads "
            f"({FORMAT_VERSION}); upgrade inductdb"
        )
    if missing := sorted(set(tables_in(version)) - _existing_tables(engine)):
        raise Error(f"the knowledge base is damaged: it lacks {listed(f'induct.{name}' for name in missing)}")
    return version


@contextmanager
def restoring(engine: Engine, *, rows_only: bool) -> Iterator[None]:
    """Wrap a statement that copies a whole database into this one. Call it inside `Engine.writing()`.

    The copy may bring its own knowledge base, so an unused one is dropped first, and the new one is migrated
    afterwards. `rows_only` means that the statement copies rows into the existing tables, and creates none.
    """
    format_table, is_unused = f"{CATALOG}.induct.format", _is_unused(engine)
    if rows_only:
        engine.run(f"DELETE FROM {format_table}")
    elif is_unused:
        engine.run(f"DROP SCHEMA {CATALOG}.induct CASCADE; DROP SCHEMA IF EXISTS {CATALOG}.predict")
    try:
        yield
    except SqlError as error:
        reserved_names = ("induct", *tables_in(FORMAT_VERSION))
        if not is_unused and any(f'"{name}" already exists' in error.message for name in reserved_names):
            raise Error("both databases hold a knowledge base; restore into a new file, or IMPORT MODEL") from None
        raise
    if not (existing := _existing_tables(engine)):
        engine.run(_schema_sql(CATALOG))
    else:
        # A copy of only the schema leaves induct.format empty, so its format is inferred from the tables it has.
        matching = [version for version in range(1, FORMAT_VERSION + 1) if existing.issuperset(tables_in(version))]
        engine.run(
            f"INSERT INTO {format_table} SELECT {max(matching, default=1)} WHERE NOT EXISTS (FROM {format_table})"
        )
    _migrate(engine, CATALOG, _checked_version(engine))


def _is_unused(engine: Engine) -> bool:
    """Whether the schemas `induct` and `predict` hold nothing but the empty tables that opening the file created."""
    in_schemas = f"database_name = {literal(CATALOG)} AND lower(schema_name) IN ('induct', 'predict')"
    object_kinds = ("tables", "views", "functions", "sequences", "types")
    n_objects = " + ".join(f"(SELECT count(*) FROM duckdb_{kind}() WHERE {in_schemas})" for kind in object_kinds)
    tables = tables_in(FORMAT_VERSION)
    n_rows = " + ".join(f"(SELECT count(*) FROM {CATALOG}.induct.{table})" for table in tables if table != "format")
    return engine.run(f"SELECT {n_objects}, {n_rows}") == [(len(tables), 0)]

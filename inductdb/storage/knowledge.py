"""The knowledge base: versioned, immutable models as rows under `induct`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from inductdb.errors import Error, OpenError, suggestion
from inductdb.models import Model, Provenance, Stored, caseless, literal, quoted
from inductdb.models.kinds import TABLES, checksum, from_records, tables_of, to_records
from inductdb.models.records import Record
from inductdb.resources import read_resource
from inductdb.storage.dialect import core_connection
from inductdb.storage.engine import CATALOG, Engine, SqlError
from inductdb.wording import listed

FORMAT_VERSION = 1
_ALL_TABLES = ("format", "names", "models", *TABLES)
_EMPTY_CATALOG = "inductdb_empty"


class KnowledgeBase:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._catalog = CATALOG
        self._columns: dict[str, dict[str, str]] = {}
        try:
            self._open()
        except Error as error:
            engine.close()
            raise OpenError(error.message) from None

    def _open(self) -> None:
        engine = self._engine
        present = self._present_tables()
        if "format" in present:
            self._check_format(present)
        elif clashing := present.intersection(_ALL_TABLES):
            raise Error(f"induct.{min(clashing)} exists, but induct.format does not: this is no knowledge base of ours")
        elif engine.read_only:
            # Nothing may be added to the file, so an empty knowledge base stands in.
            self._catalog = _EMPTY_CATALOG
            engine.run(f"ATTACH ':memory:' AS {_EMPTY_CATALOG}; USE {_EMPTY_CATALOG}; {read_resource('schema.sql')}")
            engine.run(f"SET search_path = '{CATALOG}.main,{_EMPTY_CATALOG}.induct'")
        else:
            with engine.writing():
                engine.run(read_resource("schema.sql"))

    def _present_tables(self) -> set[str]:
        in_schema = f"database_name = {literal(CATALOG)} AND lower(schema_name) = 'induct'"
        return {
            name for (name,) in self._engine.run(f"SELECT lower(table_name) FROM duckdb_tables() WHERE {in_schema}")
        }

    @contextmanager
    def restoring(self, *, rows_only: bool) -> Iterator[None]:
        """While a whole database is copied in, a knowledge base that was never used makes way for the copy's.

        Call this while writing.
        """
        engine, marker = self._engine, self.relation("format")
        is_unused = self._is_unused()
        if rows_only:
            engine.run(f"DELETE FROM {marker}")
        elif is_unused:
            engine.run(f"DROP SCHEMA {CATALOG}.induct CASCADE; DROP SCHEMA IF EXISTS {CATALOG}.predict")
        try:
            yield
        except SqlError as error:
            if not is_unused and any(f'"{name}" already exists' in error.message for name in ("induct", *_ALL_TABLES)):
                raise Error("both databases hold a knowledge base; restore into a new file, or IMPORT MODEL") from None
            raise
        self._columns.clear()
        if not self._present_tables():
            [(search_path,)] = engine.run("SELECT current_setting('search_path')")
            engine.run(f"USE {CATALOG}; {read_resource('schema.sql')} SET search_path = {literal(search_path)}")
        engine.run(f"INSERT INTO {marker} SELECT {FORMAT_VERSION} WHERE NOT EXISTS (FROM {marker})")
        self._check_format(self._present_tables())

    def _is_unused(self) -> bool:
        """Whether its two schemas hold nothing but the empty tables that opening the file made."""
        ours = f"database_name = {literal(CATALOG)} AND lower(schema_name) IN ('induct', 'predict')"
        listings = ("tables", "views", "functions", "sequences", "types")
        counts = " + ".join(f"(SELECT count(*) FROM duckdb_{each}() WHERE {ours})" for each in listings)
        [(entries,)] = self._engine.run(f"SELECT {counts}")
        return entries == len(_ALL_TABLES) and not self._engine.run(f"FROM {self.relation('names')} LIMIT 1")

    def _check_format(self, present: set[str]) -> None:
        match self._engine.run(f"SELECT TRY_CAST(version AS BIGINT) FROM {self.relation('format')}"):
            case [(int(version),)] if version > FORMAT_VERSION:
                raise Error(
                    f"the knowledge base has format {version}, which is newer than this release reads "
                    f"({FORMAT_VERSION}); upgrade inductdb"
                )
            case [(version,)] if version == FORMAT_VERSION:
                if absent := sorted(set(_ALL_TABLES) - present):
                    raise Error(
                        f"the knowledge base is damaged: it lacks {listed(f'induct.{name}' for name in absent)}"
                    )
            case _:
                raise Error("the knowledge base is damaged: induct.format must hold one format version")

    def relation(self, table: str) -> str:
        return f"{self._catalog}.induct.{table}"

    def names(self) -> list[str]:
        models = self._table("models")
        return sorted({row["name"] for row in self._run(sa.select(models.c.name))})

    def versions(self, name: str) -> list[Record]:
        """A model's rows of induct.models, oldest first."""
        models = self._table("models")
        rows = self._run(sa.select(models).where(_same_name(models.c.name, name)).order_by(models.c.version.asc()))
        return [row for row in rows if caseless(row["name"]) == caseless(name)]

    def find(self, name: str, version: int | None) -> Record:
        rows = self.versions(name)
        if not rows:
            known = self.names()
            hint = suggestion(name, known) or ("; SHOW MODELS lists them" if known else "; none is stored yet")
            raise Error(f'no model "{name}"{hint}')
        matching = [row for row in rows if version in (None, row["version"])]
        if not matching:
            raise Error(f'"{name}" has no version {version}; it has {listed(row["version"] for row in rows)}')
        return matching[-1]

    def load(self, name: str, version: int | None = None) -> Stored[Model]:
        row = self.find(name, version)
        name, version = row["name"], row["version"]
        try:
            records = {table: self._rows_of(table, name, version) for table in tables_of(row["kind"])}
            if checksum(records) != row["checksum"]:
                raise Error("its rows under induct were changed by hand")
            model = from_records(row["kind"], records)
            provenance = Provenance(**{field.name: row[field.name] for field in fields(Provenance)})
        except SqlError:
            raise
        except (Error, KeyError, TypeError) as fault:
            raise Error(f"model {name}@{version} is damaged: {fault}; drop it, and learn or import it again") from None
        return Stored(name, version, model, provenance)

    def store(self, name: str, model: Model, provenance: Provenance) -> Stored[Model]:
        """Add the next version of a name. Call this while writing."""
        names = self._table("names")
        used = [
            row
            for row in self._run(sa.select(names).where(_same_name(names.c.name, name)))
            if caseless(row["name"]) == caseless(name)
        ]
        living = self.versions(name)
        version = 1 + max([0, *(row["last_version"] for row in used), *(row["version"] for row in living)])
        name = living[0]["name"] if living else name
        self._run(sa.delete(names).where(_exactly(names.c.name).in_([row["name"] for row in used])))
        self._insert("names", [{"name": name, "last_version": version}])
        records = to_records(model)
        summary = {"kind": model.kind, "target": model.target.name, "size": model.size, "conditions": model.conditions}
        header = {"name": name, "version": version, **summary, **vars(provenance), "checksum": checksum(records)}
        self._insert("models", [header | {"options": json.loads(provenance.options)}])
        for table, rows in records.items():
            self._insert(table, [{"model": name, "version": version, **row} for row in rows])
        return Stored(name, version, model, provenance)

    def drop(self, name: str, versions: Sequence[int]) -> None:
        for table in map(self._table, (*TABLES, "models")):
            owner = table.c.name if table.name == "models" else table.c.model
            self._run(sa.delete(table).where(_exactly(owner) == name, table.c.version.in_(versions)))

    @cached_property
    def _core(self) -> sa.Connection:
        return core_connection(self._engine)

    def _run(self, statement: sa.Executable) -> list[Record]:
        return [dict(row) for row in self._core.execute(statement).mappings().all()]

    def _types(self, table: str) -> dict[str, str]:
        # Read from the file, so that schema.sql stays the only definition.
        if table not in self._columns:
            self._columns[table] = self._engine.columns(self.relation(table))
        return self._columns[table]

    def _table(self, name: str) -> sa.TableClause:
        columns: Iterator[sa.ColumnClause[Any]] = (
            sa.column(sa.quoted_name(column, quote=True)) for column in self._types(name)
        )
        return sa.table(name, *columns, schema=sa.quoted_name(f"{self._catalog}.induct", quote=False))

    def _rows_of(self, name: str, model: str, version: int) -> list[Record]:
        table = self._table(name)
        content = [column for column in table.c if column.name not in ("model", "version")]
        owned = sa.select(*content).where(_exactly(table.c.model) == model, table.c.version == version)
        return self._run(owned.order_by(*(table.c[key].asc() for key in TABLES[name])))

    def _insert(self, name: str, rows: list[Record]) -> None:
        # All rows travel as one JSON value: executemany is hundreds of times slower.
        if rows:
            shape = {column: self._types(name)[column] for column in rows[0]}
            parsed = sa.func.from_json_strict(
                json.dumps(rows, default=str), sa.literal_column(literal(json.dumps([shape])))
            )
            unnested = sa.select(sa.func.unnest(parsed).label("fields")).subquery()
            values: Any = sa.select(*(sa.literal_column(f"fields.{quoted(column)}") for column in shape)).select_from(
                unnested
            )
            self._run(sa.insert(self._table(name)).from_select(list(shape), values))


def _same_name(column: sa.ColumnElement[Any], name: str) -> sa.ColumnElement[bool]:
    return sa.func.lower(column) == sa.func.lower(name)


def _exactly(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    """A column of text, out of the reach of the session's default collation."""
    return column.collate("C")

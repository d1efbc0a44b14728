"""The knowledge base: versioned, immutable models as rows under `induct`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from inductdb.errors import Error, OpenError, suggestion
from inductdb.models import Model, Provenance, Stored, Summary, caseless, literal, quoted
from inductdb.models.kinds import TABLES, checksum, from_records, tables_of, to_records
from inductdb.models.records import Record
from inductdb.storage import formats
from inductdb.storage.dialect import core_connection
from inductdb.storage.engine import Engine, SqlError
from inductdb.wording import listed

_ORDER = TABLES | {"summaries": ("attribute",)}


class KnowledgeBase:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._columns: dict[str, dict[str, str]] = {}
        try:
            self._catalog = formats.prepare(engine)
        except Error as error:
            engine.close()
            raise OpenError(error.message) from None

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
        present = self._tables()
        try:
            records = {each: self._rows_of(each, name, version) for each in tables_of(row["kind"]) if each in present}
            if checksum(records) != row["checksum"]:
                raise Error("its rows under induct were changed by hand")
            model = from_records(row["kind"], records)
            provenance = Provenance(**{field.name: row[field.name] for field in fields(Provenance)})
        except SqlError:
            raise
        except (Error, KeyError, TypeError) as fault:
            raise Error(f"model {name}@{version} is damaged: {fault}; drop it, and learn or import it again") from None
        summaries = self._rows_of("summaries", name, version) if "summaries" in present else []
        return Stored(name, version, model, provenance, tuple(Summary(**each) for each in summaries))

    def store(self, name: str, model: Model, provenance: Provenance, summaries: Sequence[Summary]) -> Stored[Model]:
        """Add the next version of a name. Call this while writing."""
        formats.upgrade(self._engine, model.format_version)
        if model.format_version > 1:
            formats.admit(self._engine, model.kind)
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
        if "summaries" in self._tables():  # they alone are no reason to upgrade a file
            records["summaries"] = list(map(vars, summaries))
        for table, rows in records.items():
            self._insert(table, [{"model": name, "version": version, **row} for row in rows])
        return Stored(name, version, model, provenance, tuple(summaries))

    def drop(self, name: str, versions: Sequence[int]) -> None:
        for table in map(self._table, (each for each in self._tables() if each in (*_ORDER, "models"))):
            owner = table.c.name if table.name == "models" else table.c.model
            self._run(sa.delete(table).where(_exactly(owner) == name, table.c.version.in_(versions)))

    def _tables(self) -> list[str]:
        return formats.tables_in(formats.version_of(self._engine, self._catalog))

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
        return self._run(owned.order_by(*(table.c[key].asc() for key in _ORDER[name])))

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

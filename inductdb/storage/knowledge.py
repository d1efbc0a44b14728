"""The knowledge base: stores models as rows in the schema `induct`, and loads them again.

A stored model never changes. Storing under a name that exists adds the next version of that name. Each version has one
row in induct.models, and further rows in the other tables of schema.sql. Call the methods that change anything inside
`Engine.writing()`.
"""

import json
from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from inductdb.errors import Error, suggestion
from inductdb.models import APPROVED, LATEST, Model, Outputs, Provenance, Stored, Summary, TrainingSpec, Version
from inductdb.models.kinds import TABLES, checksum, from_records, tables_of, to_records
from inductdb.models.records import Record, Records
from inductdb.storage import macros
from inductdb.storage.engine import Engine, SqlError
from inductdb.storage.knowledge_tables import KnowledgeTables, exact_collation
from inductdb.storage.scouts import Scouts
from inductdb.wording import listed

# The tables that hold parts of a version, each with the columns that put its rows in order.
_SORT_COLUMNS = TABLES | {
    "summaries": ("attribute",),
    "shareable_edges": ("attribute",),
    "outputs": ("rows",),
    "specs": ("spec",),
}


class KnowledgeBase:
    def __init__(self, engine: Engine, catalog: str) -> None:
        """The catalog must hold the tables in the current format. `formats.prepare` sees to that."""
        self._engine, self._tables = engine, KnowledgeTables(engine, catalog)
        self.scouts = Scouts(self._tables)

    def rebuild_macros(self) -> None:
        """Create all macros again after a migration, so that they check their input as this release does."""
        for name in self.names():
            if not macros.is_ours(self._engine, name):
                continue
            try:
                stored = self.load(name, self.macro_version(name))
            except SqlError:
                raise
            except Error:
                continue  # a damaged model must not keep the file from opening; using it reports the damage
            macros.replace(self._engine, name, stored.macros())

    def relation(self, table: str) -> str:
        """Return the full name of one of the knowledge base's tables, for use in SQL."""
        return self._tables.relation(table)

    def names(self) -> list[str]:
        models = self._tables.table("models")
        return sorted({row["name"] for row in self._tables.run(sa.select(models.c.name))})

    def lineage(self, name: str, version: int) -> list[Record]:
        """Return the rows of induct.models for a version, for the one that it was made from, and so on."""
        versions = [self.find(name, version)]
        while (parent := self.parent_row(versions[-1])) and parent not in versions:
            versions.append(parent)
        return versions

    def parent_row(self, row: Record) -> Record | None:
        """Given a row of induct.models, return the row of the version that it was derived from, if that is stored."""
        if row["parent"] is None:
            return None
        name, _, version = row["parent"].rpartition("@")
        parent = next((candidate for candidate in self.versions(name) if str(candidate["version"]) == version), None)
        if parent and row["imported"]:
            # The real parent was in another database. A model of that name here can be it only if it was imported too.
            could_be_parent = parent["imported"] and parent["created_at"] <= row["created_at"]
            return parent if could_be_parent else None
        return parent

    def versions(self, name: str) -> list[Record]:
        """Return a model's rows of induct.models, oldest first."""
        return self._tables.rows_named("models", name, "version")

    def approvals(self, name: str) -> list[Record]:
        """Return a model's rows of induct.approvals, oldest first."""
        return self._tables.rows_named("approvals", name, "approved_at")

    def approved(self, name: str) -> int | None:
        """Return the number of the version that was approved last, if any was."""
        approvals = self.approvals(name)
        return approvals[-1]["version"] if approvals else None

    def approve(self, stored: Stored[Model], note: str | None) -> Record:
        """Record the approval of a version, and return the new row of induct.approvals."""
        # Approvals are ordered by time, so this one must follow the others even if the clock has been set back.
        just_after_others = (row["approved_at"] + timedelta(microseconds=1) for row in self.approvals(stored.name))
        approved_at = max([datetime.now(UTC).replace(tzinfo=None), *just_after_others])
        row = {"name": stored.name, "version": stored.version, "approved_at": approved_at, "note": note}
        self._tables.insert("approvals", [row])
        return row

    def macro_version(self, name: str) -> int | None:
        """Return the version that a model's macros run: the approved one, or the newest if none was ever approved."""
        if approved := self.approved(name):
            return approved
        if self._is_withdrawn(name):
            return None
        versions = self.versions(name)
        return versions[-1]["version"] if versions else None

    def _is_withdrawn(self, name: str) -> bool:
        """Whether a model's approved versions were all dropped. It then has no macros until another is approved."""
        return bool(self._tables.rows_named("withdrawn", name, "name"))

    def find(self, name: str, version: Version) -> Record:
        """Return a version's row of induct.models, or raise an Error that says what there is instead."""
        rows = self.versions(name)
        if not rows:
            known = self.names()
            hint = suggestion(name, known) or ("; SHOW MODELS lists them" if known else "; none is stored yet")
            raise Error(f'no model "{name}"{hint}')
        if version == APPROVED and (version := self.approved(name)) is None:
            raise Error(f'no version of "{name}" is approved; APPROVE MODEL approves one')
        matching = [row for row in rows if version in (None, LATEST, row["version"])]
        if not matching:
            raise Error(f'"{name}" has no version {version}; it has {listed(row["version"] for row in rows)}')
        return matching[-1]

    def load(self, name: str, version: Version = None) -> Stored[Model]:
        """Load a version of a model, by default the newest, and check it against its checksum."""
        row = self.find(name, version)
        name, version = row["name"], row["version"]
        try:
            records = {table: self._rows_of(table, name, version) for table in tables_of(row["kind"])}
            if checksum(records) != row["checksum"]:
                raise Error("its rows under induct were changed by hand")
            model = from_records(row["kind"], records)
            provenance = Provenance(**{field.name: row[field.name] for field in fields(Provenance)})
            [spec_row] = self._rows_of("specs", name, version)
            spec = TrainingSpec.from_record(json.loads(spec_row["spec"]), model)
        except SqlError:
            raise
        except (Error, KeyError, TypeError, ValueError) as cause:
            raise Error(f"model {name}@{version} is damaged: {cause}; drop it, and learn or import it again") from None
        summaries = self._load_summaries(name, version)
        output_rows = self._rows_of("outputs", name, version)
        outputs = Outputs(**output_rows[0]) if output_rows else None
        is_approved = self.approved(name) == version
        return Stored(name, version, model, provenance, spec, summaries, is_approved, outputs)

    def _load_summaries(self, name: str, version: int) -> tuple[Summary, ...]:
        edges = {row["attribute"]: row["edges"] for row in self._rows_of("shareable_edges", name, version)}
        rows = self._rows_of("summaries", name, version)
        return tuple(Summary(**row, shareable_edges=edges.get(row["attribute"])) for row in rows)

    def store(self, draft: Stored[Model]) -> Stored[Model]:
        """Store a model as the next version of its name, and return it with that version. The draft's is ignored."""
        name, version = self._allocate_version(draft.name)
        model, provenance = draft.model, draft.provenance
        records = to_records(model)
        model_row = {
            "name": name,
            "version": version,
            "kind": model.kind,
            "target": model.target.name,
            "size": model.size,
            "conditions": model.conditions,
            **vars(provenance),
            "options": json.loads(provenance.options),
            "checksum": checksum(records),
        }
        self._tables.insert("models", [model_row])
        # The summaries and the training spec are not covered by the checksum.
        records |= _summary_records(draft) | {"specs": [{"spec": draft.spec.to_record()}]}
        for table, rows in records.items():
            self._tables.insert(table, [{"model": name, "version": version, **row} for row in rows])
        return replace(draft, name=name, version=version, is_approved=False)

    def _allocate_version(self, name: str) -> tuple[str, int]:
        """Reserve the next version number. Return it with the name, in the case that any existing versions use.

        induct.names remembers the last number even after DROP MODEL, so that no number is used twice.
        """
        counters = self._tables.rows_named("names", name, "last_version")
        existing = self.versions(name)
        used_numbers = [row["last_version"] for row in counters] + [row["version"] for row in existing]
        version = max([0, *used_numbers]) + 1
        if existing:
            name = existing[0]["name"]
        names = self._tables.table("names")
        self._tables.run(sa.delete(names).where(exact_collation(names.c.name).in_([row["name"] for row in counters])))
        self._tables.insert("names", [{"name": name, "last_version": version}])
        return name, version

    def drop(self, name: str, versions: Sequence[int]) -> None:
        """Delete some versions of a model from every table."""
        was_ever_approved = bool(self.approvals(name)) or self._is_withdrawn(name)
        for table in map(self._tables.table, (*_SORT_COLUMNS, "models", "approvals")):
            name_column = table.c.name if "name" in table.c else table.c.model
            is_dropped = sa.and_(exact_collation(name_column) == name, table.c.version.in_(versions))
            self._tables.run(sa.delete(table).where(is_dropped))
        withdrawn = self._tables.table("withdrawn")
        self._tables.run(sa.delete(withdrawn).where(exact_collation(withdrawn.c.name) == name))
        # Dropping the approved version must not put one that nobody approved into use.
        if was_ever_approved and self.versions(name) and not self.approvals(name):
            self._tables.insert("withdrawn", [{"name": name}])

    def _rows_of(self, table_name: str, name: str, version: int) -> list[Record]:
        """Return a version's rows of one table, in order, without the columns `model` and `version`."""
        return self._tables.rows_of_version(table_name, name, version, _SORT_COLUMNS[table_name])


def _summary_records(stored: Stored[Model]) -> Records:
    """Return the rows that describe the training data, and what the model predicted for it, by table."""
    records: Records = {
        "summaries": [],
        "shareable_edges": [],
        "outputs": [vars(stored.outputs)] if stored.outputs else [],
    }
    for summary in stored.summaries:
        row = dict(vars(summary))
        if edges := row.pop("shareable_edges"):
            records["shareable_edges"].append({"attribute": summary.attribute, "edges": edges})
        records["summaries"].append(row)
    return records

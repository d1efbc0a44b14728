"""The knowledge base: versioned, immutable models as rows under `induct`."""

import json
from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from inductdb.errors import Error, OpenError, suggestion
from inductdb.models import APPROVED, LATEST, Model, Outputs, Provenance, Stored, Summary, TrainingSpec, Version
from inductdb.models.kinds import TABLES, checksum, from_records, tables_of, to_records
from inductdb.models.records import Record, Records
from inductdb.storage import formats, macros
from inductdb.storage.core import Tables, exactly
from inductdb.storage.engine import CATALOG, Engine, SqlError
from inductdb.storage.scouts import Scouts
from inductdb.wording import listed

_ORDER = TABLES | {
    "summaries": ("attribute",),
    "shareable_edges": ("attribute",),
    "outputs": ("rows",),
    "specs": ("spec",),
}


class KnowledgeBase:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._core = Tables(engine, CATALOG)
        try:
            self._core = Tables(engine, formats.prepare(engine, self._renew_macros))
        except Error as error:
            engine.close()
            raise OpenError(error.message) from None
        self.scouts = Scouts(self._core)

    def _renew_macros(self) -> None:
        """A release's macros hold its checks of the input, so those of an earlier release are made again."""
        for name in self.names():
            if macros.is_ours(self._engine, name):
                try:
                    stored = self.load(name, self.macro_version(name))
                except SqlError:
                    raise
                except Error:
                    continue  # a damaged model must not keep the file from opening; using it reports the damage
                macros.replace(self._engine, name, stored.macros())

    def relation(self, table: str) -> str:
        return self._core.relation(table)

    def names(self) -> list[str]:
        models = self._core.table("models")
        return sorted({row["name"] for row in self._core.run(sa.select(models.c.name))})

    def parent_of(self, row: Record) -> Record | None:
        """The version that one was made from, if that is here."""
        if row["parent"] is None:
            return None
        name, _, version = row["parent"].rpartition("@")
        parent = next((each for each in self.versions(name) if str(each["version"]) == version), None)
        # An imported model's parent lived in another database, whatever is named so here.
        if parent and row["imported"] and not (parent["imported"] and parent["created_at"] <= row["created_at"]):
            return None
        return parent

    def versions(self, name: str) -> list[Record]:
        """A model's rows of induct.models, oldest first."""
        return self._core.named("models", name, "version")

    def approvals(self, name: str) -> list[Record]:
        """A model's rows of induct.approvals, oldest first."""
        return self._core.named("approvals", name, "approved_at")

    def approved(self, name: str) -> int | None:
        return next((row["version"] for row in reversed(self.approvals(name))), None)

    def approve(self, stored: Stored[Model], note: str | None) -> Record:
        """Call this while writing."""
        # The last approval must also be the latest, whatever the clock does.
        earliest = (row["approved_at"] + timedelta(microseconds=1) for row in self.approvals(stored.name))
        moment = max([datetime.now(UTC).replace(tzinfo=None), *earliest])
        row = {"name": stored.name, "version": stored.version, "approved_at": moment, "note": note}
        self._core.insert("approvals", [row])
        return row

    def macro_version(self, name: str) -> int | None:
        """The version that a name's macros run: the approved one, or the newest if none was ever approved."""
        if (approved := self.approved(name)) or self._core.named("withdrawn", name, "name"):
            return approved
        return next((row["version"] for row in reversed(self.versions(name))), None)

    def find(self, name: str, version: Version) -> Record:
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
        except (Error, KeyError, TypeError, ValueError) as fault:
            raise Error(f"model {name}@{version} is damaged: {fault}; drop it, and learn or import it again") from None
        edges = {row["attribute"]: row["edges"] for row in self._rows_of("shareable_edges", name, version)}
        summaries = tuple(
            Summary(**row, shareable_edges=edges.get(row["attribute"]))
            for row in self._rows_of("summaries", name, version)
        )
        outputs = next((Outputs(**row) for row in self._rows_of("outputs", name, version)), None)
        return Stored(name, version, model, provenance, spec, summaries, self.approved(name) == version, outputs)

    def store(self, draft: Stored[Model]) -> Stored[Model]:
        """Add a model as the next version of its name, whatever version it says. Call this while writing."""
        names, model, provenance = self._core.table("names"), draft.model, draft.provenance
        used = self._core.named("names", draft.name, "last_version")
        living = self.versions(draft.name)
        version = 1 + max([0, *(row["last_version"] for row in used), *(row["version"] for row in living)])
        name = living[0]["name"] if living else draft.name
        self._core.run(sa.delete(names).where(exactly(names.c.name).in_([row["name"] for row in used])))
        self._core.insert("names", [{"name": name, "last_version": version}])

        records = to_records(model)
        summary = {"kind": model.kind, "target": model.target.name, "size": model.size, "conditions": model.conditions}
        header = {"name": name, "version": version, **summary, **vars(provenance), "checksum": checksum(records)}
        self._core.insert("models", [header | {"options": json.loads(provenance.options)}])
        records |= _profile_records(draft) | {"specs": [{"spec": draft.spec.to_record()}]}
        for table, rows in records.items():
            self._core.insert(table, [{"model": name, "version": version, **row} for row in rows])
        return replace(draft, name=name, version=version, is_approved=False)

    def drop(self, name: str, versions: Sequence[int]) -> None:
        """Call this while writing."""
        was_under_approval = bool(self.approvals(name) or self._core.named("withdrawn", name, "name"))
        for table in map(self._core.table, (*_ORDER, "models", "approvals")):
            owner = table.c.name if "name" in table.c else table.c.model
            self._core.run(sa.delete(table).where(exactly(owner) == name, table.c.version.in_(versions)))
        withdrawn = self._core.table("withdrawn")
        self._core.run(sa.delete(withdrawn).where(exactly(withdrawn.c.name) == name))
        if was_under_approval and self.versions(name) and not self.approvals(name):
            self._core.insert("withdrawn", [{"name": name}])

    def _rows_of(self, name: str, model: str, version: int) -> list[Record]:
        table = self._core.table(name)
        content = [column for column in table.c if column.name not in ("model", "version")]
        owned = sa.select(*content).where(exactly(table.c.model) == model, table.c.version == version)
        return self._core.run(owned.order_by(*(table.c[key].asc() for key in _ORDER[name])))


def _profile_records(stored: Stored[Model]) -> Records:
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

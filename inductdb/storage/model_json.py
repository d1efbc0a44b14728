"""Writes a stored model as a JSON document, and reads one back, for EXPORT MODEL and IMPORT MODEL.

The document holds the same rows as the knowledge base, in one list for each table.
"""

import json
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar

from inductdb.errors import Error
from inductdb.models import Model, Predictor, Provenance, Stored, TrainingSpec
from inductdb.models.kinds import TABLES, checksum, from_records, to_records
from inductdb.models.records import check_type
from inductdb.storage.formats import FORMAT_VERSION
from inductdb.storage.json_summaries import read_outputs, read_summary
from inductdb.storage.migrations import MIGRATIONS

T = TypeVar("T")
_FORMAT = "inductdb model"


def to_json(stored: Stored[Model]) -> str:
    records = to_records(stored.model)
    provenance = vars(stored.provenance) | {"options": json.loads(stored.provenance.options)}
    del provenance["imported"]
    document = {
        "format": _FORMAT,
        "format_version": FORMAT_VERSION,
        "name": stored.name,
        "version": stored.version,
        "approved": stored.is_approved,
        "kind": stored.model.kind,
        "provenance": provenance,
        "spec": stored.spec.to_record(),
        "checksum": checksum(records),
        "summaries": list(map(vars, stored.summaries)),
        "outputs": stored.outputs and vars(stored.outputs),
        **{table: rows for table, rows in records.items() if rows},
    }
    return json.dumps(document, indent=1, ensure_ascii=False, default=str) + "\n"


def from_json(content: bytes) -> Stored[Model]:
    """Read a model from a document of any format up to the current one. Raise an Error if anything is wrong with it."""
    try:
        document = json.loads(content)
        json.dumps(document, ensure_ascii=False, allow_nan=False).encode()  # fails on NaN and on lone surrogates
    except (ValueError, RecursionError) as cause:
        raise Error(f"it is damaged, or not JSON ({cause})") from None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise Error("it is JSON, but not a model that EXPORT MODEL wrote")
    version = document.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        raise Error(f"its format {version} is newer than this release reads ({FORMAT_VERSION}); upgrade inductdb")
    try:
        if type(version) is not int or version < 1:
            raise ValueError(f"there is no format {version}")
        for from_version in range(version, FORMAT_VERSION):
            document = MIGRATIONS[from_version].migrate_document(document)
        return _read_document(document)
    except KeyError as key:
        raise Error(f"it is damaged: it lacks {key}") from None
    except (Error, TypeError, ValueError, OverflowError) as cause:
        raise Error(f"it is damaged: {cause}") from None


def _read_document(document: dict[str, Any]) -> Stored[Model]:
    """Read a document in the current format."""
    records = {table: check_type(document.get(table, []), list) for table in TABLES}
    if checksum(records) != document["checksum"]:
        raise ValueError("the model does not match its checksum; ALTER MODEL is the way to edit one")
    name = check_type(document["name"], str)
    model = from_records(document["kind"], records)
    if not name or "\0" in name:
        raise ValueError("its name is empty, or holds a NUL")
    summaries = tuple(read_summary(summary, model) for summary in check_type(document["summaries"], list))
    provenance = _read_provenance(document["provenance"])
    spec = TrainingSpec.from_record(document["spec"], model)
    stored = Stored(name, check_type(document["version"], int), model, provenance, spec, summaries)
    if document["outputs"] is None:
        return stored
    return replace(stored, outputs=read_outputs(document["outputs"], stored.as_kind(Predictor).model))


def _read_provenance(record: dict[str, Any]) -> Provenance:
    def optional(field: str, kind: type[T]) -> T | None:
        return None if record[field] is None else check_type(record[field], kind)

    return Provenance(
        operator=check_type(record["operator"], str),
        source=optional("source", str),
        parent=optional("parent", str),
        options=json.dumps(check_type(record["options"], dict)),
        statement=check_type(record["statement"], str),
        fidelity=optional("fidelity", float),
        training_rows=optional("training_rows", int),
        fingerprint=optional("fingerprint", str),
        created_at=datetime.fromisoformat(record["created_at"]),
        seconds=check_type(record["seconds"], float),
        imported=True,
    )

"""A stored model as a JSON document."""

import json
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar

from inductdb.errors import Error
from inductdb.models import Model, Predictor, Provenance, Stored, TrainingSpec
from inductdb.models.kinds import TABLES, checksum, from_records, to_records
from inductdb.models.records import typed
from inductdb.storage.migrations import FORMAT_VERSION, MIGRATIONS
from inductdb.storage.portable_profiles import read_outputs, read_summary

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
    try:
        document = json.loads(content)
        json.dumps(document, ensure_ascii=False, allow_nan=False).encode()  # refuses NaN and half characters
    except (ValueError, RecursionError) as fault:
        raise Error(f"it is damaged, or not JSON ({fault})") from None
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise Error("it is JSON, but not a model that EXPORT MODEL wrote")
    version = document.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        raise Error(f"its format {version} is newer than this release reads ({FORMAT_VERSION}); upgrade inductdb")
    try:
        if type(version) is not int or version < 1:
            raise ValueError(f"there is no format {version}")
        for older in range(version, FORMAT_VERSION):
            document = MIGRATIONS[older].migrated_document(document)
        records = {table: typed(document.get(table, []), list) for table in TABLES}
        if checksum(records) != document["checksum"]:
            raise ValueError("the model does not match its checksum; ALTER MODEL is the way to edit one")
        name, model = typed(document["name"], str), from_records(document["kind"], records)
        if not name or "\0" in name:
            raise ValueError("its name is empty, or holds a NUL")
        summaries = tuple(read_summary(summary, model) for summary in typed(document["summaries"], list))
        provenance, spec = _provenance(document["provenance"]), TrainingSpec.from_record(document["spec"], model)
        stored = Stored(name, typed(document["version"], int), model, provenance, spec, summaries)
        if document["outputs"] is None:
            return stored
        return replace(stored, outputs=read_outputs(document["outputs"], stored.taken_as(Predictor).model))
    except KeyError as absent:
        raise Error(f"it is damaged: it lacks {absent}") from None
    except (Error, TypeError, ValueError, OverflowError) as fault:
        raise Error(f"it is damaged: {fault}") from None


def _provenance(given: dict[str, Any]) -> Provenance:
    def optional(field: str, kind: type[T]) -> T | None:
        return None if given[field] is None else typed(given[field], kind)

    return Provenance(
        operator=typed(given["operator"], str),
        source=optional("source", str),
        parent=optional("parent", str),
        options=json.dumps(typed(given["options"], dict)),
        statement=typed(given["statement"], str),
        fidelity=optional("fidelity", float),
        training_rows=optional("training_rows", int),
        fingerprint=optional("fingerprint", str),
        created_at=datetime.fromisoformat(given["created_at"]),
        seconds=typed(given["seconds"], float),
        imported=True,
    )

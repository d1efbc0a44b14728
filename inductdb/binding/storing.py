"""Adding a model to the knowledge base."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from time import perf_counter
from typing import Any

from inductdb.binding.context import Context, Outcome
from inductdb.binding.sources import Relation
from inductdb.models import Model, Provenance, Stored, Summary, caseless, identifier
from inductdb.storage import macros
from inductdb.storage.tables import fingerprint


def provenance_of(
    model: Model,
    operator: str,
    options: Mapping[str, Any],
    context: Context,
    *,
    source: Relation | None,
    parent: Stored[Model] | None = None,
    fidelity: float | None = None,
) -> Provenance:
    """A new model's history. With no source at hand, it inherits what its parent knew of one."""
    inherited = parent.provenance if parent and not source else None
    digest = fingerprint(context.engine, source.sql) if source else inherited.fingerprint if inherited else None
    before = parent.provenance if parent else None
    if source and before and before.source == source.text and before.fingerprint != digest:
        context.notice(f"the rows of {source.title} have changed since {parent} was made; the counts are of today's")
    return Provenance(
        operator=operator,
        source=source.text if source else inherited.source if inherited else None,
        parent=str(parent) if parent else None,
        options=json.dumps(options),
        statement=context.statement,
        fidelity=fidelity,
        training_rows=sum(model.target.rows),
        fingerprint=digest,
        created_at=datetime.now(UTC).replace(tzinfo=None),
        seconds=perf_counter() - context.started,
        imported=bool(inherited and inherited.imported),
    )


def store(
    name: str, model: Model, provenance: Provenance, context: Context, summaries: Sequence[Summary] = ()
) -> Outcome:
    definitions = model.macros()
    engine = context.engine
    with engine.writing():
        stored = context.knowledge.store(
            name, model, provenance, [each for each in summaries if each.attribute in model.used]
        )
        approved = context.knowledge.approved(stored.name)
        is_taken = not approved and macros.replace(engine, stored.name, definitions)
    if approved:
        context.notice(f"the macros go on running {stored.name}@{approved}, until APPROVE MODEL {stored}")
    elif definitions and is_taken:
        context.notice(f"your macro predict.{identifier(name)} stays, and does not run {stored}; PREDICT does")
    elif definitions and caseless(Path(engine.open_files.get(engine, "")).name.partition(".")[0]) == "predict":
        context.notice(
            f"this file is named like the schema of its macros, so other clients say predict.predict.{identifier(name)}"
        )
    if stored.version > 1:
        context.notice(f"{stored.name} was taken, so this is version {stored.version}: {stored}")
    return Outcome(f"SELECT * {context.rows_of('models', stored)}", stored.shown(), made_model=True)

"""Stores a new version of a model in the knowledge base, and updates the macros that run it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from time import perf_counter
from typing import Any

from inductdb.binding.constraints import require_constraints
from inductdb.binding.context import Context, Outcome
from inductdb.binding.profiling import add_profile
from inductdb.binding.sources import Relation, full_name
from inductdb.binding.variables import values_named_in
from inductdb.errors import Error
from inductdb.learners.recording import inherited_options
from inductdb.models import Model, Predictor, Provenance, Stored, TrainingSpec
from inductdb.sql_text import fold_case, identifier, literal
from inductdb.storage import macros
from inductdb.storage.fingerprints import fingerprint
from inductdb.storage.profile import Profile


def store_version(
    name: str,
    model: Model,
    spec: TrainingSpec,
    context: Context,
    *,
    operator: str,
    source: Relation | None,
    options: Mapping[str, Any] | None = None,
    parent: Stored[Model] | None = None,
    fidelity: float | None = None,
    profiles: Sequence[Profile] = (),
) -> Outcome:
    """Record how a new model was made, check it against the constraints of its spec, and store it.

    `operator` names the learner or the statement that made it, and `source` holds the rows that it was counted on.
    Without a source, the new version keeps the source that its parent records. `profiles` is as in `Problem`.
    """
    if source is None or source.is_recorded:
        assert parent is not None
        source_text, source_fingerprint = parent.provenance.source, parent.provenance.fingerprint
        is_imported = parent.provenance.imported
    else:
        own = source.without_terms
        spec = replace(spec, source=full_name(own, context), source_columns=tuple(own.columns))
        source_text, source_fingerprint = _recorded_text(own, context), fingerprint(context.engine, own.sql)
        is_imported = False
    new_options = options or {}
    inherited = {name: value for name, value in inherited_options(spec.learner).items() if name not in new_options}
    provenance = Provenance(
        operator=operator,
        source=source_text,
        parent=str(parent) if parent else None,
        options=json.dumps({**new_options, **inherited, **spec.constraints()}),
        statement=context.statement,
        fidelity=fidelity,
        training_rows=sum(model.target.rows),
        fingerprint=source_fingerprint,
        created_at=datetime.now(UTC).replace(tzinfo=None),
        seconds=perf_counter() - context.started,
        imported=is_imported,
    )
    draft = Stored(name, 0, model, provenance, spec, parent.summaries if parent else ())
    if draft.is_kind(Predictor):
        require_constraints(draft.as_kind(Predictor).model, spec)
        if source is not None:
            draft = add_profile(draft, source, context, profiles, is_counted=not source.is_recorded)
    return store(draft, context)


def _recorded_text(source: Relation, context: Context) -> str:
    """Return the text to record for a source. A query keeps the names of its variables, whose values may be secret."""
    if not source.is_query or source.at is None:
        return source.text
    written = context.as_written(source.at, source.at + len(source.text))
    # DuckDB names a column that has no alias after its expression, with the values in place.
    for name, value in values_named_in(written, context).items():
        for position, column in enumerate(source.columns, 1):
            if literal(value) in column:
                raise Error(
                    f"column {position} of the query has no name, and its expression holds the value of ${name}; "
                    "name it with AS"
                )
    return written


def store(draft: Stored[Model], context: Context) -> Outcome:
    """Store a model as the next version of its name. The macros switch to it, unless the name has had an approval."""
    engine, definitions = context.engine, draft.macros()
    summaries = tuple(summary for summary in draft.summaries if summary.attribute in draft.model.inputs)
    with engine.writing():
        stored = context.knowledge.store(replace(draft, summaries=summaries))
        macro_version = context.knowledge.macro_version(stored.name)
        user_has_macro = macro_version == stored.version and macros.replace(engine, stored.name, definitions)
    name = identifier(stored.name)
    if macro_version is None:
        context.notice(f"{name} has no macros, since its approved version was dropped; APPROVE MODEL makes them")
    elif macro_version != stored.version:
        context.notice(f"the macros go on running {stored.name}@{macro_version}, until APPROVE MODEL {stored}")
    elif definitions and user_has_macro:
        context.notice(f"your macro predict.{name} stays, and does not run {stored}; PREDICT does")
    elif definitions and fold_case(Path(engine.open_files.get(engine, "")).name.partition(".")[0]) == "predict":
        context.notice(f"this file is named like the schema of its macros, so other clients say predict.predict.{name}")
    if stored.version > 1:
        context.notice(f"stored as {stored}, the next version of {stored.name}")
    return Outcome(f"SELECT * {context.rows_of('models', stored)}", stored.display_text(), made_model=True)

"""IMPORT MODEL stores a model that was exported as JSON."""

import json
from dataclasses import replace
from pathlib import Path

from inductdb.binding.context import Context, Outcome
from inductdb.binding.storing import store
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.learners.recording import restore_learner, restore_settings
from inductdb.models import Model, Stored
from inductdb.statements.declaration import Statement
from inductdb.storage.model_json import from_json
from inductdb.storage.open_files import require_no_database


@nodes.node
class ImportModel(nodes.Statement):
    file: nodes.File
    alias: nodes.Name | None = None


def import_model(node: ImportModel, context: Context) -> Outcome:
    context.require_writable()
    try:
        path = Path(node.file.path).expanduser()
        require_no_database(context.engine, path)
        stored = from_json(path.read_bytes())
        _check_options(stored)
    except (OSError, Error) as failure:
        cause = str(failure.strerror).lower() if isinstance(failure, OSError) else failure.message
        raise Error(f"cannot import {node.file}: {cause}", node.file.at) from None
    return store(replace(stored, name=node.alias.text) if node.alias else stored, context)


def _check_options(stored: Stored[Model]) -> None:
    """Refuse invalid options now, and not when a later REVISE passes them to a learner."""
    try:
        restore_settings(json.loads(stored.provenance.options), {})
        for attribute in stored.model.attributes:
            for cut in stored.spec.cuts.get(attribute.name, ()):
                attribute.coerce(cut)
        if stored.spec.learner:
            restore_learner(stored.spec.learner, stored.spec.cuts)
    except Error as error:
        raise Error(f"it is damaged: {error.message}") from None


STATEMENT = Statement(
    name="IMPORT MODEL",
    node=ImportModel,
    run=import_model,
    summary="read an exported .json model",
    syntax="IMPORT MODEL 'file.json' [AS name]",
    example="IMPORT MODEL 'mine.json' AS theirs",
)

"""Finds the training rows of a stored model again, from the source that it records."""

from collections.abc import Iterator
from dataclasses import replace

from inductdb.binding.context import Context
from inductdb.binding.sources import Relation, open_source
from inductdb.binding.variables import substitute_variables
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.language.scripts import Script
from inductdb.language.tokens import significant
from inductdb.models import Model, Stored
from inductdb.storage import tables
from inductdb.storage.fingerprints import has_fingerprint


def find_training_source(stored: Stored[Model], context: Context) -> Relation | None:
    """Return the source that a model was made from, if it can be read and its rows have not changed."""
    sources = readable_sources(stored, context)
    return next((source for source in sources if holds_training_rows(source, stored, context)), None)


def readable_sources(stored: Stored[Model], context: Context) -> Iterator[Relation]:
    """Yield the sources that a model's record leads to today, whatever rows they hold.

    The full name is tried first, and then the name as it was written. The latter finds a file that has moved together
    with its database, and the source of an older or imported model.
    """
    for text in dict.fromkeys(filter(None, (stored.spec.source, stored.provenance.source))):
        try:
            yield _open_recorded(text, stored, context)
        except Error:
            continue  # it is gone, or needs a variable that is not set


def holds_training_rows(source: Relation, stored: Stored[Model], context: Context) -> bool:
    """Return whether a source has the same columns and the same fingerprint as when the model was made."""
    if stored.spec.source_columns not in ((), tuple(source.columns)):
        return False
    return has_fingerprint(context.engine, source.sql, stored.provenance.fingerprint)


def _open_recorded(text: str, stored: Stored[Model], context: Context) -> Relation:
    context = replace(context, work=context.work.silent(), script=Script(text))
    parser, tokens = context.interpreter.parser, list(significant(text))
    if stored.provenance.imported or not tokens:
        # The source of an imported model is not trusted. It may name a table here, but is never run as a query.
        source = parser.parse_source(text)
        if not (isinstance(source, nodes.Table) and tables.exists(context.engine, source.parts)):
            raise Error("the source of an imported model must be a table")
    else:
        with substitute_variables(tokens, context) as query:
            source = parser.parse_source(query.text)
    relation = open_source(source, context, materialize=True, text=stored.model.text_columns)
    return replace(relation, text=stored.provenance.source or text, at=None, is_recorded=True)

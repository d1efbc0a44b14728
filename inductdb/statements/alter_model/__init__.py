"""ALTER MODEL: one edit, stored as a new version."""

import json
from dataclasses import replace
from typing import Any, get_args

from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted, training_rows
from inductdb.binding.literals import number
from inductdb.binding.sources import Relation, recorded_source
from inductdb.binding.storing import provenance_of, store
from inductdb.binding.vocabulary import Vocabulary
from inductdb.binding.written_rules import checked_family
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import FirstMatch, RuleFamily, Stored, Tree
from inductdb.models.monotone import breach
from inductdb.statements.alter_model.rule_edits import RuleEdit, edited_rules
from inductdb.statements.alter_model.tree_edits import SplitNode, TreeEdit, edited_root, with_majorities
from inductdb.statements.declaration import Statement


@nodes.node
class AlterModel(nodes.Statement):
    model: nodes.ModelName
    edit: RuleEdit | TreeEdit
    alias: nodes.Name | None = None


def alter_model(node: AlterModel, context: Context) -> Outcome:
    edit = node.edit
    if isinstance(edit, RuleEdit):
        stored: Stored[FirstMatch] = context.load(node.model, RuleFamily)
    else:
        stored = context.load(node.model, Tree)
    context.require_writable()
    source = recorded_source(stored, context)
    edited = _edited(stored, edit, source, context).widened()
    if rows := training_rows(edited, source, context):
        edited = recounted(edited, rows, context)
    elif isinstance(edit, SplitNode):
        raise Error(f"SPLIT NODE needs the rows of {stored.provenance.source}, which is gone", edit.place.at)
    else:
        context.notice(f"the source of {stored} is gone, so nothing is recounted; counts that changed are NULL")
    if isinstance(edit, SplitNode):
        edited = with_majorities(edited, int(number(edit.place)))
    options = _checked_trends(stored, edited, context)
    provenance = provenance_of(edited, "alter", options, context, source=source if rows else None, parent=stored)
    return store(node.alias.text if node.alias else stored.name, edited, provenance, context, stored.summaries)


def _checked_trends(stored: Stored[FirstMatch], edited: FirstMatch, context: Context) -> dict[str, Any]:
    """The MONOTONE that a list was made under, which later edits are checked against too."""
    trends = json.loads(stored.provenance.options).get("monotone")
    if not (edited.target.is_estimated and isinstance(trends, dict)):
        return {}
    signs = {name: 1 if trend == "up" else -1 for name, trend in trends.items()}
    attributes = {name: replace(each, trend=signs.get(name, 0)) for name, each in edited.used.items()}
    if pair := breach(edited.flat, attributes):
        context.notice(f"rules {pair[0].number} and {pair[1].number} may go against the MONOTONE of {stored.name}")
    return {"monotone": trends}


def _edited(
    stored: Stored[FirstMatch], edit: RuleEdit | TreeEdit, source: Relation | None, context: Context
) -> FirstMatch:
    model = stored.model
    vocabulary = Vocabulary(model.attributes, model.target, source, source.title if source else stored.name, context)
    if isinstance(edit, RuleEdit):
        return checked_family(vocabulary, edited_rules(model, edit, vocabulary), context)
    root = edited_root(model, edit, vocabulary)
    return Tree.of(vocabulary.attributes, vocabulary.target, root)


STATEMENT = Statement(
    name="ALTER MODEL",
    node=AlterModel,
    run=alter_model,
    summary="correct a rule or a node, as a new version",
    syntax="""\
        ALTER MODEL model edit [AS name]
        edit: DROP RULE n | ADD RULE [AT n] IF condition THEN answer
          | SET RULE n IF condition THEN answer | SET ELSE (answer | UNKNOWN)
          | PRUNE NODE n | SET NODE n THEN answer | SPLIT NODE n ON test""",
    example="ALTER MODEL mine ADD RULE AT 1 IF holding = 'sword' THEN 'bad'",
    parts=(*get_args(RuleEdit), *get_args(TreeEdit)),
)

"""ALTER MODEL: one edit, stored as a new version."""

import json
from collections.abc import Callable
from types import UnionType
from typing import Any, NamedTuple, cast, get_args

from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted, training_rows
from inductdb.binding.literals import number
from inductdb.binding.shifts import summaries_of
from inductdb.binding.sources import recorded_source
from inductdb.binding.storing import provenance_of, store
from inductdb.binding.vocabulary import Vocabulary
from inductdb.binding.written_lines import checked_card, notice_misfits
from inductdb.binding.written_rules import checked_family
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Predictor, RuleFamily, Scorecard, Stored, Tree, identifier
from inductdb.statements.alter_model.line_edits import LineEdit, edited_lines
from inductdb.statements.alter_model.rule_edits import RuleEdit, edited_rules
from inductdb.statements.alter_model.tree_edits import SplitNode, TreeEdit, edited_root, with_majorities
from inductdb.statements.declaration import Statement


@nodes.node
class AlterModel(nodes.Statement):
    model: nodes.ModelName
    edit: RuleEdit | TreeEdit | LineEdit
    alias: nodes.Name | None = None


class _Editor(NamedTuple):
    takes: type[Predictor]
    edits: UnionType
    edited: Callable[[Any, Any, Vocabulary, Context], Predictor]
    syntax: str
    review: Callable[[Any, str, Context], None] = lambda *_: None  # of the edited model, on its rows


def _family(family: RuleFamily, edit: RuleEdit, vocabulary: Vocabulary, context: Context) -> RuleFamily:
    return checked_family(vocabulary, edited_rules(family, edit, vocabulary), context).widened()


def _tree(tree: Tree, edit: TreeEdit, vocabulary: Vocabulary, context: Context) -> Tree:
    root = edited_root(tree, edit, vocabulary)
    return Tree.of(vocabulary.attributes, vocabulary.target, root).widened()


def _card(card: Scorecard, edit: LineEdit, vocabulary: Vocabulary, context: Context) -> Scorecard:
    return checked_card(vocabulary, edited_lines(card, edit, vocabulary), context)


_EDITORS = [
    _Editor(RuleFamily, RuleEdit, _family, "DROP RULE, SET ELSE, and ADD or SET RULE with IF condition THEN answer"),
    _Editor(Tree, TreeEdit, _tree, "PRUNE NODE, SET NODE and SPLIT NODE"),
    _Editor(Scorecard, LineEdit, _card, "DROP RULE, SET START, and ADD or SET RULE with a line", notice_misfits),
]


def alter_model(node: AlterModel, context: Context) -> Outcome:
    stored, edit = context.load(node.model, Predictor), node.edit
    model, editor = stored.model, next(each for each in _EDITORS if stored.suits(each.takes))
    if not isinstance(edit, editor.edits):
        raise Error(f"{stored.name} is a {model.noun}, whose edits are {editor.syntax}", node.model.at)
    context.require_writable()
    source = recorded_source(stored, context)
    vocabulary = Vocabulary(model.attributes, model.target, source, source.title if source else stored.name, context)
    edited = editor.edited(model, edit, vocabulary, context)
    for added in vocabulary.attributes[len(model.attributes) :]:
        context.notice(f"{identifier(added.name)} was not among the attributes that {stored.name} was made with")
    if rows := training_rows(edited, source, context):
        edited = recounted(edited, rows, context)
        editor.review(edited, rows, context)
    elif isinstance(edit, SplitNode):
        raise Error(f"SPLIT NODE needs the rows of {stored.provenance.source}, which is gone", edit.place.at)
    else:
        context.notice(f"the source of {stored} is gone, so nothing is recounted; counts that changed are NULL")
    if isinstance(edit, SplitNode):
        edited = with_majorities(cast(Tree, edited), int(number(edit.place)))
    options = _checked_trends(stored, edited, context)
    provenance = provenance_of(edited, "alter", options, context, source=source if rows else None, parent=stored)
    summaries = summaries_of(edited, rows, context) if rows else stored.summaries
    return store(node.alias.text if node.alias else stored.name, edited, provenance, context, summaries)


def _checked_trends(stored: Stored[Predictor], edited: Predictor, context: Context) -> dict[str, Any]:
    """The MONOTONE that a model was made under, which later edits are checked against too."""
    trends = json.loads(stored.provenance.options).get("monotone")
    if not (edited.target.is_estimated and isinstance(trends, dict)):
        return {}
    if breaching := edited.breach({name: 1 if trend == "up" else -1 for name, trend in trends.items()}):
        context.notice(f"{breaching} may go against the MONOTONE of {stored.name}")
    return {"monotone": trends}


STATEMENT = Statement(
    name="ALTER MODEL",
    node=AlterModel,
    run=alter_model,
    summary="correct a rule, a node or a line, as a new version",
    syntax="""\
        ALTER MODEL model edit [AS name]
        edit: DROP RULE n | ADD RULE [AT n] IF condition THEN answer
          | SET RULE n IF condition THEN answer | SET ELSE (answer | UNKNOWN)
          | ADD RULE [AT n] line | SET RULE n line | SET START number
          | PRUNE NODE n | SET NODE n THEN answer | SPLIT NODE n ON test""",
    example="ALTER MODEL mine ADD RULE AT 1 IF holding = 'sword' THEN 'bad'",
    parts=get_args(RuleEdit | TreeEdit | LineEdit),
)

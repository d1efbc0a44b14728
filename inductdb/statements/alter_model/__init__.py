"""ALTER MODEL: one edit, stored as a new version."""

from collections.abc import Callable
from dataclasses import replace
from types import UnionType
from typing import Any, NamedTuple, cast, get_args

from inductdb.binding.constraints import (
    broken_rule_constraints,
    exceeded_size_limits,
    with_inherited_requirement,
)
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted, rows_to_count
from inductdb.binding.literals import number
from inductdb.binding.recorded_sources import recorded_source
from inductdb.binding.sources import Relation, open_source
from inductdb.binding.storing import store_version
from inductdb.binding.vocabulary import Vocabulary
from inductdb.binding.written_lines import checked_card, notice_misfits
from inductdb.binding.written_rules import checked_family
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.learners.recording import inherited_options
from inductdb.models import Predictor, RuleFamily, Scorecard, Stored, TrainingSpec, Tree, identifier
from inductdb.statements.alter_model.line_edits import LineEdit, edited_lines
from inductdb.statements.alter_model.rule_edits import RuleEdit, edited_rules, with_fresh_estimates
from inductdb.statements.alter_model.tree_edits import PruneNode, SplitNode, TreeEdit, edited_root, with_majorities
from inductdb.statements.declaration import Statement


@nodes.node
class AlterModel(nodes.Statement):
    model: nodes.ModelName
    edit: RuleEdit | TreeEdit | LineEdit
    on: nodes.Source | None = None
    alias: nodes.Name | None = None


class _Edited(NamedTuple):
    model: Predictor
    origins: dict[int, int]  # for each part whose answer the edit did not write, its number before the edit


class _Editor(NamedTuple):
    takes: type[Predictor]
    edits: UnionType
    apply: Callable[[Any, Any, Vocabulary, Context], _Edited]
    syntax: str


def _edit_rules(family: RuleFamily, edit: RuleEdit, vocabulary: Vocabulary, context: Context) -> _Edited:
    rules = edited_rules(family, edit, vocabulary)
    origins = {new_number: rule.number for new_number, rule in enumerate(rules, 1) if rule.number}
    return _Edited(checked_family(vocabulary, rules, context).widened(), origins)


def _edit_tree(tree: Tree, edit: TreeEdit, vocabulary: Vocabulary, context: Context) -> _Edited:
    root = edited_root(tree, edit, vocabulary)
    origins = {new_number: node.number for new_number, node in enumerate(root.walk(), 1) if node.number}
    return _Edited(Tree.of(vocabulary.attributes, vocabulary.target, root).widened(), origins)


def _edit_card(card: Scorecard, edit: LineEdit, vocabulary: Vocabulary, context: Context) -> _Edited:
    lines = edited_lines(card, edit, vocabulary)
    old_numbers = {id(line): old_number for old_number, line in enumerate(card.lines)}
    origins = {new_number: old_numbers[id(line)] for new_number, line in enumerate(lines) if id(line) in old_numbers}
    return _Edited(checked_card(vocabulary, lines, context), origins)


_EDITORS = [
    _Editor(
        RuleFamily, RuleEdit, _edit_rules, "DROP RULE, SET ELSE, and ADD or SET RULE with IF condition THEN answer"
    ),
    _Editor(Tree, TreeEdit, _edit_tree, "PRUNE NODE, SET NODE and SPLIT NODE"),
    _Editor(Scorecard, LineEdit, _edit_card, "DROP RULE, SET START, and ADD or SET RULE with a line"),
]


def alter_model(node: AlterModel, context: Context) -> Outcome:
    stored, edit = context.load(node.model, Predictor), node.edit
    model, editor = stored.model, next(each for each in _EDITORS if stored.suits(each.takes))
    if not isinstance(edit, editor.edits):
        raise Error(f"{stored.name} is a {model.noun}, whose edits are {editor.syntax}", node.model.at)
    context.require_writable()
    if node.on:
        source: Relation | None = open_source(node.on, context, materialize=True, text=model.text_columns)
    else:
        source = recorded_source(stored, context)
    if source is None and isinstance(edit, SplitNode):
        raise Error(f"SPLIT NODE needs rows, and {_gone(stored)}", edit.place.at)
    if source is not None and isinstance(edit, PruneNode):  # it takes its answer from the counts
        model = recounted(model, rows_to_count(model, stored, source, context), context)

    owner = source.title if source else stored.name
    vocabulary = Vocabulary(model.attributes, model.target, source, owner, context, ordered=stored.spec.ordered)
    edited, origins = editor.apply(model, edit, vocabulary, context)
    for added in vocabulary.attributes[len(model.attributes) :]:
        context.notice(f"{identifier(added.name)} was not among the attributes that {stored.name} was made with")
    edited = with_inherited_requirement(edited, _required(edited, stored, vocabulary, context), stored.spec)
    is_learned_edit = isinstance(edit, PruneNode | SplitNode)  # these take their answers from the rows
    written = {new for new, old in origins.items() if old in stored.spec.written}
    written.update(() if is_learned_edit else edited.answers.keys() - origins.keys())
    spec = replace(stored.spec, written=frozenset(written.intersection(edited.answers)))

    if source is not None:
        rows = rows_to_count(edited, stored, source, context)
        edited = recounted(edited, rows, context)
        if stored.suits(Scorecard):
            notice_misfits(cast(Scorecard, edited), rows, context)
    else:
        context.notice(f"nothing is counted again, so the counts that changed are NULL: {_gone(stored)}")
    if isinstance(edit, SplitNode):
        edited = with_majorities(cast(Tree, edited), int(number(edit.place)))
    if stored.suits(RuleFamily) and edited.target.predicts_number:
        original = stored.taken_as(RuleFamily).model
        edited = with_fresh_estimates(cast(RuleFamily, edited), original, origins, spec, _gone(stored))
    elif stored.suits(Tree) and edited.target.predicts_number and edited.target != stored.model.target:
        edited = cast(Tree, edited).reestimated(fixed=spec.written)  # it was counted on other rows
    _check_limits(edited, model, spec, stored, context)
    name = node.alias.text if node.alias else stored.name
    return store_version(name, edited, spec, context, operator="alter", source=source, parent=stored)


def _gone(stored: Stored[Predictor]) -> str:
    return f"the source of {stored} is gone or has changed; ON source names the rows to count on"


def _required(edited: Predictor, stored: Stored[Predictor], vocabulary: Vocabulary, context: Context) -> set[str]:
    """The columns under REQUIRES after an edit.

    One leaves when the edit decides all its missing values. It enters when the edit undoes that, or first tests it.
    """
    original, required = stored.model, set(stored.model.required)
    accepted_missing = dict.fromkeys(test.term.column for test in vocabulary.written_tests if test.accepts_missing)
    for name in accepted_missing:
        if name is None or name not in required:
            continue
        column = identifier(name)
        if not edited.decides_missing(name):
            raise Error(
                f"{column} is under REQUIRES, so no row that lacks it gets this far. To answer such rows, decide "
                f"them all first, in rules or a scorecard, with ADD RULE AT 1 IF {column} IS NULL THEN ..."
            )
        required.remove(name)
        context.notice(f"{column} is no longer under REQUIRES, since the edit decides the rows that lack it")
    for name in edited.tested.intersection(stored.spec.required_if_tested).difference(accepted_missing):
        if not edited.decides_missing(name) and (name not in original.tested or original.decides_missing(name)):
            required.add(name)
    return required


def _check_limits(
    edited: Predictor, original: Predictor, spec: TrainingSpec, stored: Stored[Predictor], context: Context
) -> None:
    """Only what the edit makes worse counts, since the leaves of a tree may already be smaller than its rules were."""
    if "min_rows" in inherited_options(spec.learner) and None in edited.part_rows.values():
        raise Error(f"the edit cannot be checked against min_rows, since {_gone(stored)}")
    before, after = broken_rule_constraints(original, spec), broken_rule_constraints(edited, spec)
    if len(after) > len(before):
        raise Error(f"this would break a constraint: {next(each for each in after if each not in before)}")
    if not exceeded_size_limits(original, spec) and not stored.suits(Tree):
        for excess in exceeded_size_limits(edited, spec):
            context.notice(f"{excess}; REVISE will bring it back within that limit")


STATEMENT = Statement(
    name="ALTER MODEL",
    node=AlterModel,
    run=alter_model,
    summary="correct a rule, a node or a line, as a new version",
    syntax="""\
        ALTER MODEL model edit [ON source] [AS name]
        edit: DROP RULE n | ADD RULE [AT n] IF condition THEN answer
          | SET RULE n IF condition THEN answer | SET ELSE (answer | UNKNOWN)
          | ADD RULE [AT n] line | SET RULE n line | SET START number
          | PRUNE NODE n | SET NODE n THEN answer | SPLIT NODE n ON test""",
    example="ALTER MODEL mine ADD RULE AT 1 IF holding = 'sword' THEN 'bad'",
    parts=get_args(RuleEdit | TreeEdit | LineEdit),
)

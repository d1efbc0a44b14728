"""ALTER MODEL makes one edit to a model, and stores the result as a new version.

`rule_edits.py`, `tree_edits.py` and `line_edits.py` hold the edits of each kind of model. This module applies one,
counts the edited model on its rows again, and checks that it still meets its constraints.
"""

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
from inductdb.binding.counting import recount, rows_to_count
from inductdb.binding.horizon_checks import require_rows_for_horizon
from inductdb.binding.literals import number
from inductdb.binding.recorded_sources import find_training_source
from inductdb.binding.related.computing import require_distinct_names, with_terms
from inductdb.binding.related.written import written_terms
from inductdb.binding.rule_binder import RuleBinder
from inductdb.binding.sources import Relation, open_source
from inductdb.binding.storing import store_version
from inductdb.binding.written_rules import build_family
from inductdb.binding.written_scorecards import build_card, form_for_verbs, notice_card_problems
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.learners.recording import inherited_options
from inductdb.models import Estimate, Predictor, RuleFamily, Scorecard, Stored, Task, TrainingSpec, Tree
from inductdb.models.related.terms import terms_among
from inductdb.sql_text import identifier
from inductdb.statements.alter_model.line_edits import LineEdit, edit_lines
from inductdb.statements.alter_model.rule_edits import RuleEdit, edit_rule_list, reestimate_changed_rules
from inductdb.statements.alter_model.tree_edits import PruneNode, SplitNode, TreeEdit, edit_root, label_new_leaves
from inductdb.statements.declaration import Statement


@nodes.node
class AlterModel(nodes.Statement):
    model: nodes.ModelName
    edit: RuleEdit | TreeEdit | LineEdit
    on: nodes.Source | None = None
    alias: nodes.Name | None = None


class _Edited(NamedTuple):
    model: Predictor
    origins: dict[int, int]  # from the new number to the old one, for each part whose answer the edit did not write


class _Editor(NamedTuple):
    """How one kind of model is edited. `syntax` lists its edits, for errors."""

    takes: type[Predictor]
    edits: UnionType
    apply: Callable[[Any, Any, RuleBinder, Context], _Edited]
    syntax: str


def _edit_rules(family: RuleFamily, edit: RuleEdit, binder: RuleBinder, context: Context) -> _Edited:
    rules = edit_rule_list(family, edit, binder)
    origins = {new_number: rule.number for new_number, rule in enumerate(rules, 1) if rule.number}
    return _Edited(build_family(binder, rules, context).pad_counts(), origins)


def _edit_tree(tree: Tree, edit: TreeEdit, binder: RuleBinder, context: Context) -> _Edited:
    root = edit_root(tree, edit, binder)
    origins = {new_number: node.number for new_number, node in enumerate(root.walk(), 1) if node.number}
    return _Edited(Tree.of(binder.attributes, binder.target, root).pad_counts(), origins)


def _edit_card(card: Scorecard, edit: LineEdit, binder: RuleBinder, context: Context) -> _Edited:
    lines = edit_lines(card, edit, binder)
    old_numbers = {id(line): old_number for old_number, line in enumerate(card.lines)}
    origins = {new_number: old_numbers[id(line)] for new_number, line in enumerate(lines) if id(line) in old_numbers}
    has_form = card.size > 1 or card.form != card.target.card_forms[0]()  # START alone may yet add or multiply
    return _Edited(build_card(binder, lines, card.form if has_form else form_for_verbs(binder), context), origins)


_EDITORS = [
    _Editor(
        RuleFamily, RuleEdit, _edit_rules, "DROP RULE, SET ELSE, and ADD or SET RULE with IF condition THEN answer"
    ),
    _Editor(Tree, TreeEdit, _edit_tree, "PRUNE NODE, SET NODE and SPLIT NODE"),
    _Editor(Scorecard, LineEdit, _edit_card, "DROP RULE, SET START, and ADD or SET RULE with a line"),
]


def alter_model(node: AlterModel, context: Context) -> Outcome:
    stored = context.load(node.model, Predictor)
    model, edit = stored.model, node.edit
    editor = next(editor for editor in _EDITORS if stored.is_kind(editor.takes))
    if not isinstance(edit, editor.edits):
        raise Error(f"{stored.name} is a {model.noun}, whose edits are {editor.syntax}", node.model.at)
    context.require_writable()
    if node.on:
        source: Relation | None = open_source(node.on, context, materialize=True, text=model.text_columns)
    else:
        source = find_training_source(stored, context)
    if source is not None:
        written_in_edit = written_terms(edit, source, stored.spec.as_of, stored.spec.links, context)
        known_terms = terms_among(attribute.name for attribute in model.attributes)
        require_distinct_names(term.name for term in (*known_terms, *written_in_edit))
        source = with_terms(source, [*model.related_terms, *written_in_edit], context)
    if source is None and isinstance(edit, SplitNode):
        raise Error(f"SPLIT NODE needs rows, and {_source_is_gone(stored)}", edit.place.at)
    if source is not None and isinstance(edit, PruneNode):
        # On other rows a leaf may already fall short of min_rows, and that must not count against the pruning.
        model = recount(model, rows_to_count(model, stored, source, context), context)

    owner = source.title if source else stored.name
    binder = RuleBinder(model.attributes, model.target, source, owner, context, spec=stored.spec)
    edited, origins = editor.apply(model, edit, binder, context)
    for added in binder.attributes[len(model.attributes) :]:
        if not terms_among([added.name]):
            context.notice(f"{identifier(added.name)} was not among the attributes that {stored.name} was made with")
    edited = with_inherited_requirement(edited, _required_after_edit(edited, stored, binder, context), stored.spec)

    # The spec lists the parts whose answers a user wrote, since those are never estimated again.
    written = {new for new, old in origins.items() if old in stored.spec.written}
    if not isinstance(edit, PruneNode | SplitNode):  # these two take their answers from the rows
        written.update(edited.answers.keys() - origins.keys())
    spec = replace(stored.spec, written=frozenset(written.intersection(edited.answers)))

    if spec.never_negative:
        edited = cast(Scorecard, edited).with_floor_if_needed()
    if source is not None:
        rows = rows_to_count(edited, stored, source, context)
        require_rows_for_horizon(stored, rows, source, context)
        edited = recount(edited, rows, context)
        if stored.is_kind(Scorecard):
            notice_card_problems(cast(Scorecard, edited), rows, context)
    else:
        context.notice(f"nothing is counted again, so the counts that changed are NULL: {_source_is_gone(stored)}")
    if isinstance(edit, PruneNode | SplitNode):
        edited = label_new_leaves(cast(Tree, edited), int(number(edit.place)))
    if edited.target.predicts_number:
        edited = _reestimate(edited, stored, origins, spec)

    _check_limits(edited, model, spec, stored, context)
    name = node.alias.text if node.alias else stored.name
    return store_version(name, edited, spec, context, operator="alter", source=source, parent=stored)


def _reestimate(edited: Predictor, stored: Stored[Predictor], origins: dict[int, int], spec: TrainingSpec) -> Predictor:
    """Bring the learned estimates of rules or a tree up to date with their counts. A scorecard keeps its points."""
    if stored.is_kind(RuleFamily):
        original = stored.as_kind(RuleFamily).model
        return reestimate_changed_rules(cast(RuleFamily, edited), original, origins, spec, _source_is_gone(stored))
    if stored.is_kind(Tree) and _have_other_rows(edited.target, stored.model.target):
        return cast(Tree, edited).reestimate(fixed=spec.written)
    return edited


def _have_other_rows(first: Task, second: Task) -> bool:
    """Whether two tasks were counted on different rows. A duration's mean also depends on how its rows are grouped."""
    if isinstance(first, Estimate) and not first.has_additive_statistics:
        return first.rows != second.rows
    return first != second


def _source_is_gone(stored: Stored[Predictor]) -> str:
    return f"the source of {stored} is gone or has changed; ON source names the rows to count on"


def _required_after_edit(
    edited: Predictor, stored: Stored[Predictor], binder: RuleBinder, context: Context
) -> set[str]:
    """Return the columns that are under REQUIRES after an edit.

    A column is released if the edit decides all the rows that lack it. A column of `required_if_tested` is added if the
    edit tests it for the first time, or removes what decided those rows.
    """
    original, required = stored.model, set(stored.model.required)
    accepted_missing = dict.fromkeys(test.term.column for test in binder.written_tests if test.accepts_missing)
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
        was_not_needed = name not in original.tested or original.decides_missing(name)
        if was_not_needed and not edited.decides_missing(name):
            required.add(name)
    return required


def _check_limits(
    edited: Predictor, original: Predictor, spec: TrainingSpec, stored: Stored[Predictor], context: Context
) -> None:
    """Refuse an edit that breaks min_rows or max_values, and warn of one that makes the model too large.

    Only what the edit makes worse counts, since a tree that was made from rules may already have leaves below min_rows.
    """
    if "min_rows" in inherited_options(spec.learner) and None in edited.part_rows.values():
        raise Error(f"the edit cannot be checked against min_rows, since {_source_is_gone(stored)}")
    before, after = broken_rule_constraints(original, spec), broken_rule_constraints(edited, spec)
    if len(after) > len(before):
        newly_broken = next(message for message in after if message not in before)
        raise Error(f"this would break a constraint: {newly_broken}")
    if not exceeded_size_limits(original, spec) and not stored.is_kind(Tree):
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

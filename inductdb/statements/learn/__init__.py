"""LEARN fits a model to a source, and stores it as a new version.

The names in the statement are first resolved into a learner and a `Problem`. The rows, or a sample of them, are then
loaded into a data set for the learner. DuckDB counts the fitted model on all the rows before it is stored.
`model_warnings.py` says what the user should know before trusting the model.
"""

from dataclasses import replace
from typing import cast

from inductdb.binding.calls import bind_learner, require_supported
from inductdb.binding.constraints import broken_rule_constraints
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recount
from inductdb.binding.problems import Problem, bind_problem
from inductdb.binding.related.presence import with_counts_for_presence
from inductdb.binding.related.search import with_chosen_terms
from inductdb.binding.roles import bind_roles
from inductdb.binding.sources import open_training_source
from inductdb.binding.special_codes import with_plain_codes
from inductdb.binding.storing import store_version
from inductdb.binding.tasks import as_risk_or_quantity
from inductdb.ees.dataset import Dataset
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.learners.recording import record_learner
from inductdb.learners.registry import Learner
from inductdb.models import KINDS, Discretization, Model, Predictor, Stored
from inductdb.sql_text import identifier, plain
from inductdb.statements.declaration import Statement
from inductdb.statements.learn.model_warnings import model_warnings
from inductdb.wording import listed


@nodes.node
class Learn(nodes.Roles):
    source: nodes.Source
    kind: str | None = None
    method: nodes.Call | None = None
    alias: nodes.Name | None = None


def learn(node: Learn, context: Context) -> Outcome:
    learner = bind_learner(node.method, _model_kind(node), context, is_related=bool(node.related))
    context.require_writable()
    source = open_training_source(node.source, node, context)
    roles = bind_roles(node, source, context)
    if not learner.method.model_type.gives_classes:
        roles = as_risk_or_quantity(roles, context)
    source_as_written = roles.source
    roles = with_chosen_terms(roles, context)
    problem = bind_problem(roles, context, allow_quantity=not learner.class_learner)
    require_supported(learner, problem.target, problem.attributes)
    _notice_uncut_attributes(learner, problem, context)

    call = record_learner(learner)
    spec = replace(roles.spec, learner=call, cuts=_thresholds_as_text(learner.stored_cuts))
    if any(step.method.writes_requires for step in learner.chain()):
        spec = replace(spec, required_if_tested=tuple(sorted(problem.complete)))

    n_rows = sum(problem.target.rows)
    model, dataset = _fit(learner, problem, learner.max_rows(len(problem.attributes)), context)
    if len(dataset) < n_rows and broken_rule_constraints(model, spec):
        # A rule that met min_rows in the sample can fall short of it in the whole source.
        model, dataset = _fit(learner, problem, n_rows, context)
    if dataset.row_weights is not None and (broken := broken_rule_constraints(model, spec)):
        # Rules of classes are searched on rows that are repeated by their weights, and the copies count as rows there.
        raise Error(f"with these weights no model was found within the limits: {broken[0]}")
    if not learner.method.model_type.gives_classes:
        spec = replace(spec, never_negative=not problem.target.nominal and dataset.is_never_negative)
    if len(dataset) < n_rows:
        context.notice(
            f"searching a sample of {len(dataset):,} of the {n_rows:,} rows, and counting on all; "
            "the option sample sets its size, and sample = all lifts it"
        )
    for warning in model_warnings(model, learner, dataset):
        context.notice(warning)
    model, source = with_counts_for_presence(model, roles, source_as_written, context)

    name = node.alias.text if node.alias else f"{source.stem}_{call.method}"
    parent = learner.stored_cuts
    return store_version(
        name,
        model,
        spec,
        context,
        operator=call.method,
        source=source,
        options=call.options,
        parent=parent,
        profiles=problem.profiles,
    )


def _fit(learner: Learner[Predictor], problem: Problem, max_rows: int, context: Context) -> tuple[Predictor, Dataset]:
    """Fit a model to at most `max_rows` rows.

    Return it with its counts on all the rows, and the data set that it was fitted to.
    """
    dataset = problem.load(max_rows, learner.seed, context)
    if not learner.class_learner:
        dataset = with_plain_codes(dataset, problem, context)
    context.work.begin(f"learning with {learner.method.name}")
    model = context.work.run_in_thread(lambda: learner.fit(dataset, context.work))
    # A column can be complete in a sample, and still lack values in the whole source.
    model = model.with_required(problem.complete.intersection(model.required))
    return recount(model, problem.labelled, context).reestimate(), dataset


def _thresholds_as_text(stored_cuts: Stored[Model] | None) -> dict[str, tuple[str, ...]]:
    """Return the thresholds of each column of a stored discretization, as a training spec holds them."""
    if stored_cuts is None:
        return {}
    model = stored_cuts.as_kind(Discretization).model
    return {name: tuple(map(plain, model.cuts(name))) for name in model.inputs}


def _notice_uncut_attributes(learner: Learner[Predictor], problem: Problem, context: Context) -> None:
    """Tell the user of the ordered attributes that the discretization in the option `cuts` does not cover."""
    stored_cuts = learner.stored_cuts
    if not stored_cuts:
        return
    cut_columns = {problem.source.column(name) for name in stored_cuts.model.inputs}
    uncut = [
        identifier(attribute.name)
        for attribute in problem.attributes
        if not attribute.lists_values and attribute.name not in cut_columns
    ]
    if uncut:
        context.notice(f"{stored_cuts} has no cuts for {listed(uncut)}; any threshold is allowed there")


def _model_kind(node: Learn) -> type[Predictor]:
    """Return the kind of model that RULES, TREE or SCORECARD asks for. Without such a word, any predictor will do."""
    return cast(type[Predictor], KINDS[node.kind.lower()] if node.kind else Predictor)


STATEMENT = Statement(
    name="LEARN",
    node=Learn,
    run=learn,
    summary="learn rules, a tree or a scorecard",
    syntax="""\
        LEARN RULES FROM source roles [USING learner] [AS name]
        LEARN TREE FROM source roles [USING learner] [AS name]
        LEARN SCORECARD FROM source roles [USING learner] [AS name]
        LEARN learner FROM source roles [AS name]""",
    example="LEARN RULES FROM robots USING hider(max_rules = 5) AS mine",
)

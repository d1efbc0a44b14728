"""LEARN."""

from dataclasses import replace
from typing import cast

from inductdb.binding.calls import check_fitness, learner_of
from inductdb.binding.constraints import broken_rule_constraints
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted
from inductdb.binding.problems import Problem, problem_of
from inductdb.binding.roles import roles_of
from inductdb.binding.sources import open_training_source
from inductdb.binding.storing import store_version
from inductdb.binding.tasks import for_an_estimate
from inductdb.ees.dataset import Dataset
from inductdb.language import nodes
from inductdb.learners.recording import recorded
from inductdb.learners.registry import Learner
from inductdb.models import KINDS, Discretization, Model, Predictor, Stored, identifier, plain
from inductdb.statements.declaration import Statement
from inductdb.statements.learn.cautions import cautions
from inductdb.storage.encoding import load_dataset
from inductdb.wording import listed


@nodes.node
class Learn(nodes.Roles):
    source: nodes.Source
    kind: str | None = None
    method: nodes.Call | None = None
    alias: nodes.Name | None = None


def learn(node: Learn, context: Context) -> Outcome:
    learner = learner_of(node.method, _kind(node), context)
    context.require_writable()
    source = open_training_source(node.source, node, context)
    roles = roles_of(node, source, context)
    if not learner.method.makes.gives_classes:
        roles = for_an_estimate(roles, context)
    problem = problem_of(roles, context, may_estimate=not learner.class_learner)
    check_fitness(learner, problem.target, problem.attributes)
    stored_cuts, call = _stored_cuts(learner, problem, context), recorded(learner)
    spec = replace(roles.spec, learner=call, cuts=_thresholds(stored_cuts))
    if any(each.method.writes_requires for each in learner.chain()):
        spec = replace(spec, required_if_tested=tuple(sorted(problem.complete)))
    rows = sum(problem.target.rows)
    model, dataset = _fitted(learner, problem, learner.max_rows(len(problem.attributes)), context)
    if len(dataset) < rows and broken_rule_constraints(model, spec):
        # A rule that met min_rows in the sample can fall short of it in the whole source.
        model, dataset = _fitted(learner, problem, rows, context)
    if len(dataset) < rows:
        context.notice(
            f"searching a sample of {len(dataset):,} of the {rows:,} rows, and counting on all; "
            "the option sample sets its size, and sample = all lifts it"
        )
    for caution in cautions(model, learner, dataset):
        context.notice(caution)
    name = node.alias.text if node.alias else f"{source.stem}_{call.method}"
    return store_version(
        name, model, spec, context, operator=call.method, source=source, options=call.options, parent=stored_cuts
    )


def _fitted(
    learner: Learner[Predictor], problem: Problem, max_rows: int, context: Context
) -> tuple[Predictor, Dataset]:
    """The model, counted on all the rows, and the rows that were searched."""
    dataset = load_dataset(context.engine, problem.labelled, problem.attributes, problem.target, max_rows, learner.seed)
    context.work.begin(f"learning with {learner.method.name}")
    model = context.work.aside(lambda: learner.fit(dataset, context.work))
    # A column can be complete in a sample, and still lack values in the whole source.
    model = model.requiring(problem.complete.intersection(model.required))
    return recounted(model, problem.labelled, context).reestimated(), dataset


def _thresholds(stored: Stored[Model] | None) -> dict[str, tuple[str, ...]]:
    if stored is None:
        return {}
    model = stored.taken_as(Discretization).model
    return {name: tuple(map(plain, model.cuts(name))) for name in model.inputs}


def _stored_cuts(learner: Learner[Predictor], problem: Problem, context: Context) -> Stored[Model] | None:
    stored = learner.stored_cuts
    if stored:
        cut = {problem.source.column(name) for name in stored.model.inputs}
        if free := [each.name for each in problem.attributes if not each.lists_values and each.name not in cut]:
            context.notice(f"{stored} has no cuts for {listed(map(identifier, free))}; any threshold is allowed there")
    return stored


def _kind(node: Learn) -> type[Predictor]:
    """The kind of model that the word after LEARN asks for, if it is not a learner's name."""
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

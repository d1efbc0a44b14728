"""LEARN."""

from typing import cast

from inductdb.binding.calls import check_fitness, learner_of, recorded_constraints, recorded_options
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted
from inductdb.binding.problems import Problem, problem_of
from inductdb.binding.questions import for_an_estimate
from inductdb.binding.roles import roles_of
from inductdb.binding.shifts import summaries_of
from inductdb.binding.sources import open_examples
from inductdb.binding.storing import provenance_of, store
from inductdb.language import nodes
from inductdb.learners.registry import Learner
from inductdb.models import KINDS, Model, Predictor, Stored, identifier
from inductdb.statements.declaration import Statement
from inductdb.statements.learn.cautions import cautions
from inductdb.storage.encoding import load_examples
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
    source = open_examples(node.source, node, context)
    roles = roles_of(node, source, context)
    if not learner.method.makes.gives_classes:
        roles = for_an_estimate(roles, context)
    problem = problem_of(roles, context, may_estimate=not learner.class_learner)
    check_fitness(learner, problem.target, problem.attributes)
    rows, most = sum(problem.target.rows), learner.most_rows(len(problem.attributes))
    examples = load_examples(context.engine, problem.labelled, problem.attributes, problem.target, most, learner.seed)
    if len(examples) < rows:
        context.notice(
            f"searching a sample of {len(examples):,} of the {rows:,} rows, and counting on all; "
            "the option sample sets its size, and sample = all lifts it"
        )
    stored_cuts = _stored_cuts(learner, problem, context)
    context.work.begin(f"learning with {learner.method.name}")
    model = context.work.aside(lambda: learner.fit(examples, context.work))
    if learner.setting("cuts") is None:  # otherwise its thresholds stay the ones asked for
        model = model.in_plainer_words(problem.flags)
    model = recounted(model, problem.labelled, context).reestimated()
    for caution in cautions(model, learner, examples):
        context.notice(caution)
    method, options = learner.method.name, recorded_options(learner) | recorded_constraints(problem.attributes)
    provenance = provenance_of(model, method, options, context, source=source, parent=stored_cuts)
    name = node.alias.text if node.alias else f"{source.stem}_{method}"
    return store(name, model, provenance, context, summaries_of(model, problem.labelled, context))


def _stored_cuts(learner: Learner[Predictor], problem: Problem, context: Context) -> Stored[Model] | None:
    stored = learner.stored_cuts
    if stored:
        cut = {problem.source.column(name) for name in stored.model.used}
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

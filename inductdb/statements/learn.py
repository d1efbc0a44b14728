"""LEARN."""

from typing import cast

from inductdb.binding.calls import check_weights, learner_of, recorded_options
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import recounted
from inductdb.binding.roles import Problem, problem_of, roles_of
from inductdb.binding.sources import open_source
from inductdb.binding.storing import provenance_of, store
from inductdb.language import nodes
from inductdb.learners.registry import Learner
from inductdb.models import KINDS, Model, Predictor, Stored, identifier, literal
from inductdb.statements.declaration import Statement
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
    source = open_source(node.source, context, steady=True)
    problem = problem_of(roles_of(node, source, context), context)
    check_weights(learner, problem.target)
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
    model = recounted(model, problem.labelled, context)
    _notice_neglected_classes(model, learner, context)
    method = learner.method.name
    provenance = provenance_of(model, method, recorded_options(learner), context, source=source, parent=stored_cuts)
    return store(node.alias.text if node.alias else f"{source.stem}_{method}", model, provenance, context)


def _stored_cuts(learner: Learner[Predictor], problem: Problem, context: Context) -> Stored[Model] | None:
    stored = learner.stored_cuts
    if stored:
        cut = {problem.source.column(name) for name in stored.model.used}
        if free := [each.name for each in problem.attributes if not each.nominal and each.name not in cut]:
            context.notice(f"{stored} has no cuts for {listed(map(identifier, free))}; any threshold is allowed there")
    return stored


def _notice_neglected_classes(model: Predictor, learner: Learner[Predictor], context: Context) -> None:
    predicted = set(model.answers.values())
    if neglected := [literal(label) for label in model.target.values if label not in predicted]:
        hint = "" if getattr(learner.options, "weights", True) else "; weights = balanced favours rare classes"
        context.notice(f"{listed(neglected)} {'is' if len(neglected) == 1 else 'are'} never predicted{hint}")


def _kind(node: Learn) -> type[Predictor]:
    """The kind of model that the word after LEARN asks for, if it is not a learner's name."""
    return cast(type[Predictor], KINDS[node.kind.lower()] if node.kind else Predictor)


STATEMENT = Statement(
    name="LEARN",
    node=Learn,
    run=learn,
    summary="learn rules or a tree, and store them",
    syntax="""\
        LEARN RULES FROM source roles [USING learner] [AS name]
        LEARN TREE FROM source roles [USING learner] [AS name]
        LEARN learner FROM source roles [AS name]""",
    example="LEARN RULES FROM robots USING hider(max_rules = 5) AS mine",
)

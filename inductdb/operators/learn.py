"""LEARN."""

from inductdb.language import nodes
from inductdb.learners.registry import Learner
from inductdb.models import Classifier, Stored, identifier, literal
from inductdb.operators.binding import counted_on
from inductdb.operators.calls import check_weights, learner_of, recorded_options
from inductdb.operators.context import Context, Outcome
from inductdb.operators.roles import Problem, problem_of, roles_of
from inductdb.operators.sources import open_source
from inductdb.operators.storing import provenance_of, store
from inductdb.storage.encoding import load_examples
from inductdb.wording import listed


def learn(node: nodes.Learn, context: Context) -> Outcome:
    learner = learner_of(node.method, (node.kind.lower(),) if node.kind else ("rules", "tree"), context)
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
    assert isinstance(model, Classifier)
    model = counted_on(model, problem.labelled, context)
    _notice_neglected_classes(model, learner, context)
    method = learner.method.name
    provenance = provenance_of(model, method, recorded_options(learner), context, source=source, parent=stored_cuts)
    return store(node.alias.text if node.alias else f"{source.stem}_{method}", model, provenance, context)


def _stored_cuts(learner: Learner, problem: Problem, context: Context) -> Stored | None:
    stored = learner.stored_cuts
    if stored:
        cut = {problem.source.column(name) for name in stored.model.used}
        if free := [each.name for each in problem.attributes if not each.nominal and each.name not in cut]:
            context.notice(f"{stored} has no cuts for {listed(map(identifier, free))}; any threshold is allowed there")
    return stored


def _notice_neglected_classes(model: Classifier, learner: Learner, context: Context) -> None:
    predicted = {leaf.label for leaf in model.leaves}
    if neglected := [literal(label) for label in model.target.values if label not in predicted]:
        hint = "" if getattr(learner.options, "weights", True) else "; weights = balanced favours rare classes"
        context.notice(f"{listed(neglected)} {'is' if len(neglected) == 1 else 'are'} never predicted{hint}")

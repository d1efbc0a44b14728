"""RANK ATTRIBUTES: how much each column alone tells of the target."""

from inductdb.binding.context import Context, Outcome
from inductdb.binding.problems import problem_of
from inductdb.binding.roles import roles_of
from inductdb.binding.sources import open_training_source
from inductdb.evaluation.strength import leak, strength
from inductdb.language import nodes
from inductdb.learners.registry import usual_sample
from inductdb.statements.declaration import Statement
from inductdb.storage.encoding import load_dataset

_COLUMNS = {"attribute": "VARCHAR", "strength": "DOUBLE", "note": "VARCHAR"}


@nodes.node
class RankAttributes(nodes.Queryable, nodes.Roles):
    source: nodes.Source


def rank_attributes(node: RankAttributes, context: Context) -> Outcome:
    source = open_training_source(node.source, node, context)
    problem = problem_of(roles_of(node, source, context), context)
    most = usual_sample(len(problem.attributes))
    dataset = load_dataset(context.engine, problem.labelled, problem.attributes, problem.target, most, 0)
    context.work.begin("ranking")
    rows: list[tuple[str, float, str | None]] = []
    for place, attribute in enumerate(dataset.attributes):
        context.work.advance(place / len(dataset.attributes))
        found = strength(dataset, place)
        reason = leak(dataset, place, found)
        rows.append((attribute.name, found, reason and f"may leak the target: {reason}"))
    rows += [(name, 0.0, f"left out: {flaw}") for name, flaw in problem.flaws.items()]
    return context.table(_COLUMNS, sorted(rows, key=lambda row: -row[1]))


STATEMENT = Statement(
    name="RANK ATTRIBUTES",
    node=RankAttributes,
    run=rank_attributes,
    summary="see how much each column alone tells of the target, from 0 to 1",
    syntax="RANK ATTRIBUTES FROM source roles [INTO table [REPLACE]]",
    example="RANK ATTRIBUTES FROM robots RISK 'bad'",
)

"""RANK ATTRIBUTES scores how well each column alone predicts the target."""

from inductdb.binding.context import Context, Outcome
from inductdb.binding.problems import bind_problem
from inductdb.binding.related.search import with_candidate_terms
from inductdb.binding.roles import bind_roles
from inductdb.binding.sources import open_training_source
from inductdb.binding.special_codes import with_plain_codes
from inductdb.evaluation.attribute_strength import leak_reason, strength
from inductdb.language import nodes
from inductdb.learners.registry import default_sample_size
from inductdb.statements.declaration import Statement

_COLUMNS = {"attribute": "VARCHAR", "strength": "DOUBLE", "note": "VARCHAR"}
_MAX_ROWS_WITH_LINKS = 10_000  # on which hundreds of related terms are computed


@nodes.node
class RankAttributes(nodes.Queryable, nodes.Roles):
    source: nodes.Source


def rank_attributes(node: RankAttributes, context: Context) -> Outcome:
    source = open_training_source(node.source, node, context)
    roles = with_candidate_terms(bind_roles(node, source, context), context, _MAX_ROWS_WITH_LINKS)
    problem = bind_problem(roles, context)
    max_rows = default_sample_size(len(problem.attributes))
    dataset = problem.load(max_rows, 0, context)
    dataset = with_plain_codes(dataset, problem, context)
    context.work.begin("ranking")
    rows: list[tuple[str, float, str | None]] = []
    for index, attribute in enumerate(dataset.attributes):
        context.work.advance(index / len(dataset.attributes))
        score = strength(dataset, index)
        reason = leak_reason(dataset, index, score)
        rows.append((attribute.name, score, reason and f"may leak the target: {reason}"))
    rows += [(name, 0.0, f"left out: {why}") for name, why in problem.exclusion_reasons.items()]
    return context.table(_COLUMNS, sorted(rows, key=lambda row: -row[1]))


STATEMENT = Statement(
    name="RANK ATTRIBUTES",
    node=RankAttributes,
    run=rank_attributes,
    summary="see how much each column alone tells of the target, from 0 to 1",
    syntax="RANK ATTRIBUTES FROM source roles [INTO table [REPLACE]]",
    example="RANK ATTRIBUTES FROM robots RISK 'bad'",
)

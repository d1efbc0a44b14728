"""DIFF: where two models decide differently."""

from inductdb.binding.columns import bind
from inductdb.binding.context import Context, Outcome
from inductdb.binding.sources import open_source
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Domain, Predictor, exactly
from inductdb.statements.declaration import Statement


@nodes.node
class Diff(nodes.Queryable):
    model: nodes.ModelName
    rival: nodes.ModelName
    source: nodes.Source


def diff(node: Diff, context: Context) -> Outcome:
    one, other = (context.load(name, Predictor) for name in (node.model, node.rival))
    if one.model.target.noun != other.model.target.noun:
        raise Error(f"{one} gives a {one.model.target.noun} and {other} a {other.model.target.noun}", node.rival.at)
    source = open_source(node.source, context, steady=False, text=one.model.text_columns | other.model.text_columns)
    rules, predictions = [], []
    for side, stored in (("a", one), ("b", other)):
        binding = bind(stored.model, stored.model.used.values(), source, stored.name, context)
        rules.append(f"{stored.model.deciding_part(binding.column)} AS rule_{side}")
        predictions.append(f"{stored.model.prediction(binding.column)} AS prediction_{side}")
    domains = {each.model.target.answer.domain for each in (one, other)}
    is_text = Domain.TEXT in domains or (len(domains) > 1 and not all(domain.numeric for domain in domains))
    a, b = (exactly(f"CAST(prediction_{side} AS VARCHAR)") if is_text else f"prediction_{side}" for side in "ab")
    context.work.begin("comparing")
    return Outcome(f"""
        SELECT *, count(*) AS "rows" FROM (SELECT {", ".join([*rules, *predictions])} FROM {source.in_place})
        WHERE {a} IS DISTINCT FROM {b} GROUP BY ALL
        ORDER BY "rows" DESC, rule_a ASC NULLS LAST, rule_b ASC NULLS LAST, prediction_a ASC, prediction_b ASC
    """)


STATEMENT = Statement(
    name="DIFF",
    node=Diff,
    run=diff,
    summary="count the rows on which two models decide differently",
    syntax="DIFF model, model ON source [INTO table [REPLACE]]",
    example="DIFF mine@1, mine ON robots",
)

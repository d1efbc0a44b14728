"""DIFF: where two models decide differently."""

from inductdb.binding.columns import bind
from inductdb.binding.context import Context, Outcome
from inductdb.binding.sources import open_source
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Domain, Predictor, Stored, caseless, exactly
from inductdb.statements.declaration import Statement


@nodes.node
class Diff(nodes.Queryable):
    model: nodes.ModelName
    rival: nodes.ModelName
    source: nodes.Source


def diff(node: Diff, context: Context) -> Outcome:
    one, other = (context.load(name, Predictor) for name in (node.model, node.rival))
    _require_same_question(one, other, node.rival.at)
    source = open_source(
        node.source, context, materialize=False, text=one.model.text_columns | other.model.text_columns
    )
    rules, predictions = [], []
    for side, stored in (("a", one), ("b", other)):
        binding = bind(stored.model, stored.model.inputs.values(), source, stored.name, context, stored.seen)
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


def _require_same_question(one: Stored[Predictor], other: Stored[Predictor], at: int | None) -> None:
    """Equal numbers are no agreement if they are the risks of different values, or amounts of different things."""
    target, rival = one.model.target, other.model.target
    if target.noun != rival.noun:
        raise Error(f"{one} gives a {target.noun} and {other} a {rival.noun}", at)
    if caseless(target.name) != caseless(rival.name) or (target.predicts_number and target.values != rival.values):
        raise Error(f"{one} predicts {target.title} and {other} {rival.title}, so their answers do not compare", at)


STATEMENT = Statement(
    name="DIFF",
    node=Diff,
    run=diff,
    summary="count the rows on which two models decide differently",
    syntax="DIFF model, model ON source [INTO table [REPLACE]]",
    example="DIFF mine@1, mine ON robots",
)

"""DIFF counts the rows on which two models give different answers, for each pair of rules."""

from inductdb.binding.columns import bind
from inductdb.binding.context import Context, Outcome
from inductdb.binding.sources import open_source
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.models import Domain, Predictor, Stored, Task
from inductdb.sql_text import fold_case, without_collation
from inductdb.statements.declaration import Statement


@nodes.node
class Diff(nodes.Queryable):
    model: nodes.ModelName
    rival: nodes.ModelName
    source: nodes.Source


def diff(node: Diff, context: Context) -> Outcome:
    first, second = (context.load(name, Predictor) for name in (node.model, node.rival))
    _require_same_task(first, second, node.rival.at)
    source = open_source(
        node.source, context, materialize=False, text=first.model.text_columns | second.model.text_columns
    )
    rules, predictions = [], []
    for side, stored in (("a", first), ("b", second)):
        binding = bind(stored.model, stored.model.inputs.values(), source, stored.name, context, stored.seen)
        source = binding.source
        rules.append(f"{stored.model.deciding_part(binding.column)} AS rule_{side}")
        predictions.append(f"{stored.model.prediction(binding.column)} AS prediction_{side}")
    domains = {stored.model.target.answer.domain for stored in (first, second)}
    # Answers of different types are compared as text, unless both are numbers.
    is_text = Domain.TEXT in domains or (len(domains) > 1 and not all(domain.numeric for domain in domains))
    a, b = (
        without_collation(f"CAST(prediction_{side} AS VARCHAR)") if is_text else f"prediction_{side}" for side in "ab"
    )
    context.work.begin("comparing")
    return Outcome(f"""
        SELECT *, count(*) AS "rows" FROM (SELECT {", ".join([*rules, *predictions])} FROM {source.embedded_sql})
        WHERE {a} IS DISTINCT FROM {b} GROUP BY ALL
        ORDER BY "rows" DESC, rule_a ASC NULLS LAST, rule_b ASC NULLS LAST, prediction_a ASC, prediction_b ASC
    """)


def _require_same_task(first: Stored[Predictor], second: Stored[Predictor], at: int | None) -> None:
    """Refuse models whose answers mean different things, such as the risks of two different values."""
    first_target, second_target = first.model.target, second.model.target
    if first_target.noun != second_target.noun:
        raise Error(f"{first} gives a {first_target.noun} and {second} a {second_target.noun}", at)
    ask_different_questions = first_target.predicts_number and first_target.question != second_target.question
    if _defining_columns(first_target) != _defining_columns(second_target) or ask_different_questions:
        raise Error(
            f"{first} predicts {first_target.title} and {second} {second_target.title}, "
            "so their answers do not compare",
            at,
        )


def _defining_columns(target: Task) -> list[str]:
    """Return the target, and the column that gives a rate or a horizon its unit. Weights do not change the meaning."""
    units = [column for role, column in target.role_columns.items() if role != "weight"]
    return [fold_case(column.name) for column in (target, *units)]


STATEMENT = Statement(
    name="DIFF",
    node=Diff,
    run=diff,
    summary="count the rows on which two models decide differently",
    syntax="DIFF model, model ON source [INTO table [REPLACE]]",
    example="DIFF mine@1, mine ON robots",
)

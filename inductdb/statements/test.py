"""TEST measures models on rows whose target is known."""

from dataclasses import replace

from inductdb.binding.calls import resolve_class
from inductdb.binding.columns import unused_name
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import bind_rows_to_test
from inductdb.binding.literals import number
from inductdb.binding.role_columns import bind_role_column
from inductdb.binding.sources import open_source
from inductdb.binding.testing import as_risk, bind_groups, with_weights
from inductdb.errors import Error, errors_at
from inductdb.evaluation.cutoffs import Profit
from inductdb.evaluation.measures import cutoff_measures_query, grouped_measures_query, measures_query
from inductdb.language import nodes
from inductdb.models import Predictor, Risk, Stored
from inductdb.models.tasks.task import MAX_ROLE_VALUE
from inductdb.sql_text import identifier, literal
from inductdb.statements.declaration import Statement
from inductdb.wording import listed

_CUTOFF = "CUTOFF"


@nodes.node
class TestModels(nodes.Queryable):
    models: tuple[nodes.ModelName, ...]
    source: nodes.Source
    by: str | None = None
    by_columns: tuple[nodes.Name, ...] = ()
    profit: tuple[nodes.Literal, nodes.Literal] | None = None
    risk: nodes.Literal | None = None
    weighted_by: nodes.Name | None = None
    weights: tuple[tuple[nodes.Literal, nodes.Literal], ...] = ()


def test_models(node: TestModels, context: Context) -> Outcome:
    models = [context.load_with_target(name, Predictor, "TEST") for name in node.models]
    # RISK and WEIGHTS change how the models are measured. The rows are still checked against the stored models.
    to_measure = [as_risk(stored, node.risk, context) if node.risk else stored for stored in models]
    _require_measurable(to_measure, node)
    if node.weights:
        to_measure = [_with_costs(stored, node) for stored in to_measure]
    text_columns = {name for stored in models for name in stored.model.text_columns}
    source = open_source(node.source, context, materialize=True, text=text_columns)
    if node.weighted_by:
        column = bind_role_column("weight", node.weighted_by, source)
        models, to_measure = ([with_weights(stored, column) for stored in group] for group in (models, to_measure))
    weight_columns = [stored.model.target.weight_column for stored in models]
    if len({column and source.column(column.name) for column in weight_columns}) > 1:
        context.notice("the models weigh the rows differently; add WEIGHTED BY to measure them alike")
    groups = bind_groups(node.by_columns, source)
    rows = [
        bind_rows_to_test(stored, source, context).with_columns(groups).labelled(stored.model.target, embedded=True)
        for stored in models
    ]
    tests = list(zip(to_measure, rows, strict=True))
    if groups:
        return Outcome(grouped_measures_query(tests, _named_apart(groups, to_measure[0], context)))
    if node.by == _CUTOFF:
        return Outcome(cutoff_measures_query(tests, node.profit and Profit(*map(number, node.profit))))
    return Outcome(measures_query(tests, node.by))


def _named_apart(groups: dict[str, str], stored: Stored[Predictor], context: Context) -> dict[str, str]:
    """Return the groups with another name for any column that is named like one of TEST's own."""
    taken = ["model", "version", *stored.model.target.measures[None].columns]
    renamed: dict[str, str] = {}
    for column, alias in groups.items():
        name = unused_name(column, [*taken, *renamed, *(other for other in groups if other != column)])
        if name != column:
            context.notice(f"TEST has its own column {identifier(column)}, so that of BY is {identifier(name)}")
        renamed[name] = alias
    return renamed


def _require_measurable(models: list[Stored[Predictor]], node: TestModels) -> None:
    """Refuse models whose tasks differ, and a BY or WEIGHTS that their task does not have."""
    first, target = models[0], models[0].model.target
    for name, other in zip(node.models, models, strict=True):
        if other.model.target.noun != target.noun:
            raise Error(
                f"{first.name} gives a {target.noun} and {other.name} a {other.model.target.noun}, so their measures "
                "differ; RISK value measures models of classes as risks",
                name.at,
            )
        if target.predicts_number and other.model.target.question != target.question:
            raise Error(f"{first.name} gives {target.title}, and {other.name} {other.model.target.title}", name.at)
    if node.by and node.by_columns:
        raise Error(f"TEST takes one BY; for BY {node.by} in one group, select its rows in a query")
    if node.profit and node.by != _CUTOFF:
        raise Error("PROFIT goes with BY CUTOFF", node.profit[0].at)
    if node.profit and (wrong := [amount for amount in node.profit if not 0 <= number(amount) <= MAX_ROLE_VALUE]):
        raise Error(f"PROFIT takes a gain and a loss, and both are from 0 to {MAX_ROLE_VALUE:g}", wrong[0].at)
    words = [*target.measures, *([_CUTOFF] if isinstance(target, Risk) else [])]
    if node.by not in words:
        forms = listed((f"BY {word}" for word in words if word), "or")
        hint = "" if target.predicts_number else ", or add RISK value"
        raise Error(f"a {target.noun} has no measure BY {node.by}; use {forms}{hint}")
    if node.weights and (target.predicts_number or node.by):
        raise Error("WEIGHTS sets the cost of missing each class, so it goes with neither BY nor an estimate")


def _with_costs(stored: Stored[Predictor], node: TestModels) -> Stored[Predictor]:
    """Return the model with the costs of WEIGHTS in place of its own. A class that is not named costs 1."""
    target, costs = stored.model.target, {}
    for label, cost in node.weights:
        if number(cost) < 0:
            raise Error(f"a cost is 0 or more, not {literal(cost.value)}", cost.at)
        with errors_at(label.at):
            costs[resolve_class(label.value, target, "WEIGHTS")] = number(cost)
    weights = tuple(costs.get(label, 1.0) for label in target.values)
    return replace(stored, model=replace(stored.model, target=replace(target, weights=weights)))


STATEMENT = Statement(
    name="TEST",
    node=TestModels,
    run=test_models,
    summary="measure models on rows whose answers are known",
    syntax="""\
        TEST model, ... ON source [RISK value] [WEIGHTED BY column]
          [WEIGHTS (class = cost, ...)]
          [BY RULE | BY CLASS | BY CONFUSION | BY BAND | BY (column, ...)
           | BY CUTOFF [PROFIT (gain, loss)]] [INTO table [REPLACE]]""",
    example="TEST mine ON robots RISK 'bad' BY BAND",
)

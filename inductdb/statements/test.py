"""TEST: how models do on rows whose answers are known."""

from dataclasses import replace

from inductdb.binding.calls import known_class
from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import rows_to_test
from inductdb.binding.literals import number, written_value
from inductdb.binding.sources import open_source
from inductdb.errors import Error, placed
from inductdb.evaluation.measures import measures_query
from inductdb.language import nodes
from inductdb.models import Predictor, Stored, literal
from inductdb.statements.declaration import Statement
from inductdb.wording import listed


@nodes.node
class TestModels(nodes.Queryable):
    models: tuple[nodes.ModelName, ...]
    source: nodes.Source
    by: str | None = None
    risk: nodes.Literal | None = None
    weights: tuple[tuple[nodes.Literal, nodes.Literal], ...] = ()


def test_models(node: TestModels, context: Context) -> Outcome:
    stored = [context.load(name, Predictor) for name in node.models]
    asked = [_as_risk(each, node.risk, context) if node.risk else each for each in stored]
    _require_measurable(asked, node)
    if node.weights:
        asked = [_weighted(each, node) for each in asked]
    text = {name for each in stored for name in each.model.text_columns}
    source = open_source(node.source, context, materialize=True, text=text)
    rows = [rows_to_test(each, source, context) for each in stored]
    return Outcome(measures_query(list(zip(asked, rows, strict=True)), node.by))


def _as_risk(stored: Stored[Predictor], given: nodes.Literal, context: Context) -> Stored[Predictor]:
    target = stored.model.target
    with placed(given.at):
        value = written_value(given.value, target, context)
        if not target.predicts_number:
            known_class(value, target, "RISK")
        return replace(stored, model=stored.model.for_risk(value))


def _require_measurable(models: list[Stored[Predictor]], node: TestModels) -> None:
    first, target = models[0], models[0].model.target
    for name, other in zip(node.models, models, strict=True):
        if other.model.target.noun != target.noun:
            raise Error(
                f"{first.name} gives a {target.noun} and {other.name} a {other.model.target.noun}, so their measures "
                "differ; RISK value measures models of classes as risks",
                name.at,
            )
        if target.predicts_number and other.model.target.values != target.values:
            raise Error(f"{first.name} gives {target.title}, and {other.name} {other.model.target.title}", name.at)
    if node.by not in target.measures:
        forms = listed((f"BY {each}" for each in target.measures if each), "or")
        hint = "" if target.predicts_number else ", or add RISK value"
        raise Error(f"a {target.noun} has no measure BY {node.by}; use {forms}{hint}")
    if node.weights and (target.predicts_number or node.by):
        raise Error("WEIGHTS sets the cost of missing each class, so it goes with neither BY nor an estimate")


def _weighted(stored: Stored[Predictor], node: TestModels) -> Stored[Predictor]:
    """The model with these costs in place of its own. A class that is not named costs 1."""
    target, costs = stored.model.target, {}
    for label, cost in node.weights:
        if number(cost) < 0:
            raise Error(f"a cost is 0 or more, not {literal(cost.value)}", cost.at)
        with placed(label.at):
            costs[known_class(label.value, target, "WEIGHTS")] = number(cost)
    weights = tuple(costs.get(label, 1.0) for label in target.values)
    return replace(stored, model=replace(stored.model, target=replace(target, weights=weights)))


STATEMENT = Statement(
    name="TEST",
    node=TestModels,
    run=test_models,
    summary="measure models on rows whose answers are known",
    syntax="""\
        TEST model, ... ON source [RISK value] [WEIGHTS (class = cost, ...)]
          [BY RULE | BY CLASS | BY CONFUSION | BY BAND] [INTO table [REPLACE]]""",
    example="TEST mine ON robots RISK 'bad' BY BAND",
)

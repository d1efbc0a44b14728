"""TEST: how models do on rows whose answers are known."""

from inductdb.binding.context import Context, Outcome
from inductdb.binding.counting import rows_to_test
from inductdb.binding.sources import open_source
from inductdb.evaluation.measures import measures_query
from inductdb.language import nodes
from inductdb.models import Predictor
from inductdb.statements.declaration import Statement


@nodes.node
class TestModels(nodes.Queryable):
    models: tuple[nodes.ModelName, ...]
    source: nodes.Source
    by: str | None = None


def test_models(node: TestModels, context: Context) -> Outcome:
    models = [context.load(name, Predictor) for name in node.models]
    text = {name for each in models for name in each.model.text_columns}
    source = open_source(node.source, context, steady=True, text=text)
    return Outcome(measures_query([(each, rows_to_test(each, source, context)) for each in models], node.by))


STATEMENT = Statement(
    name="TEST",
    node=TestModels,
    run=test_models,
    summary="measure models on rows whose classes are known",
    syntax="TEST model, ... ON source [BY RULE | BY CLASS | BY CONFUSION]\n  [INTO table [REPLACE]]",
    example="TEST mine ON robots BY CLASS",
)

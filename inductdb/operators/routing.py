"""Which operator runs which statement."""

from collections.abc import Callable
from typing import Any

from inductdb.language import nodes
from inductdb.operators import (
    alter,
    assess,
    catalog,
    compare,
    convert,
    data,
    discretize,
    exchange,
    learn,
    predict,
    written,
)
from inductdb.operators.context import Context, Outcome
from inductdb.operators.destinations import destination_of, write_tables
from inductdb.operators.help import show_help
from inductdb.operators.plain_sql import expanded, plain_sql

# These only compose a query, so they may stand in parentheses.
_QUERIES: dict[type, Callable[[Any, Context], str]] = {
    nodes.Sql: expanded,
    nodes.Predict: predict.predict,
    nodes.Apply: predict.apply,
    nodes.TestModels: assess.test_models,
    nodes.Compare: compare.compare,
}
_COMMANDS: dict[type, Callable[[Any, Context], Outcome]] = {
    nodes.Sql: lambda node, context: Outcome(plain_sql(node, context)),
    nodes.ImportTable: data.import_table,
    nodes.ShowAttributes: data.show_attributes,
    nodes.Split: data.split,
    nodes.Learn: learn.learn,
    nodes.Discretize: discretize.discretize,
    nodes.CreateRules: written.create_rules,
    nodes.ConvertToTree: convert.convert_to_tree,
    nodes.ConvertToRules: convert.convert_to_rules,
    nodes.AlterModel: alter.alter_model,
    nodes.ShowModels: catalog.show_models,
    nodes.ShowModel: catalog.show_model,
    nodes.DescribeModel: catalog.describe_model,
    nodes.DropModel: catalog.drop_model,
    nodes.ExportModel: exchange.export_model,
    nodes.ImportModel: exchange.import_model,
    nodes.Help: show_help,
}


def query(node: nodes.Statement, context: Context) -> str:
    return _QUERIES[type(node)](node, context)


def run(node: nodes.Statement, context: Context) -> Outcome:
    if not isinstance(node, nodes.Queryable):
        return _COMMANDS[type(node)](node, context)
    if node.into is None:
        return Outcome(query(node, context))
    destination = destination_of(node.into, node.replace, context)
    return write_tables({destination: query(node, context)}, context)

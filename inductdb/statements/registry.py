"""The statements, in the order that HELP lists them. A new one is a module, a grammar rule, and a line here."""

from collections.abc import Sequence
from typing import Any

from inductdb.binding.context import Context, Outcome
from inductdb.binding.destinations import destination_of, protecting, write_tables
from inductdb.language import nodes
from inductdb.language.parser import Parser
from inductdb.statements import (
    alter_model,
    apply,
    approve_model,
    aqdt,
    compare,
    convert,
    create_rules,
    create_scorecard,
    create_scout,
    describe_model,
    diff,
    discretize,
    drift,
    drop_model,
    drop_scout,
    export_model,
    for_,
    help,
    if_,
    import_,
    import_model,
    learn,
    patterns,
    predict,
    rank_attributes,
    revise,
    run,
    show_attributes,
    show_model,
    show_models,
    show_scouts,
    split,
    sql,
    test,
)
from inductdb.statements.declaration import Statement

STATEMENTS: list[Statement[Any]] = [
    import_.STATEMENT,
    show_attributes.STATEMENT,
    rank_attributes.STATEMENT,
    split.STATEMENT,
    learn.STATEMENT,
    discretize.STATEMENT,
    create_rules.STATEMENT,
    create_scorecard.STATEMENT,
    aqdt.STATEMENT,
    convert.STATEMENT,
    alter_model.STATEMENT,
    predict.STATEMENT,
    test.STATEMENT,
    compare.STATEMENT,
    apply.STATEMENT,
    patterns.STATEMENT,
    drift.STATEMENT,
    diff.STATEMENT,
    revise.STATEMENT,
    approve_model.STATEMENT,
    show_models.STATEMENT,
    show_model.STATEMENT,
    describe_model.STATEMENT,
    export_model.STATEMENT,
    import_model.STATEMENT,
    drop_model.STATEMENT,
    for_.STATEMENT,
    if_.STATEMENT,
    create_scout.STATEMENT,
    run.STATEMENT,
    show_scouts.STATEMENT,
    drop_scout.STATEMENT,
    help.STATEMENT,
]


class Language:
    """Parses and runs some statements, and hands any other to DuckDB."""

    def __init__(self, statements: Sequence[Statement[Any]]) -> None:
        self.topics = {each.name: each for each in statements}
        self._by_node = {each.node: each for each in statements}
        parts = [part for each in statements for part in each.parts]
        self.parser = Parser({each.name: each.node for each in statements}, parts)

    def run(self, node: nodes.Statement, context: Context) -> Outcome:
        if isinstance(node, nodes.Sql):
            return sql.run(node, context)
        if isinstance(node, nodes.Queryable) and node.into:
            destination = destination_of(node.into, node.replace, context)
            copied = node.source if isinstance(node, predict.Predict | apply.Apply) else None
            return write_tables({destination: self.query(node, protecting([destination], context, copied))}, context)
        return self._by_node[type(node)].run(node, context)

    def query(self, node: nodes.Statement, context: Context) -> str:
        if isinstance(node, nodes.Sql):
            return sql.expanded(node, context)
        return self._by_node[type(node)].run(node, context).sql


LANGUAGE = Language(STATEMENTS)

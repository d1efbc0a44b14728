"""Lists the statements, in the order in which HELP shows them.

A new statement needs a module, a rule in the grammar, and a line here.
"""

from collections.abc import Sequence
from typing import Any

from inductdb.binding.context import Context, Outcome
from inductdb.binding.destinations import bind_destination, guard_destinations, write_tables
from inductdb.language import nodes
from inductdb.language.parser import Parser
from inductdb.statements import (
    alter_model,
    apply,
    approve_model,
    aqdt,
    cluster,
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
    snapshots,
    split,
    sql,
    test,
    validate,
)
from inductdb.statements.declaration import Statement

STATEMENTS: list[Statement[Any]] = [
    import_.STATEMENT,
    show_attributes.STATEMENT,
    rank_attributes.STATEMENT,
    split.STATEMENT,
    snapshots.STATEMENT,
    learn.STATEMENT,
    cluster.STATEMENT,
    discretize.STATEMENT,
    create_rules.STATEMENT,
    create_scorecard.STATEMENT,
    aqdt.STATEMENT,
    convert.STATEMENT,
    alter_model.STATEMENT,
    predict.STATEMENT,
    test.STATEMENT,
    validate.STATEMENT,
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
    """Parses and runs the given statements, and passes any other to DuckDB as SQL."""

    def __init__(self, statements: Sequence[Statement[Any]]) -> None:
        self.topics = {statement.name: statement for statement in statements}
        self._by_node = {statement.node: statement for statement in statements}
        parts = [part for statement in statements for part in statement.parts]
        self.parser = Parser({statement.name: statement.node for statement in statements}, parts)

    def run(self, node: nodes.Statement, context: Context) -> Outcome:
        """Run a statement. If it returns rows and has INTO, write them to that table."""
        if isinstance(node, nodes.Sql):
            return sql.run(node, context)
        if isinstance(node, nodes.Queryable) and node.into:
            destination = bind_destination(node.into, node.replace, context)
            copied = node.source if isinstance(node, predict.Predict | apply.Apply) else None
            return write_tables(
                {destination: self.query(node, guard_destinations([destination], context, copied))}, context
            )
        return self._by_node[type(node)].run(node, context)

    def query(self, node: nodes.Statement, context: Context) -> str:
        """Return the SQL for the rows of a statement."""
        if isinstance(node, nodes.Sql):
            return sql.expand_statements(node, context)
        return self._by_node[type(node)].run(node, context).sql


LANGUAGE = Language(STATEMENTS)

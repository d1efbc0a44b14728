"""Lists the statements, and imports the module of each only when it is first needed.

A new statement needs a module of its name, a rule in the grammar, and a line here.
"""

from collections.abc import Iterator, Mapping
from importlib import import_module
from keyword import iskeyword
from typing import Any

from inductdb.binding.context import Context, Outcome
from inductdb.language import nodes
from inductdb.language.parser import Parser
from inductdb.statements import sql
from inductdb.statements.declaration import Statement

# In the order in which HELP shows them.
_NAMES = (
    "IMPORT",
    "SHOW ATTRIBUTES",
    "RANK ATTRIBUTES",
    "SPLIT",
    "SNAPSHOTS",
    "LEARN",
    "CLUSTER",
    "DISCRETIZE",
    "CREATE RULES",
    "CREATE SCORECARD",
    "AQDT",
    "CONVERT",
    "ALTER MODEL",
    "PREDICT",
    "TEST",
    "VALIDATE",
    "COMPARE",
    "APPLY",
    "PATTERNS",
    "DRIFT",
    "DIFF",
    "REVISE",
    "APPROVE MODEL",
    "SHOW MODELS",
    "SHOW MODEL",
    "DESCRIBE MODEL",
    "EXPORT MODEL",
    "IMPORT MODEL",
    "DROP MODEL",
    "FOR",
    "IF",
    "CREATE SCOUT",
    "RUN",
    "SHOW SCOUTS",
    "DROP SCOUT",
    "HELP",
)


class _Statements(Mapping[str, Statement[Any]]):
    """The statements by their opening words."""

    def __getitem__(self, name: str) -> Statement[Any]:
        if name not in _NAMES:
            raise KeyError(name)
        module = name.lower().replace(" ", "_")
        statement: Statement[Any] = import_module(f"inductdb.statements.{module}{'_' * iskeyword(module)}").STATEMENT
        return statement

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


class Language:
    """Parses and runs our statements, and passes any other to DuckDB as SQL."""

    def __init__(self) -> None:
        self.topics = _Statements()
        self.parser = Parser(self.topics)

    def run(self, node: nodes.Statement, context: Context) -> Outcome:
        """Run a statement. If it returns rows and has INTO, write them to that table."""
        if isinstance(node, nodes.Sql):
            return sql.run(node, context)
        if isinstance(node, nodes.Queryable) and node.into:
            from inductdb.binding.destinations import bind_destination, guard_destinations, write_tables

            destination = bind_destination(node.into, node.replace, context)
            guarded = guard_destinations([destination], context, node.copied_source)
            return write_tables({destination: self.query(node, guarded)}, context)
        return _statement_of(node).run(node, context)

    def query(self, node: nodes.Statement, context: Context) -> str:
        """Return the SQL for the rows of a statement."""
        if isinstance(node, nodes.Sql):
            return sql.expand_statements(node, context)
        return _statement_of(node).run(node, context).sql


def _statement_of(node: nodes.Statement) -> Statement[Any]:
    statement: Statement[Any] = import_module(type(node).__module__).STATEMENT
    return statement


LANGUAGE = Language()

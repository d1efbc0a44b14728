"""A minimal SQLAlchemy dialect that runs Core statements on the engine's own connection.

DuckDB's cursor() opens a new connection with its own transaction, so changes to the knowledge base would not be part of
the user's transaction. Here the engine takes the place of the DB-API connection, and only the engine begins and commits
transactions.
"""

from typing import Any

import duckdb
import sqlalchemy as sa
from sqlalchemy.engine.default import DefaultDialect
from sqlalchemy.pool import StaticPool

from inductdb.storage.engine import Engine, Parameters, Row


class DuckDbDialect(DefaultDialect):
    name = "duckdb"
    driver = "inductdb"
    default_paramstyle = "qmark"
    supports_statement_cache = True
    supports_native_boolean = True


class _Cursor:
    rowcount = -1

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._rows: list[Row] = []
        self.description: Any = None

    def execute(self, sql: str, parameters: Parameters = None) -> None:
        self._rows = self._engine.run(sql, parameters)
        self.description = [(column[0], None) for column in self._engine.connection.description]

    def fetchall(self) -> list[Row]:
        return self._rows

    def close(self) -> None:
        pass


class _Connection:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def cursor(self) -> _Cursor:
        return _Cursor(self._engine)

    def close(self) -> None:
        pass

    commit = rollback = close  # they do nothing, since the engine controls the transaction


# All connections share the statements that have been compiled. The dialect is a part of their key.
_DIALECT = DuckDbDialect(dbapi=duckdb)  # type: ignore[arg-type]
_COMPILED_STATEMENTS: dict[Any, Any] = {}


def core_connection(engine: Engine) -> sa.Connection:
    pool = StaticPool(lambda: _Connection(engine))  # type: ignore[arg-type]
    connection = sa.Engine(pool, _DIALECT, sa.make_url("duckdb://")).connect()
    return connection.execution_options(compiled_cache=_COMPILED_STATEMENTS)

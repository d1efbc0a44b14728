"""Maintains the macros in the schema `predict`, through which any DuckDB client can run a model.

Each model has a scalar macro and a table macro under its own name. inductdb recognizes its macros by the name of their
parameter, and never touches one that the user has created.
"""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from inductdb.models.macro_sql import MACRO_ROW, MACRO_TABLE
from inductdb.sql_text import fold_case, literal, quoted
from inductdb.storage.engine import CATALOG, Engine

Owner = Literal["nobody", "inductdb", "user"]


class _MacroType(NamedTuple):
    function_type: str  # as duckdb_functions() lists it
    call_keyword: str
    drop_command: str
    parameter: str  # the name of the only parameter, in a macro that inductdb created


_MACRO_TYPES = (
    _MacroType("macro", "SELECT", "DROP MACRO", MACRO_ROW),
    _MacroType("table_macro", "FROM", "DROP MACRO TABLE", MACRO_TABLE),
)


def replace(engine: Engine, name: str, definitions: Sequence[str]) -> bool:
    """Replace a model's scalar and table macros, or drop them if there are no definitions.

    Return whether the user has a macro of that name, which then stays. Call this inside `Engine.writing()`.
    """
    macro = _qualified_name(name)
    owners = [_owner(engine, name, macro_type) for macro_type in _MACRO_TYPES]
    engine.run(f"CREATE SCHEMA IF NOT EXISTS {CATALOG}.predict")
    for index, (macro_type, owner) in enumerate(zip(_MACRO_TYPES, owners, strict=True)):
        if owner == "inductdb":
            engine.run(f"{macro_type.drop_command} {macro}")
        if definitions and owner != "user":
            engine.run(f"CREATE MACRO {macro}{definitions[index]}")
    return "user" in owners


def is_ours(engine: Engine, name: str) -> bool:
    """Whether both macros of a name exist and were created by inductdb."""
    return all(_owner(engine, name, macro_type) == "inductdb" for macro_type in _MACRO_TYPES)


def _owner(engine: Engine, name: str, macro_type: _MacroType) -> Owner:
    """Return who created the macro with a name and a type."""
    # Listing DuckDB's functions takes as long as learning a small model. So first plan a call without arguments.
    # Its error usually says either that there is no such macro, or which parameters the macro has.
    call = f"{macro_type.call_keyword} {_qualified_name(name)}()"
    [(plan,)] = engine.run("SELECT json_serialize_plan(?::VARCHAR)", [call])
    error = json.loads(plan)
    if error.get("error_type") == "catalog" and fold_case(error.get("name", "")) == fold_case(name):
        return "nobody"
    _, _, candidates = error.get("error_message", "").partition("\n\t")
    if candidates.endswith(f"({macro_type.parameter})"):
        return "inductdb"

    functions = engine.run(
        f"""
        SELECT function_name, parameters FROM duckdb_functions()
        WHERE database_name = {literal(CATALOG)} AND lower(schema_name) = 'predict' AND function_type = ?
        """,
        [macro_type.function_type],
    )
    signatures = [parameters for function_name, parameters in functions if fold_case(function_name) == fold_case(name)]
    if not signatures:
        return "nobody"
    return "inductdb" if signatures == [[macro_type.parameter]] else "user"


def _qualified_name(name: str) -> str:
    return f"{CATALOG}.predict.{quoted(name)}"

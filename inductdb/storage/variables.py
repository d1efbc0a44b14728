"""Reads and sets DuckDB's variables, which SET VARIABLE creates and `$name` refers to."""

from collections.abc import Mapping
from typing import NamedTuple

from inductdb.sql_text import fold_case, literal, quoted
from inductdb.storage.engine import Engine


class VariableValue(NamedTuple):
    """The value of a variable, as its text and its SQL type. The text is None for NULL."""

    text: str | None
    type: str = "VARCHAR"


def current(engine: Engine) -> dict[str, VariableValue]:
    """Return the value of every variable. The keys are their names in lower case."""
    variables = engine.run("SELECT name, type FROM duckdb_variables()")
    if not variables:
        return {}
    # duckdb_variables() shows NULL as the text "NULL", so the values are read separately.
    select_list = ", ".join(f"CAST(getvariable({literal(name)}) AS VARCHAR)" for name, _ in variables)
    [texts] = engine.run(f"SELECT {select_list}")
    return {
        fold_case(name): VariableValue(text, sql_type) for (name, sql_type), text in zip(variables, texts, strict=True)
    }


def assign(engine: Engine, name: str, value: VariableValue | None) -> None:
    """Set a variable, or unset it if the value is None."""
    if value is None:
        engine.run(f"RESET VARIABLE {quoted(name)}")
    elif value.type == '"NULL"':
        engine.run(f"SET VARIABLE {quoted(name)} = NULL")
    else:
        engine.run(f"SET VARIABLE {quoted(name)} = CAST(CAST(? AS VARCHAR) AS {value.type})", [value.text])


def swap(engine: Engine, values: Mapping[str, VariableValue | None]) -> dict[str, VariableValue | None]:
    """Set some variables, and return their old values. Passing those to this function again restores them."""
    old_values = current(engine) if values else {}
    for name, value in values.items():
        assign(engine, name, value)
    return {name: old_values.get(fold_case(name)) for name in values}


def rows_of(engine: Engine, query: str) -> tuple[int, list[list[VariableValue]]]:
    """Run a query. Return its number of columns, and its rows as values for variables."""
    types = [sql_type for _, sql_type, *_ in engine.run(f"DESCRIBE SELECT * FROM ({query}\n)")]
    rows = engine.run(f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ({query}\n)")
    return len(types), [list(map(VariableValue, row, types)) for row in rows]

"""DuckDB's variables, as SET VARIABLE makes them. A value travels as its text and its type."""

from collections.abc import Mapping
from typing import NamedTuple

from inductdb.models import caseless, literal, quoted
from inductdb.storage.engine import Engine


class Content(NamedTuple):
    text: str | None
    type: str = "VARCHAR"


def current(engine: Engine) -> dict[str, Content]:
    """By their names without case."""
    found = engine.run("SELECT name, type FROM duckdb_variables()")
    # That listing spells NULL as text.
    texts = ", ".join(f"CAST(getvariable({literal(name)}) AS VARCHAR)" for name, _ in found)
    contents = zip(found, engine.run(f"SELECT {texts}")[0] if found else (), strict=True)
    return {caseless(name): Content(text, sql_type) for (name, sql_type), text in contents}


def assign(engine: Engine, name: str, content: Content | None) -> None:
    """None unsets it."""
    if content is None:
        engine.run(f"RESET VARIABLE {quoted(name)}")
    elif content.type == '"NULL"':
        engine.run(f"SET VARIABLE {quoted(name)} = NULL")
    else:
        engine.run(f"SET VARIABLE {quoted(name)} = CAST(CAST(? AS VARCHAR) AS {content.type})", [content.text])


def swapped(engine: Engine, contents: Mapping[str, Content | None]) -> dict[str, Content | None]:
    """Set some variables, and return what they held."""
    before = current(engine) if contents else {}
    for name, content in contents.items():
        assign(engine, name, content)
    return {name: before.get(caseless(name)) for name in contents}


def rows_of(engine: Engine, query: str) -> tuple[int, list[list[Content]]]:
    """How many columns a query has, and its rows as values for variables."""
    types = [sql_type for _, sql_type, *_ in engine.run(f"DESCRIBE SELECT * FROM ({query}\n)")]
    rows = engine.run(f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ({query}\n)")
    return len(types), [list(map(Content, row, types)) for row in rows]

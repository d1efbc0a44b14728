"""The macros in the schema `predict`, through which any DuckDB client runs a model."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from inductdb.models import caseless, literal, quoted
from inductdb.models.model import MACRO_ROW, MACRO_TABLE
from inductdb.storage.engine import CATALOG, Engine

Owner = Literal["nobody", "ours", "user"]


class _Form(NamedTuple):
    function_type: str
    call: str
    drop: str
    parameter: str  # that marks it as ours


_FORMS = (
    _Form("macro", "SELECT", "DROP MACRO", MACRO_ROW),
    _Form("table_macro", "FROM", "DROP MACRO TABLE", MACRO_TABLE),
)


def replace(engine: Engine, name: str, definitions: Sequence[str]) -> bool:
    """Put a model's scalar and table macro, or none, in the place of ours. Call this while writing.

    Returns whether a macro of the user's own has the name, and so has stayed.
    """
    macro, owners = _macro(name), [_owner(engine, name, form) for form in _FORMS]
    engine.run(f"CREATE SCHEMA IF NOT EXISTS {CATALOG}.predict")
    for place, (form, owner) in enumerate(zip(_FORMS, owners, strict=True)):
        if owner == "ours":
            engine.run(f"{form.drop} {macro}")
        if definitions and owner != "user":
            engine.run(f"CREATE MACRO {macro}{definitions[place]}")
    return "user" in owners


def is_ours(engine: Engine, name: str) -> bool:
    return all(_owner(engine, name, form) == "ours" for form in _FORMS)


def _owner(engine: Engine, name: str, form: _Form) -> Owner:
    # Listing DuckDB's functions takes as long as learning a small model. The plan of a call without arguments
    # mostly says at once that there is no such macro, or which arguments it takes.
    [(plan,)] = engine.run("SELECT json_serialize_plan(?::VARCHAR)", [f"{form.call} {_macro(name)}()"])
    refusal = json.loads(plan)
    if refusal.get("error_type") == "catalog" and caseless(refusal.get("name", "")) == caseless(name):
        return "nobody"
    if refusal.get("error_message", "").partition("\n\t")[2].endswith(f"({form.parameter})"):
        return "ours"
    listing = f"SELECT function_name, parameters FROM duckdb_functions() WHERE database_name = {literal(CATALOG)}"
    found = engine.run(f"{listing} AND lower(schema_name) = 'predict' AND function_type = ?", [form.function_type])
    signatures = [parameters for each, parameters in found if caseless(each) == caseless(name)]
    if not signatures:
        return "nobody"
    return "ours" if signatures == [[form.parameter]] else "user"


def _macro(name: str) -> str:
    return f"{CATALOG}.predict.{quoted(name)}"

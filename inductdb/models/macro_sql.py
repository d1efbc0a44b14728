"""Writes the SQL of the two macros that run a predictor: one for a row, and one for a table."""

from collections.abc import Callable, Mapping

from inductdb.models.model import Predictor, SeenValues
from inductdb.models.related.sql import query_with_terms, value_with_terms
from inductdb.sql_text import quoted

# The parameters of a model's macros. These names hide no column, and they mark a macro as ours.
MACRO_ROW, MACRO_TABLE = "the row", "the table"


def macro_definitions(model: Predictor, seen: SeenValues) -> list[str]:
    """Return what follows the name in CREATE MACRO, for the model's scalar macro and its table macro."""
    # Each macro holds the whole model, since one that called the other would fail once its file is attached.
    row, table = quoted(MACRO_ROW), quoted(MACRO_TABLE)
    codes_by_name = model.codes(model.inputs.values(), seen)

    terms = {model.term_aliases[term.name]: term for term in model.related_terms}

    def check_codes(value: str, column: Callable[[str], str]) -> str:
        branches = [codes.error_branch(name, column(name)) for name, codes in codes_by_name.items()]
        return f"CASE {' '.join(branches)} ELSE {value} END" if branches else value

    def at_own_precision(column: Callable[[str], str]) -> Callable[[str], str]:
        return lambda name: model.inputs[name].at_own_precision(column(name))

    def scalar_value(term_values: Mapping[str, str]) -> str:
        def column(name: str) -> str:
            if name in model.term_aliases:
                return term_values[model.term_aliases[name]]
            # In the subquery that computes the terms, DuckDB would take a bare `row.column` for a table's column.
            return f"({row}).{quoted(name)}" if terms else f"{row}.{quoted(name)}"

        return check_codes(model.prediction(at_own_precision(column)), column)

    def table_column(name: str) -> str:
        return quoted(model.term_aliases.get(name, name))

    rows = f"query_table({table})"
    if terms:
        rows = f"({query_with_terms(rows, terms)})"
    if codes_by_name:
        rows = f"(FROM {rows} WHERE {check_codes('TRUE', table_column)})"
    table_body = model.prediction_query(rows, at_own_precision(table_column), model.added_columns)
    if terms:
        table_body = f"SELECT * EXCLUDE ({', '.join(map(quoted, terms))}) FROM ({table_body})"
    scalar_body = value_with_terms(row, terms, scalar_value) if terms else scalar_value({})
    return [f"({row}) AS {scalar_body}", f"({table}) AS TABLE {table_body}"]

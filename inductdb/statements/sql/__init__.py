"""Runs plain SQL: any statement that is not ours goes to DuckDB.

`nesting.py` first replaces each of our statements in parentheses by its SQL, and `files.py` stops the SQL from reading
an open database as a file.
"""

from dataclasses import replace

from inductdb.binding.context import Context, Outcome
from inductdb.binding.scope import Scope
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.language.tokens import Token, closing, significant
from inductdb.sql_text import fold_case
from inductdb.statements.sql.nesting import expand_statements
from inductdb.storage import formats
from inductdb.storage.engine import CATALOG, Engine, SqlError

__all__ = ["expand_statements", "explain_error", "run"]

# The words that may come before CREATE, or between it and the kind of object.
_MODIFIERS = ("EXPLAIN", "ANALYZE", "ANALYSE", "OR", "REPLACE", "LOCAL", "GLOBAL", "TEMP", "TEMPORARY", "UNLOGGED")
_OPENING_WORDS = 8


def run(node: nodes.Sql, context: Context) -> Outcome:
    engine, tokens = context.engine, list(significant(node.text))
    words = [token.word for token in tokens[:_OPENING_WORDS]]
    if words[0] in ("COMMIT", "END") and engine.aborted():
        # DuckDB would report success and save nothing.
        engine.run("ROLLBACK")
        raise Error("nothing was saved: an earlier error had failed the transaction, so it was rolled back")
    if _is_restoring(tokens, context):
        with engine.writing(), formats.restoring(engine, rows_only=tokens[-2].word == "DATA"):
            engine.run(node.text)
        return Outcome("")
    scope = Scope(runs_later=_runs_later(words), parameters=_macro_parameters(tokens) if node.queries else frozenset())
    sql = expand_statements(node, replace(context, scope=scope))
    if scope.runs_later and engine.has_temporaries:
        raise Error(
            "a view, a macro or a prepared statement runs again later, which COMPARE, VALIDATE, DRIFT, PATTERNS and "
            "a file "
            "as a source cannot; "
            "store the result, or IMPORT the file, INTO a table first"
        )
    return Outcome(sql)


def _is_restoring(tokens: list[Token], context: Context) -> bool:
    """Return whether a statement copies a whole database, which may hold a knowledge base, into ours."""
    words = [token.word for token in tokens[:3]]
    if words[:2] in (["IMPORT", "DATABASE"], ["PRAGMA", "IMPORT_DATABASE"]):
        return context.engine.run("SELECT current_database()") == [(CATALOG,)]
    return words == ["COPY", "FROM", "DATABASE"] and [fold_case(token.name) for token in tokens[4:6]] == ["to", CATALOG]


def _runs_later(words: list[str]) -> bool:
    """Return whether a statement stores its query to run it later, as a view, a macro or PREPARE does."""
    first, *others = [word for word in words if word not in _MODIFIERS] or [""]
    return first == "PREPARE" or (first == "CREATE" and others[:1] not in (["TABLE"], ["TYPE"]))


def _macro_parameters(tokens: list[Token]) -> frozenset[str]:
    """Return the names of the parameters if the statement is a CREATE MACRO."""
    words = [token.word for token in tokens]
    if not {"MACRO", "FUNCTION"}.intersection(words[:_OPENING_WORDS]) or "(" not in words:
        return frozenset()
    first = words.index("(")
    inside = range(first + 1, closing(tokens, first) or first)
    return frozenset(fold_case(tokens[index].name) for index in inside if words[index - 1] in ("(", ","))


def explain_error(error: SqlError, node: nodes.Sql, engine: Engine) -> Error:
    """Return DuckDB's error with its position in the script, or our parser's error if this is a misspelt statement of
    ours.
    """
    if node.parse_error and (error.is_syntax_error or node.is_last_resort):
        return node.parse_error
    if node.queries:
        return error
    byte_offset = error.byte_offset
    if byte_offset is None and error.message.startswith(("Binder", "Catalog", "Parser")):
        # A query is run as a relation, whose errors have no position. EXPLAIN fails in the same way, and gives one.
        try:
            engine.run(f"EXPLAIN {node.text}")
        except SqlError as located_error:
            if located_error.byte_offset is not None and located_error.message[:20] in error.message:
                error, byte_offset = located_error, located_error.byte_offset - len("EXPLAIN ")
    if byte_offset is not None:
        error.at = node.at + len(node.text.encode()[:byte_offset].decode(errors="ignore"))
    return error

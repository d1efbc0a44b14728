"""Statements that go to DuckDB, with any of ours in parentheses replaced by their SQL."""

from dataclasses import replace

from inductdb.binding.context import Context, Outcome
from inductdb.binding.scope import Scope
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.language.tokens import Token, closing, significant
from inductdb.models import caseless
from inductdb.statements.sql.nesting import expanded
from inductdb.storage import formats
from inductdb.storage.engine import CATALOG, Engine, SqlError

__all__ = ["expanded", "explained", "run"]

# What may stand before CREATE, or between it and what it makes.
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
    scope = Scope(is_lasting=_is_lasting(words), parameters=_macro_parameters(tokens) if node.queries else frozenset())
    sql = expanded(node, replace(context, scope=scope))
    if scope.is_lasting and engine.has_temporaries:
        raise Error(
            "a view, a macro or a prepared statement runs again later, which COMPARE, DRIFT, PATTERNS and a file "
            "as a source cannot; "
            "store the result, or IMPORT the file, INTO a table first"
        )
    return Outcome(sql)


def _is_restoring(tokens: list[Token], context: Context) -> bool:
    """Whether a statement copies a whole database, and so perhaps a knowledge base, into ours."""
    words = [token.word for token in tokens[:3]]
    if words[:2] in (["IMPORT", "DATABASE"], ["PRAGMA", "IMPORT_DATABASE"]):
        return context.engine.run("SELECT current_database()") == [(CATALOG,)]
    return words == ["COPY", "FROM", "DATABASE"] and [caseless(token.name) for token in tokens[4:6]] == ["to", CATALOG]


def _is_lasting(words: list[str]) -> bool:
    """Whether a statement keeps its query, to run it again later."""
    first, *others = [word for word in words if word not in _MODIFIERS] or [""]
    return first == "PREPARE" or (first == "CREATE" and others[:1] not in (["TABLE"], ["TYPE"]))


def _macro_parameters(tokens: list[Token]) -> frozenset[str]:
    """The names in the list after CREATE MACRO and its name."""
    words = [token.word for token in tokens]
    if not {"MACRO", "FUNCTION"}.intersection(words[:_OPENING_WORDS]) or "(" not in words:
        return frozenset()
    first = words.index("(")
    inside = range(first + 1, closing(tokens, first) or first)
    return frozenset(caseless(tokens[index].name) for index in inside if words[index - 1] in ("(", ","))


def explained(error: SqlError, node: nodes.Sql, engine: Engine) -> Error:
    """DuckDB's error at its place in the script, unless the statement was one of ours, misspelt."""
    if node.doubt and (error.syntax or node.is_last_resort):
        return node.doubt
    if node.queries:
        return error
    byte = error.byte
    if byte is None and error.message.startswith(("Binder", "Catalog", "Parser")):
        # A query is run as a relation, whose errors have lost their place.
        try:
            engine.run(f"EXPLAIN {node.text}")
        except SqlError as again:
            if again.byte is not None and again.message[:20] in error.message:
                error, byte = again, again.byte - len("EXPLAIN ")
    if byte is not None:
        error.at = node.at + len(node.text.encode()[:byte].decode(errors="ignore"))
    return error

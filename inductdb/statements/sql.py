"""Statements that go to DuckDB, with any of ours in parentheses replaced by their SQL."""

from dataclasses import replace
from pathlib import Path

from inductdb.binding.context import Context, Outcome
from inductdb.binding.scope import Definition, Scope
from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.language.tokens import Kind, Token, significant
from inductdb.models import caseless
from inductdb.storage import formats
from inductdb.storage.engine import CATALOG, Engine, SqlError
from inductdb.storage.open_files import require_no_database

_MODIFIERS = ("OR", "REPLACE", "LOCAL", "GLOBAL", "TEMP", "TEMPORARY", "UNLOGGED")  # between CREATE and what it makes
_OPENING_WORDS = 6


def expanded(node: nodes.Sql, context: Context) -> str:
    """The SQL, with the query that each of our statements stands for in its place."""
    done: list[tuple[nodes.Query, str]] = []

    def text(span: range) -> str:
        parts, position = [], span.start
        for query, sql in done:
            if query.at in span:
                parts += [node.text[position - node.at : query.at - node.at], f"({sql})"]
                position = query.at + len(query.text)
        return "".join([*parts, node.text[position - node.at : span.stop - node.at]])

    def definition(table: nodes.CommonTable, query: nodes.Query) -> Definition:
        if query.at in table.definition:
            return Definition(table.name, None)
        return Definition(table.name, f"{'WITH RECURSIVE' if table.recursive else 'WITH'} {text(table.definition)}")

    for query in node.queries:
        visible = (each for each in node.common_tables if query.at in each.visible)
        scope = context.scope.within([definition(table, query) for table in visible])
        done.append((query, context.interpreter.query(query.statement, replace(context, scope=scope))))
    return text(range(node.at, node.at + len(node.text)))


def run(node: nodes.Sql, context: Context) -> Outcome:
    engine, tokens = context.engine, list(significant(node.text))
    words = [token.word for token in tokens[:_OPENING_WORDS]]
    if words[0] in ("COMMIT", "END") and engine.aborted():
        # DuckDB would report success and save nothing.
        engine.run("ROLLBACK")
        raise Error("nothing was saved: an earlier error had failed the transaction, so it was rolled back")
    _require_no_database_is_read(node, tokens, engine)
    if _is_restoring(tokens, context):
        with engine.writing(), formats.restoring(engine, rows_only=tokens[-2].word == "DATA"):
            engine.run(node.text)
        return Outcome("")
    scope = Scope(is_lasting=_is_lasting(words))
    sql = expanded(node, replace(context, scope=scope))
    if scope.is_lasting and engine.has_temporaries:
        raise Error(
            "a view, a macro or a prepared statement runs again later, which COMPARE and a file as a source cannot; "
            "store the result, or IMPORT the file, INTO a table first"
        )
    return Outcome(sql)


def _is_restoring(tokens: list[Token], context: Context) -> bool:
    """Whether a statement copies a whole database, and so perhaps a knowledge base, into ours."""
    words = [token.word for token in tokens[:3]]
    if words[:2] == ["IMPORT", "DATABASE"]:
        return context.engine.run("SELECT current_database()") == [(CATALOG,)]
    return words == ["COPY", "FROM", "DATABASE"] and [caseless(token.name) for token in tokens[4:6]] == ["to", CATALOG]


def _is_lasting(words: list[str]) -> bool:
    """Whether a statement keeps its query, to run it again later."""
    first, *others = [word for word in words if word not in _MODIFIERS] or [""]
    return first == "PREPARE" or (first == "CREATE" and others[:1] != ["TABLE"])


def _require_no_database_is_read(node: nodes.Sql, tokens: list[Token], engine: Engine) -> None:
    """DuckDB guards an attached file against COPY TO and ATTACH, but not against its own readers."""
    for before, opening, token in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_read = opening.word == "FROM" or (opening.word == "(" and before.word.startswith(("READ_", "SNIFF_")))
        if is_read and token.kind is Kind.STRING:
            try:
                require_no_database(engine, Path(token.name))
            except Error as error:
                raise Error(f"cannot read {token.text}: {error.message}", node.at + token.start) from None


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

"""Statements that go to DuckDB, with any of ours in parentheses replaced by their SQL."""

from inductdb.errors import Error
from inductdb.language import nodes
from inductdb.language.tokens import significant
from inductdb.operators.context import Context
from inductdb.storage.engine import Engine, SqlError


def expanded(node: nodes.Sql, context: Context) -> str:
    parts, done = [], 0
    for query in node.queries:
        start = query.at - node.at
        parts += [node.text[done:start], f"({context.query(query.statement, context)})"]
        done = start + len(query.text)
    return "".join([*parts, node.text[done:]])


def plain_sql(node: nodes.Sql, context: Context) -> str:
    words = [token.word for token, _ in zip(significant(node.text), range(5), strict=False)]
    if words[0] in ("COMMIT", "END") and context.engine.aborted():
        # DuckDB would report success and save nothing.
        context.engine.run("ROLLBACK")
        raise Error("nothing was saved: an earlier error had failed the transaction, so it was rolled back")
    sql = expanded(node, context)
    lasting = words[0] == "PREPARE" or (words[0] == "CREATE" and {"VIEW", "MACRO", "FUNCTION"} & set(words))
    if lasting and "inductdb_scratch" in sql and node.queries:
        raise Error("a view or macro cannot predict from a file; IMPORT the file INTO a table first")
    return sql


def explained(error: SqlError, node: nodes.Sql, engine: Engine) -> Error:
    """DuckDB's error at its place in the script, unless the statement was one of ours, misspelt."""
    if error.syntax and node.doubt:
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

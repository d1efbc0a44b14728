"""A statement's tokens to its node: ours by the grammar, any other as SQL."""

from inductdb import limits
from inductdb.errors import Error, suggestion
from inductdb.language import nodes
from inductdb.language.builder import Builder
from inductdb.language.common_tables import common_tables
from inductdb.language.grammar import Reader
from inductdb.language.tokens import Kind, Token, closing, significant

_QUERYABLE = ("PREDICT", "TEST", "COMPARE", "APPLY")
_OPENINGS = [
    *[(word,) for word in (*_QUERYABLE, "LEARN", "SPLIT", "DISCRETIZE", "AQDT", "CONVERT", "IMPORT", "HELP")],
    *[(word, "MODEL") for word in ("SHOW", "DESCRIBE", "DROP", "ALTER", "EXPORT")],
    ("SHOW", "MODELS"),
    ("SHOW", "ATTRIBUTES"),
    ("CREATE", "RULES"),
]
_SHOWING = ("SHOW", "DESCRIBE")  # in SQL, any name may follow these
_SQL_OPENINGS = ("SELECT", "FROM", "WITH", "CREATE", "INSERT", "UPDATE", "DELETE", "DROP", "ALTER", "COPY")
FIRST_WORDS = tuple(dict.fromkeys([*(opening[0] for opening in _OPENINGS), *_SQL_OPENINGS]))


def is_ours(tokens: list[Token]) -> bool:
    words = tuple(token.word for token in tokens[:2])
    if words == ("IMPORT", "DATABASE"):
        return False
    if words[0] in _SHOWING and len(tokens) > 2 and tokens[2].word == ".":  # a table in a schema named model
        return False
    return words[:1] in _OPENINGS or words in _OPENINGS


def second_words(first: str) -> list[str]:
    """The words that make a statement ours, after one that SQL has too."""
    return [opening[1] for opening in _OPENINGS if opening[0] == first and len(opening) == 2]


def parse(script: str, tokens: list[Token], depth: int = 0) -> nodes.Statement:
    if depth > limits.NESTING:
        raise Error(f"statements nest at most {limits.NESTING} deep", tokens[0].start)
    if not is_ours(tokens):
        return _sql(script, tokens, depth)
    if tokens[-1].end - tokens[0].start > limits.STATEMENT_CHARACTERS:
        raise Error(f"a statement has at most {limits.STATEMENT_CHARACTERS:,} characters")
    reader = Reader(tokens)
    if len(tokens) == 2 and tokens[0].word in _SHOWING and (unfinished := reader.unfinished()):
        text = script[tokens[0].start : tokens[-1].end]
        return nodes.Sql(text=text, at=tokens[0].start, doubt=unfinished, is_last_resort=True)
    builder = Builder(script, lambda start: _query(script, reader.queries[start], depth))
    statement: nodes.Statement = builder.build(reader.finish())
    return statement


def parse_source(text: str) -> nodes.Source:
    """A source on its own, as the knowledge base records it."""
    statement = _parse_one(f"SHOW ATTRIBUTES FROM {text}")
    assert isinstance(statement, nodes.ShowAttributes)
    return statement.source


def _parse_one(text: str) -> nodes.Statement:
    return parse(text, list(significant(text)))


def _query(script: str, tokens: list[Token], depth: int) -> nodes.Query:
    start, inner = tokens[0].start, tokens[1:-1]
    if not inner:
        raise Error("expected a query between these parentheses", start)
    statement = parse(script, inner, depth + 1)
    if not isinstance(statement, nodes.Sql) and (not isinstance(statement, nodes.Queryable) or statement.into):
        raise Error("only SELECT, PREDICT, TEST, COMPARE and APPLY, without INTO, can stand here", inner[0].start)
    return nodes.Query(statement, script[start : tokens[-1].end], start)


def _sql(script: str, tokens: list[Token], depth: int) -> nodes.Sql:
    queries = []
    doubt = _misspelt_opening(tokens)
    index = 1
    while index < len(tokens) - 1:
        opens = tokens[index].word == "(" and tokens[index + 1].word in _QUERYABLE
        if opens and (last := closing(tokens, index)):
            # "(test JOIN other ...)" opens the same way, so what does not parse is left to DuckDB.
            try:
                queries.append(_query(script, tokens[index : last + 1], depth))
                index = last
            except Error as error:
                doubt = doubt or error
        index += 1
    start = tokens[0].start
    return nodes.Sql(
        text=script[start : tokens[-1].end],
        at=start,
        queries=tuple(queries),
        common_tables=common_tables(tokens) if queries else (),
        doubt=doubt,
    )


def _misspelt_opening(tokens: list[Token]) -> Error | None:
    if tokens[-1].kind is Kind.UNCLOSED:
        return Error("this quote or comment is never closed", tokens[-1].start)
    first = tokens[0]
    if first.word not in FIRST_WORDS:
        near = suggestion(first.text, FIRST_WORDS)
        return Error(f'no statement starts with "{first.text}"{near}', first.start) if near else None
    seconds = second_words(first.word)
    if len(tokens) > 1 and tokens[1].word != "TABLE" and (near := suggestion(tokens[1].text, seconds)):
        return Error(f'unexpected "{tokens[1].text}"{near}', tokens[1].start)
    return None

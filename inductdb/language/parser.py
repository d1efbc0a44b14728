"""A statement's tokens to its node: ours by the grammar, any other as SQL."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from inductdb import limits
from inductdb.errors import Error, suggestion
from inductdb.language import nodes
from inductdb.language.builder import Builder
from inductdb.language.common_tables import common_tables
from inductdb.language.grammar import Reader
from inductdb.language.scripts import block_at
from inductdb.language.tokens import Kind, Token, closing, significant
from inductdb.wording import listed

_SQL_OPENINGS = ("SELECT", "FROM", "WITH", "CREATE", "INSERT", "UPDATE", "DELETE", "DROP", "ALTER", "COPY")
_BEFORE_A_TABLE = ("FROM", "JOIN", "LATERAL", "COPY", "AS", "EXISTS", "DESCRIBE", "SUMMARIZE", "PIVOT", "ON", "(", ",")
_SHOWING = ("SHOW", "DESCRIBE")  # in SQL, any table's name may follow these


class Parser:
    def __init__(self, statements: Mapping[str, type[nodes.Statement]], parts: Iterable[type]) -> None:
        """Given the node of each statement by its opening words, and the other nodes that the grammar names."""
        self._openings = [tuple(name.split()) for name in statements]
        self._queries = [name for name, node in statements.items() if issubclass(node, nodes.Queryable)]
        self._classes = {_rule_name(each): each for each in (*statements.values(), *parts)}
        self.first_words = tuple(dict.fromkeys([*(opening[0] for opening in self._openings), *_SQL_OPENINGS]))

    def name_of(self, tokens: list[Token]) -> str | None:
        """The opening words of the statement that some tokens begin, if it is ours."""
        if block_at(tokens, 0) == "SCOUT":
            return "CREATE SCOUT"
        words = tuple(token.word for token in tokens[:3])
        is_in_a_schema = words[0] in _SHOWING and words[2:] == (".",)
        if words[:2] == ("IMPORT", "DATABASE") or is_in_a_schema:
            return None
        return next((" ".join(each) for each in (words[:2], words[:1]) if each in self._openings), None)

    def opens_a_query(self, tokens: list[Token], index: int) -> bool:
        """Whether a token of some SQL is the parenthesis before one of our statements."""
        name = (
            self.name_of(tokens[index + 1 : index + 4]) if tokens[index].word == "(" and tokens[index + 1 :] else None
        )
        # "(patterns INTEGER)" would parse as ours, but a list of columns never stands where a table can.
        if name == "PATTERNS":
            is_tested = any(each.word in ("ISNULL", "NOTNULL") for each in tokens[index + 2 : index + 3])
            return tokens[index - 1].word in _BEFORE_A_TABLE and not is_tested
        return name in self._queries

    def second_words(self, first: str) -> list[str]:
        """The words that make a statement ours, after one that SQL has too."""
        return [opening[1] for opening in self._openings if opening[0] == first and len(opening) == 2]

    def parse(self, script: str, tokens: list[Token], depth: int = 0) -> nodes.Statement:
        start, end = tokens[0].start, tokens[-1].end
        if depth > limits.NESTING:
            raise Error(f"statements nest at most {limits.NESTING} deep", start)
        if self.name_of(tokens) is None:
            return self._sql(script, tokens, depth)
        if end - start > limits.STATEMENT_CHARACTERS:
            raise Error(f"a statement has at most {limits.STATEMENT_CHARACTERS:,} characters")
        reader = Reader(tokens)
        if len(tokens) == 2 and tokens[0].word in _SHOWING and (unfinished := reader.unfinished()):
            return nodes.Sql(text=script[start:end], at=start, doubt=unfinished, is_last_resort=True)
        statement: nodes.Statement = self._built(script, reader, depth)
        return statement

    def parse_source(self, text: str) -> nodes.Source:
        """A source on its own, as the knowledge base records it."""
        source: nodes.Source = self._built(text, Reader(list(significant(text)), "source"), 0)
        return source

    def _built(self, script: str, reader: Reader, depth: int) -> Any:
        builder = Builder(
            script, self._classes, reader, lambda start: self._query(script, reader.queries[start], depth)
        )
        return builder.build(reader.finish())

    def _query(self, script: str, tokens: list[Token], depth: int) -> nodes.Query:
        start, inner = tokens[0].start, tokens[1:-1]
        if not inner:
            raise Error("expected a query between these parentheses", start)
        statement = self.parse(script, inner, depth + 1)
        if not isinstance(statement, nodes.Sql) and (not isinstance(statement, nodes.Queryable) or statement.into):
            raise Error(f"only {listed(['SELECT', *self._queries])}, without INTO, can stand here", inner[0].start)
        return nodes.Query(statement, script[start : tokens[-1].end], start)

    def _sql(self, script: str, tokens: list[Token], depth: int) -> nodes.Sql:
        queries = []
        doubt = self._misspelt_opening(tokens)
        index = 1
        while index < len(tokens) - 1:
            if self.opens_a_query(tokens, index) and (last := closing(tokens, index)):
                # "(test JOIN other ...)" opens the same way, so what does not parse is left to DuckDB.
                try:
                    queries.append(self._query(script, tokens[index : last + 1], depth))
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

    def _misspelt_opening(self, tokens: list[Token]) -> Error | None:
        if tokens[-1].kind is Kind.UNCLOSED:
            return Error("this quote or comment is never closed", tokens[-1].start)
        first = tokens[0]
        if first.word not in self.first_words:
            near = suggestion(first.text, self.first_words)
            return Error(f'no statement starts with "{first.text}"{near}', first.start) if near else None
        seconds = self.second_words(first.word)
        if len(tokens) > 1 and tokens[1].word != "TABLE" and (near := suggestion(tokens[1].text, seconds)):
            return Error(f'unexpected "{tokens[1].text}"{near}', tokens[1].start)
        return None


def _rule_name(node: type) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", node.__name__).lower()

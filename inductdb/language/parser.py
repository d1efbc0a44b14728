"""Turns the tokens of one statement into its node.

A statement that begins with the opening words of an inductdb statement, such as LEARN or SHOW MODELS, is parsed by the
grammar. Any other is SQL and is left to DuckDB, except for inductdb statements that it holds in parentheses.
Plain SQL does not need the grammar, so that is imported on first use.
"""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol

from inductdb import limits
from inductdb.errors import Error, suggestion
from inductdb.language import nodes
from inductdb.language.common_tables import common_tables
from inductdb.language.scripts import block_kind
from inductdb.language.tokens import Kind, Token, closing, significant
from inductdb.wording import listed

if TYPE_CHECKING:
    from inductdb.language.grammar import TokenReader

_SQL_OPENINGS = ("SELECT", "FROM", "WITH", "CREATE", "INSERT", "UPDATE", "DELETE", "DROP", "ALTER", "COPY")
_BEFORE_A_TABLE = ("FROM", "JOIN", "LATERAL", "COPY", "AS", "EXISTS", "DESCRIBE", "SUMMARIZE", "PIVOT", "ON", "(", ",")
_SHOW_WORDS = ("SHOW", "DESCRIBE")  # in SQL, any table's name may follow these


class Syntax(Protocol):
    """The node class of a statement, and those of the clauses that only it has."""

    @property
    def node(self) -> type[nodes.Statement]: ...

    @property
    def parts(self) -> tuple[type, ...]: ...


class Parser:
    def __init__(self, statements: Mapping[str, Syntax]) -> None:
        """`statements` has each statement by its opening words. Looking one up may import its module."""
        self._statements = statements
        self._openings = [tuple(name.split()) for name in statements]
        self.first_words = tuple(dict.fromkeys([*(opening[0] for opening in self._openings), *_SQL_OPENINGS]))

    def _is_queryable(self, name: str) -> bool:
        return issubclass(self._statements[name].node, nodes.Queryable)

    def statement_name(self, tokens: list[Token]) -> str | None:
        """Return the opening words of the inductdb statement that the tokens begin, or None if they begin SQL."""
        if block_kind(tokens, 0) == "SCOUT":
            return "CREATE SCOUT"
        words = tuple(token.word for token in tokens[:3])
        shows_qualified_table = words[0] in _SHOW_WORDS and words[2:] == (".",)  # as in DESCRIBE model.results
        if words[:2] == ("IMPORT", "DATABASE") or shows_qualified_table:
            return None
        for opening in (words[:2], words[:1]):
            if opening in self._openings:
                return " ".join(opening)
        return None

    def opens_a_query(self, tokens: list[Token], index: int) -> bool:
        """Whether the token at `index` is a parenthesis that opens an inductdb statement inside SQL."""
        if tokens[index].word != "(" or index + 1 == len(tokens):
            return False
        name = self.statement_name(tokens[index + 1 : index + 4])
        if name == "PATTERNS":
            # The column list "(patterns INTEGER)" and the test "(patterns ISNULL)" would both parse as PATTERNS.
            # A column list never stands where a table can, which tells it apart.
            is_null_test = index + 2 < len(tokens) and tokens[index + 2].word in ("ISNULL", "NOTNULL")
            return tokens[index - 1].word in _BEFORE_A_TABLE and not is_null_test
        return name is not None and self._is_queryable(name)

    def second_words(self, first: str) -> list[str]:
        """Return the words that can follow `first` in the opening of an inductdb statement, as MODELS follows SHOW."""
        return [opening[1] for opening in self._openings if opening[0] == first and len(opening) == 2]

    def parse(self, script: str, tokens: list[Token], depth: int = 0) -> nodes.Statement:
        """Return the node of a statement. `depth` is the number of statements that enclose it in parentheses."""
        start, end = tokens[0].start, tokens[-1].end
        if depth > limits.NESTING:
            raise Error(f"statements nest at most {limits.NESTING} deep", start)
        if (name := self.statement_name(tokens)) is None:
            return self._parse_sql(script, tokens, depth)
        from inductdb.language.grammar import TokenReader

        if end - start > limits.STATEMENT_CHARACTERS:
            raise Error(f"a statement has at most {limits.STATEMENT_CHARACTERS:,} characters")
        reader = TokenReader(tokens)
        if len(tokens) == 2 and tokens[0].word in _SHOW_WORDS and (error := reader.unfinished_error()):
            # DESCRIBE MODEL without a name may be SQL that describes a table called "model".
            return nodes.Sql(text=script[start:end], at=start, parse_error=error, is_last_resort=True)
        statement: nodes.Statement = self._build(script, reader, name, depth)
        return statement

    def parse_source(self, text: str) -> nodes.Source:
        """Parse a table, file or query that stands alone, as the knowledge base records the source of a model."""
        from inductdb.language.grammar import TokenReader

        source: nodes.Source = self._build(text, TokenReader(list(significant(text)), "source"), "", 0)
        return source

    def _build(self, script: str, reader: "TokenReader", name: str, depth: int) -> Any:
        from inductdb.language.builder import Builder

        def parse_query_at(offset: int) -> nodes.Query:
            return self._parse_query(script, reader.queries[offset], depth)

        tree = reader.finish()
        # The grammar may find another statement than the opening words `name`, as CONVERT ... TO TREE is AQDT.
        syntax = self._statements.get(str(tree.data).upper()) or self._statements.get(name)
        node_classes = [nodes.Link, *((syntax.node, *syntax.parts) if syntax else ())]
        by_rule = {_rule_name(node): node for node in node_classes}
        return Builder(script, by_rule, reader, parse_query_at).build(tree)

    def _parse_query(self, script: str, tokens: list[Token], depth: int) -> nodes.Query:
        """Parse a statement in parentheses. The tokens include the parentheses."""
        start, inner = tokens[0].start, tokens[1:-1]
        if not inner:
            raise Error("expected a query between these parentheses", start)
        statement = self.parse(script, inner, depth + 1)
        only_reads = isinstance(statement, nodes.Queryable) and not statement.into
        if not (only_reads or isinstance(statement, nodes.Sql)):
            names = ["SELECT", *filter(self._is_queryable, self._statements)]
            allowed = listed(names, max_items=len(names))
            raise Error(f"only {allowed}, without INTO, can stand here", inner[0].start)
        return nodes.Query(statement, script[start : tokens[-1].end], start)

    def _parse_sql(self, script: str, tokens: list[Token], depth: int) -> nodes.Sql:
        """Return the node of a SQL statement, in which only the nested inductdb statements are parsed."""
        queries = []
        parse_error = self._likely_mistake(tokens)
        index = 1
        while index < len(tokens) - 1:
            if self.opens_a_query(tokens, index) and (last := closing(tokens, index)):
                # SQL such as "(test JOIN other ...)" opens the same way, so what does not parse is left to DuckDB.
                try:
                    queries.append(self._parse_query(script, tokens[index : last + 1], depth))
                    index = last
                except Error as error:
                    parse_error = parse_error or error
            index += 1
        start = tokens[0].start
        return nodes.Sql(
            text=script[start : tokens[-1].end],
            at=start,
            queries=tuple(queries),
            common_tables=common_tables(tokens) if queries else (),
            parse_error=parse_error,
        )

    def _likely_mistake(self, tokens: list[Token]) -> Error | None:
        """Return the error to show if DuckDB cannot parse some SQL: an unclosed quote or a misspelled opening word."""
        if tokens[-1].kind is Kind.UNCLOSED:
            return Error("this quote or comment is never closed", tokens[-1].start)
        first = tokens[0]
        if first.word not in self.first_words:
            hint = suggestion(first.text, self.first_words)
            return Error(f'no statement starts with "{first.text}"{hint}', first.start) if hint else None
        if len(tokens) == 1 or tokens[1].word == "TABLE":
            return None
        second = tokens[1]
        hint = suggestion(second.text, self.second_words(first.word))
        return Error(f'unexpected "{second.text}"{hint}', second.start) if hint else None


def _rule_name(node: type) -> str:
    """Return the name of the grammar's rule for a node class, such as show_models for ShowModels."""
    return re.sub(r"(?<!^)(?=[A-Z])", "_", node.__name__).lower()

"""Finds the common table expressions (WITH name AS ...) in a SQL statement, and the part of it where each is visible.

An inductdb statement that is nested in the SQL runs separately, and needs their definitions in order to read them.
"""

from collections.abc import Iterator

from inductdb.language.nodes import CommonTable
from inductdb.language.tokens import Token, closing

_DEFINITION_KEYWORDS = ("USING", "KEY", "AS", "NOT", "MATERIALIZED")


def common_tables(tokens: list[Token]) -> tuple[CommonTable, ...]:
    """Return the tables in the order of the text, so that each comes after those that it can read or shadow."""
    open_parentheses: list[int] = []
    tables: list[CommonTable] = []
    for index, token in enumerate(tokens):
        if token.word == "(":
            open_parentheses.append(index)
        elif token.word == ")" and open_parentheses:
            open_parentheses.pop()
        elif token.word == "WITH":
            # The clause applies up to the end of the enclosing parentheses, or else of the statement.
            close = closing(tokens, open_parentheses[-1]) if open_parentheses else None
            last_token = tokens[-1] if close is None else tokens[close]
            tables += _tables_of_clause(tokens, index + 1, last_token.end)
    return tuple(sorted(tables, key=lambda table: table.definition.start))


def _tables_of_clause(tokens: list[Token], first: int, scope_end: int) -> Iterator[CommonTable]:
    """Yield the tables of one WITH clause. `first` is the index of the token after WITH."""
    recursive = first < len(tokens) and tokens[first].word == "RECURSIVE"
    if recursive:
        first += 1
    while (last := _definition_end(tokens, first)) is not None:
        definition = range(tokens[first].start, tokens[last].end)
        visible = range(definition.start if recursive else definition.stop, scope_end)
        yield CommonTable(tokens[first].name, definition, visible, recursive)
        if last + 1 == len(tokens) or tokens[last + 1].word != ",":
            return
        first = last + 2


def _definition_end(tokens: list[Token], first: int) -> int | None:
    """Return the index of the last token of the definition at index `first`, or None if no definition is there.

    A definition has the form `name [(columns)] [USING KEY (columns)] AS [[NOT] MATERIALIZED] (query)`.
    """
    index, has_as = first + 1, False
    while index < len(tokens):
        if tokens[index].word == "(":
            last = closing(tokens, index)
            if last is None or has_as:
                return last
            index = last
        elif tokens[index].word not in _DEFINITION_KEYWORDS:
            return None
        has_as = has_as or tokens[index].word == "AS"
        index += 1
    return None

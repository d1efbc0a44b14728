"""The tables that a statement's WITH clauses define, and where each can be seen."""

from collections.abc import Iterator

from inductdb.language.nodes import CommonTable
from inductdb.language.tokens import Token, closing

_BEFORE_A_BODY = ("USING", "KEY", "AS", "NOT", "MATERIALIZED")


def common_tables(tokens: list[Token]) -> tuple[CommonTable, ...]:
    """In the order of the text, so that each follows those that it can see or hide."""
    openings: list[int] = []
    found: list[CommonTable] = []
    for index, token in enumerate(tokens):
        if token.word == "(":
            openings.append(index)
        elif token.word == ")" and openings:
            openings.pop()
        elif token.word == "WITH":
            last = closing(tokens, openings[-1]) if openings else None
            found += _clause(tokens, index + 1, tokens[last or -1].end)
    return tuple(sorted(found, key=lambda table: table.definition.start))


def _clause(tokens: list[Token], first: int, scope_end: int) -> Iterator[CommonTable]:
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
    """The end of `name [(columns)] [USING KEY (columns)] AS [[NOT] MATERIALIZED] (query)`, if that stands here."""
    index, has_as = first + 1, False
    while index < len(tokens):
        if tokens[index].word == "(":
            last = closing(tokens, index)
            if last is None or has_as:
                return last
            index = last
        elif tokens[index].word not in _BEFORE_A_BODY:
            return None
        has_as = has_as or tokens[index].word == "AS"
        index += 1
    return None

"""Describes the SQL around a nested statement, as in `WITH t AS (...) SELECT * FROM (PREDICT t USING m)`."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from inductdb.errors import Error
from inductdb.language.tokens import Kind, significant
from inductdb.sql_text import fold_case, identifier, quoted

# These names of tables that do not exist replace the WITH clauses that cannot run on their own. If a source really
# reads such a clause, DuckDB's error holds the name, and sources.py explains it.
UNFINISHED, PARAMETER = "inductdb unfinished", "inductdb parameter"


class Definition(NamedTuple):
    """A table that a WITH clause defines. Its `sql` is None inside its own recursive definition."""

    name: str
    sql: str | None


@dataclass(frozen=True)
class Scope:
    """The surroundings of a nested statement.

    definitions
        The WITH clauses that it can see, the outermost first.
    runs_later
        Whether it is part of a view, a macro or a prepared statement. Its SQL is then kept, and run on later rows.
    parameters
        The parameters of the macro that is being defined.
    """

    definitions: tuple[Definition, ...] = ()
    runs_later: bool = False
    parameters: frozenset[str] = frozenset()

    def within(self, definitions: list[Definition]) -> "Scope":
        return replace(self, definitions=(*self.definitions, *definitions))

    def require_unhidden(self, query: str) -> None:
        """Refuse a macro parameter that has the name of a column in some generated SQL, since it would hide it."""
        tokens = list(significant(query)) if self.parameters else []
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            could_be_a_column = (
                token.kind in (Kind.WORD, Kind.QUOTED) and before.word not in ("AS", "FROM") and after.word != "("
            )
            if could_be_a_column and fold_case(token.name) in self.parameters:
                raise Error(f"the parameter {identifier(token.name)} would hide a column that is read here; rename it")

    def standalone(self, relation: str) -> str:
        """Return a relation wrapped in the WITH clauses that it mentions, so that DuckDB can run it on its own."""
        if not self.definitions:
            return relation
        mentioned = _names(relation)
        for name, sql in reversed(self.definitions):
            if fold_case(name) not in mentioned:
                continue
            # A column may have the name too, so whether this is read is left for DuckDB to find.
            if sql is None:
                sql = f"WITH {quoted(name)} AS (FROM {quoted(UNFINISHED)})"
            elif _has_parameter(sql):
                sql = f"WITH {quoted(name)} AS (FROM {quoted(PARAMETER)})"
            relation = f"({sql} SELECT * FROM {relation})"
            mentioned |= _names(sql)
        return relation


def _names(sql: str) -> set[str]:
    return {fold_case(token.name) for token in significant(sql)}


def _has_parameter(sql: str) -> bool:
    """Return whether some SQL has a `?` or a `$1`. A `$name` does not count, since it may be a variable."""
    return any(
        token.word == "?" or (token.word == "$" and following.kind is Kind.NUMBER)
        for token, following in pairwise(significant(sql))
    )

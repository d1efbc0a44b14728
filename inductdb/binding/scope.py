"""What the SQL around one of our statements means for its source."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from inductdb.errors import Error
from inductdb.language.tokens import Kind, significant
from inductdb.models import caseless, identifier, quoted

# Tables that do not exist, in place of definitions that cannot stand alone.
UNFINISHED, PARAMETER = "inductdb unfinished", "inductdb parameter"


class Definition(NamedTuple):
    """A table of a WITH clause. It has no `sql` inside its own recursive definition."""

    name: str
    sql: str | None


@dataclass(frozen=True)
class Scope:
    definitions: tuple[Definition, ...] = ()  # outermost first
    is_lasting: bool = False  # in a view, a macro or a prepared statement, which run again later
    parameters: frozenset[str] = frozenset()  # of the macro that is being defined

    def within(self, definitions: list[Definition]) -> "Scope":
        return replace(self, definitions=(*self.definitions, *definitions))

    def require_unhidden(self, query: str) -> None:
        """In a macro, a parameter stands in for any column of its name, also in SQL that the user never sees."""
        tokens = list(significant(query)) if self.parameters else []
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
            could_be_a_column = (
                token.kind in (Kind.WORD, Kind.QUOTED) and before.word not in ("AS", "FROM") and after.word != "("
            )
            if could_be_a_column and caseless(token.name) in self.parameters:
                raise Error(f"the parameter {identifier(token.name)} would hide a column that is read here; rename it")

    def standalone(self, relation: str) -> str:
        """A relation inside the WITH clauses that it mentions, so that DuckDB can bind it on its own."""
        if not self.definitions:
            return relation
        mentioned = _names(relation)
        for name, sql in reversed(self.definitions):
            if caseless(name) not in mentioned:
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
    return {caseless(token.name) for token in significant(sql)}


def _has_parameter(sql: str) -> bool:
    """A `$name` may be a variable, which needs nothing."""
    tokens = list(significant(sql))
    return any(one.word == "?" or (one.word == "$" and other.kind is Kind.NUMBER) for one, other in pairwise(tokens))

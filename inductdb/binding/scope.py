"""What the SQL around one of our statements means for its source."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from inductdb.errors import Error
from inductdb.language.tokens import significant
from inductdb.models import caseless, identifier


class Definition(NamedTuple):
    """A table of a WITH clause. It has no `sql` inside its own recursive definition."""

    name: str
    sql: str | None


@dataclass(frozen=True)
class Scope:
    definitions: tuple[Definition, ...] = ()  # outermost first
    is_lasting: bool = False  # in a view, a macro or a prepared statement, which run again later

    def within(self, definitions: list[Definition]) -> "Scope":
        return replace(self, definitions=(*self.definitions, *definitions))

    def standalone(self, relation: str) -> str:
        """A relation inside the WITH clauses that it mentions, so that DuckDB can bind it on its own."""
        if not self.definitions:
            return relation
        mentioned = _names(relation)
        for name, sql in reversed(self.definitions):
            if caseless(name) not in mentioned:
                continue
            if sql is None:
                raise Error(f"{identifier(name)} is still being defined here, so it cannot be a source")
            relation = f"({sql} SELECT * FROM {relation})"
            mentioned |= _names(sql)
        return relation


def _names(sql: str) -> set[str]:
    return {caseless(token.name) for token in significant(sql)}

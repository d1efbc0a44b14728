"""What an operator is given, and what it hands back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.models import Classifier, Stored, exactly, literal
from inductdb.operators.scope import Scope
from inductdb.storage.engine import Engine
from inductdb.storage.knowledge import KnowledgeBase
from inductdb.storage.tables import holding
from inductdb.work import Work

_KIND_NOUNS = {"rules": "a rulefamily", "tree": "a tree", "discretization": "a discretization"}


@dataclass(frozen=True)
class Outcome:
    """A statement's result: a query, and perhaps a better way to show it to a person."""

    sql: str
    text: str | None = None  # stands in for the table
    brief: str | None = None  # a query with fewer columns
    made_model: bool = False  # so its text is worth showing beside any format


@dataclass(frozen=True)
class Context:
    engine: Engine
    knowledge: KnowledgeBase
    work: Work
    statement: str
    query: Callable[[nodes.Statement, "Context"], str]  # the SQL of a statement in parentheses
    scope: Scope = field(default_factory=Scope)
    started: float = field(default_factory=perf_counter)

    def notice(self, text: str) -> None:
        self.work.notice(text)

    def table(self, columns: Mapping[str, str], rows: Sequence[Sequence[Any]], text: str | None = None) -> Outcome:
        """Rows worked out in Python, as a result with these column names and types."""
        return Outcome(holding(self.engine, columns, rows), text)

    def require_writable(self) -> None:
        if self.engine.read_only:
            raise Error("the database is open read-only, so nothing can be stored")

    def load(self, name: nodes.ModelName, *kinds: str) -> Stored:
        """A stored model, which must be of one of these kinds if any are given."""
        with placed(name.at):
            stored = self.knowledge.load(name.name, name.version)
        if kinds and stored.model.kind not in kinds:
            needed = " or ".join(_KIND_NOUNS[kind] for kind in kinds)
            raise Error(f"{name} is {_KIND_NOUNS[stored.model.kind]}; this needs {needed}", name.at)
        return stored

    def classifier(self, name: nodes.ModelName, *kinds: str) -> tuple[Stored, Classifier]:
        stored = self.load(name, *kinds or ("rules", "tree"))
        assert isinstance(stored.model, Classifier)
        return stored, stored.model

    def rows_of(self, table: str, stored: Stored) -> str:
        """The FROM and WHERE that select a model's rows from a table of the knowledge base."""
        owner = "name" if table == "models" else "model"
        where = f"{exactly(owner)} = {literal(stored.name)} AND version = {stored.version}"
        return f"FROM {self.knowledge.relation(table)} WHERE {where}"


def whole(given: nodes.Literal | None, clause: str, least: int, most: int, default: int = 0) -> int:
    if given is None:
        return default
    if type(given.value) is not int or not least <= given.value <= most:
        allowed = f"a whole number from {least:,} to {most:,}"
        raise Error(f"{clause} must be {allowed}, not {literal(given.value)}", given.at)
    return given.value


def number(given: nodes.Literal) -> float:
    assert isinstance(given.value, int | float)
    return float(given.value)

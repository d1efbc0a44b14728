"""What a statement is given, and what it hands back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, Protocol, TypeVar

from inductdb.binding.scope import Scope
from inductdb.errors import Error, placed
from inductdb.language import nodes
from inductdb.language.parser import Parser
from inductdb.language.scripts import Script
from inductdb.language.topics import Topic
from inductdb.models import APPROVED, Model, Stored, Version, exactly, literal
from inductdb.storage.engine import Engine
from inductdb.storage.knowledge import KnowledgeBase
from inductdb.storage.tables import holding
from inductdb.storage.variables import Content
from inductdb.work import Work

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Block:
    """Statements to be run one by one, with some variables set for as long."""

    script: Script
    statements: nodes.Body
    variables: Mapping[str, Content] = field(default_factory=dict)
    scout: str | None = None  # the name under which its run is logged


@dataclass(frozen=True)
class Outcome:
    """A statement's result: a query, and perhaps a better way to show it to a person."""

    sql: str
    text: str | None = None  # stands in for the table
    brief: str | None = None  # a query with fewer columns
    made_model: bool = False  # so its text is worth showing beside any format
    blocks: Iterable[Block] = ()  # to be run next


class Interpreter(Protocol):
    """The whole language, for a statement that holds others or tells of them."""

    @property
    def parser(self) -> Parser: ...

    @property
    def topics(self) -> Mapping[str, Topic]: ...

    def query(self, node: nodes.Statement, context: "Context") -> str:
        """The SQL that a statement in parentheses stands for."""


@dataclass(frozen=True)
class Context:
    engine: Engine
    knowledge: KnowledgeBase
    work: Work
    script: Script
    statement: str  # as it was written, with the names of its variables
    interpreter: Interpreter
    scope: Scope = field(default_factory=Scope)
    check_source: Callable[[nodes.Source, str], None] = lambda source, sql: None  # may refuse one before it is read
    started: float = field(default_factory=perf_counter)
    written_offset: Callable[[int], int] = lambda offset: offset  # from a node's `at` to an offset into the script

    def as_written(self, start: int, end: int) -> str:
        """A part of the statement, with the names of its variables in place of their values."""
        return self.script.text[self.written_offset(start) : self.written_offset(end - 1) + 1]

    def notice(self, text: str) -> None:
        self.work.notice(text)

    def table(self, columns: Mapping[str, str], rows: Sequence[Sequence[Any]], text: str | None = None) -> Outcome:
        """Rows worked out in Python, as a result with these column names and types."""
        return Outcome(holding(self.engine, columns, rows), text)

    def require_writable(self) -> None:
        if self.engine.read_only:
            raise Error("the database is open read-only, so nothing can be stored")

    def load(self, name: nodes.ModelName, kind: type[M]) -> Stored[M]:
        """A bare name is the newest version."""
        if self.scope.is_lasting and name.version == APPROVED:
            raise Error(
                f"a view, a macro or a prepared statement would go on running the version that is {name} today; "
                "name a version by its number, or use plain PREDICT, which follows approvals",
                name.at,
            )
        return self._loaded(name, name.version, kind)

    def load_for_use(self, name: nodes.ModelName, kind: type[M]) -> Stored[M]:
        """Load a model that is to decide real cases. A bare name is the approved version, if there is one."""
        approved = self.knowledge.approved(name.name) if name.version is None else None
        stored = self._loaded(name, approved or name.version, kind)
        if approved and (newest := self.knowledge.versions(name.name)[-1]["version"]) != approved:
            self.notice(f"this is the approved version, {stored}; {stored.name}@latest is version {newest}")
        return stored

    def _loaded(self, name: nodes.ModelName, version: Version, kind: type[M]) -> Stored[M]:
        with placed(name.at):
            return self.knowledge.load(name.name, version).taken_as(kind)

    def rows_of(self, table: str, stored: Stored[Model]) -> str:
        """The FROM and WHERE that select a model's rows from a table of the knowledge base."""
        owner = "name" if table == "models" else "model"
        where = f"{exactly(owner)} = {literal(stored.name)} AND version = {stored.version}"
        return f"FROM {self.knowledge.relation(table)} WHERE {where}"

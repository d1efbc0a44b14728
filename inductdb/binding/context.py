"""The `Context` that every statement runs in, and the `Outcome` that it returns.

Plain SQL runs in a context too. So that it starts quickly, the models and the knowledge base are imported only on use.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from inductdb.binding.scope import Scope
from inductdb.errors import Error, errors_at
from inductdb.language import nodes
from inductdb.language.parser import Parser
from inductdb.language.scripts import Script
from inductdb.language.topics import Topic
from inductdb.sql_text import literal, without_collation
from inductdb.storage.engine import Engine
from inductdb.storage.tables import query_for_rows
from inductdb.storage.variables import VariableValue
from inductdb.work import Work

if TYPE_CHECKING:
    from inductdb.models import Model, Stored, Version
    from inductdb.storage.knowledge import KnowledgeBase

M = TypeVar("M", bound="Model")


@dataclass(frozen=True)
class Block:
    """Statements that the session runs one by one, with some variables set while they run."""

    script: Script
    statements: nodes.Body
    variables: Mapping[str, VariableValue] = field(default_factory=dict)
    scout: str | None = None  # the name of the stored scout, if the run is to be logged


@dataclass(frozen=True)
class Outcome:
    """The result of a statement.

    sql
        The query that gives the result's rows, or "" if there are none.
    text
        What the shell shows in place of those rows.
    brief
        A query with fewer columns, for the shell to show.
    made_model
        Whether a model was stored. If so, the shell shows `text` in any output format.
    blocks
        The statements to run next, as for FOR, IF and RUN.
    """

    sql: str
    text: str | None = None
    brief: str | None = None
    made_model: bool = False
    blocks: Iterable[Block] = ()


class Interpreter(Protocol):
    """Access to the whole language, for statements that contain other statements or describe them."""

    @property
    def parser(self) -> Parser: ...

    @property
    def topics(self) -> Mapping[str, Topic]: ...

    def query(self, node: nodes.Statement, context: Context) -> str:
        """Return the SQL that replaces a statement in parentheses."""


@dataclass(frozen=True)
class Context:
    """All that a statement needs in order to run.

    work
        Takes notices and reports of progress, and stops the statement on Ctrl-C.
    statement
        The statement's text as it was written, with `$name` and not the variable's value.
    scope
        What the SQL around a nested statement means for it.
    check_source
        Is called with each source and its SQL before the source is read, and may raise an error.
    written_offset
        Maps a node's `at`, which is counted after variables were replaced, to an offset in the script.
    """

    engine: Engine
    open_knowledge: Callable[[], KnowledgeBase]
    work: Work
    script: Script
    statement: str
    interpreter: Interpreter
    scope: Scope = field(default_factory=Scope)
    check_source: Callable[[nodes.Source, str], None] = lambda source, sql: None
    started: float = field(default_factory=perf_counter)
    written_offset: Callable[[int], int] = lambda offset: offset

    @property
    def knowledge(self) -> KnowledgeBase:
        return self.open_knowledge()

    def as_written(self, start: int, end: int) -> str:
        """Return a part of the statement as it was written, with `$name` and not the variable's value."""
        return self.script.text[self.written_offset(start) : self.written_offset(end - 1) + 1]

    def notice(self, text: str) -> None:
        self.work.notice(text)

    def table(self, columns: Mapping[str, str], rows: Sequence[Sequence[Any]], text: str | None = None) -> Outcome:
        """Return an outcome that holds some rows. `columns` gives the SQL type of each column by name."""
        return Outcome(query_for_rows(self.engine, columns, rows), text)

    def require_writable(self) -> None:
        if self.engine.read_only:
            raise Error("the database is open read-only, so nothing can be stored")

    def load(self, name: nodes.ModelName, kind: type[M]) -> Stored[M]:
        """Load a stored model of some kind. A name without a version means the newest version."""
        from inductdb.models import APPROVED

        if self.scope.runs_later and name.version == APPROVED:
            raise Error(
                f"a view, a macro or a prepared statement would go on running the version that is {name} today; "
                "name a version by its number, or use plain PREDICT, which follows approvals",
                name.at,
            )
        return self._load_version(name, name.version, kind)

    def load_with_target(self, name: nodes.ModelName, kind: type[M], statement: str) -> Stored[M]:
        """Load a model for a statement that compares its answers with true ones."""
        stored = self.load(name, kind)
        if not stored.model.target.is_observed:
            raise Error(
                f"{stored.name} has groups and no target, so {statement} has no true answers to compare it with; "
                "DRIFT compares the sizes of the groups, and CLUSTER finds new ones",
                name.at,
            )
        return stored

    def load_for_use(self, name: nodes.ModelName, kind: type[M]) -> Stored[M]:
        """Load a model to predict with. A name without a version means the approved version, if there is one."""
        approved = self.knowledge.approved(name.name) if name.version is None else None
        stored = self._load_version(name, approved or name.version, kind)
        if approved and (newest := self.knowledge.versions(name.name)[-1]["version"]) != approved:
            self.notice(f"this is the approved version, {stored}; {stored.name}@latest is version {newest}")
        return stored

    def _load_version(self, name: nodes.ModelName, version: Version, kind: type[M]) -> Stored[M]:
        with errors_at(name.at):
            return self.knowledge.load(name.name, version).as_kind(kind)

    def rows_of(self, table: str, stored: Stored[Model]) -> str:
        """Return the FROM and WHERE that select a model's rows from a table of the knowledge base."""
        name_column = "name" if table == "models" else "model"
        where = f"{without_collation(name_column)} = {literal(stored.name)} AND version = {stored.version}"
        return f"FROM {self.knowledge.relation(table)} WHERE {where}"

"""Tables, views, files and queries as relations that SQL can read."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from inductdb import readers
from inductdb.binding.context import Context
from inductdb.binding.scope import PARAMETER, UNFINISHED
from inductdb.errors import Error, placed, suggestion
from inductdb.language import nodes
from inductdb.models import caseless, literal, quoted
from inductdb.storage import tables
from inductdb.storage.engine import SqlError
from inductdb.wording import listed


@dataclass(frozen=True)
class Relation:
    sql: str  # fit to follow FROM
    in_place: str  # the same, for the query that takes the statement's place among the SQL around it
    columns: dict[str, str]  # names and types
    text: str  # as the user wrote it
    stem: str  # for a default name
    at: int | None
    node: nodes.Source
    is_recorded: bool = False  # it was found again as the source of a stored model

    @property
    def is_query(self) -> bool:
        return isinstance(self.node, nodes.Query)

    @property
    def title(self) -> str:
        return "the query" if self.is_query else self.text

    def column(self, name: str) -> str | None:
        """The source's own spelling of a name."""
        return name if name in self.columns else _same(name, self.columns)

    def require(self, name: nodes.Name) -> str:
        return known_name(name, self.columns, self.title)


def _same(name: str, known: Iterable[str]) -> str | None:
    return next((each for each in known if caseless(each) == caseless(name)), None)


def known_name(name: nodes.Name, known: Collection[str], owner: str) -> str:
    if found := _same(name.text, known):
        return found
    hint = suggestion(name.text, known) or f"; it has {listed(known) or 'none'}"
    raise Error(f'no column "{name.text}" in {owner}{hint}', name.at)


def table_sql(table: nodes.Table) -> str:
    return ".".join(map(quoted, table.parts))


def open_source(source: nodes.Source, context: Context, *, materialize: bool, text: Collection[str] = ()) -> Relation:
    """A source as a relation.

    A `steady` one gives the same rows each time it is read, so a view or a query is run once and kept.
    `text` names the columns of a file that are to stay text, whatever they look like.
    """
    engine = context.engine
    with placed(source.at):
        if isinstance(source, nodes.Table):
            sql, stem = table_sql(source), source.parts[-1]
            computed = materialize and tables.is_view(engine, stem)
        elif isinstance(source, nodes.File):
            sql = readers.read(engine, source.path, context.notice, text)
            stem, computed = Path(source.path).name.lstrip(".").partition(".")[0], False
        else:
            sql, stem, computed = f"({context.interpreter.query(source.statement, context)}\n)", "query", True
        in_place, sql = sql, context.scope.standalone(sql)
        try:
            columns = engine.columns(sql)
        except SqlError as error:
            raise _why_unreadable(source, error, context) from None
        context.check_source(source, sql)
        if materialize and computed and not context.scope.is_lasting:
            kept = engine.temporary(f"SELECT * FROM {sql}")
            in_place, sql = kept if in_place == sql else in_place, kept
    return Relation(sql, in_place, columns, str(source), stem, source.at, source)


def open_training_source(source: nodes.Source, roles: nodes.Roles, context: Context) -> Relation:
    """A steady source for a statement with roles. In a file, a NOMINAL column stays text, as it was typed."""
    return open_source(source, context, materialize=True, text=[each.text for each in roles.nominal])


def _why_unreadable(source: nodes.Source, error: SqlError, context: Context) -> Error:
    if UNFINISHED in error.message:
        return Error("a recursive WITH table that is still being defined cannot be a source")
    if PARAMETER in error.message or "Values were not provided" in error.message:
        return Error("a parameter cannot stand in a source; SET VARIABLE, and read it there with getvariable()")
    if isinstance(source, nodes.Query) and isinstance(source.statement, nodes.Sql) and error.syntax:
        return source.statement.doubt or error
    if isinstance(source, nodes.Table) and error.message.startswith("Table with name"):
        known = [each.name for each in tables.locations(context.engine) if each.schema != "induct"]
        if _same(source.parts[-1], known) is None:
            listing = f"; the tables are {listed(known)}" if known else "; IMPORT 'file' INTO a table first"
            quoting = f"; a file stands in quotes: '{'.'.join(source.parts)}'" if len(source.parts) > 1 else ""
            return Error(
                f'no table "{".".join(source.parts)}"{suggestion(source.parts[-1], known) or quoting or listing}'
            )
    return error


def full_name(source: Relation, context: Context) -> str | None:
    """A name for a table or a file that leads to it whatever schema or folder is current. A query has none."""
    match source.node:
        case nodes.Table(parts=parts) if location := tables.location_of(context.engine, parts):
            return location.sql
        case nodes.File(path=path):
            return literal(str(Path(path).expanduser().absolute()))
    return None

"""Opens a table, a view, a file or a query as a relation that SQL can read."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from inductdb import readers
from inductdb.binding.context import Context
from inductdb.binding.scope import PARAMETER, UNFINISHED
from inductdb.errors import Error, errors_at, suggestion
from inductdb.language import nodes
from inductdb.sql_text import fold_case, literal, quoted
from inductdb.storage import tables
from inductdb.storage.engine import SqlError
from inductdb.wording import listed


@dataclass(frozen=True)
class Relation:
    """An opened source.

    sql
        SQL that can follow FROM in a query of its own.
    embedded_sql
        The same for the query that a nested statement is replaced by. It may refer to the WITH clauses around it.
    columns
        The SQL type of each column, by name.
    text
        The source as the user wrote it.
    stem
        The bare name of the table or file, with which a model's default name begins.
    at
        The offset of the source in the script, for errors.
    is_recorded
        Whether it was opened from a stored model's record of its source, and not named in this statement.
    original
        If related terms were added to the source as columns, the source without them.
    """

    sql: str
    embedded_sql: str
    columns: dict[str, str]
    text: str
    stem: str
    at: int | None
    node: nodes.Source
    is_recorded: bool = False
    original: "Relation | None" = None

    @property
    def without_terms(self) -> "Relation":
        return self.original or self

    @property
    def is_query(self) -> bool:
        return isinstance(self.node, nodes.Query)

    @property
    def title(self) -> str:
        """What messages call the source."""
        return "the query" if self.is_query else self.text

    def column(self, name: str) -> str | None:
        """Return the name of a column in the case that the source uses, or None if there is no such column."""
        return name if name in self.columns else _find_ignoring_case(name, self.columns)

    def require(self, name: nodes.Name) -> str:
        """Return the name of a column as `column` does, but raise an error if there is none."""
        return resolve_column(name, self.columns, self.title)


def _find_ignoring_case(name: str, names: Iterable[str]) -> str | None:
    return next((candidate for candidate in names if fold_case(candidate) == fold_case(name)), None)


def resolve_column(name: nodes.Name, columns: Collection[str], owner: str) -> str:
    """Return the column that a name refers to. If there is none, the error says that `owner` lacks it."""
    if column := _find_ignoring_case(name.text, columns):
        return column
    hint = suggestion(name.text, columns) or f"; it has {listed(columns) or 'none'}"
    raise Error(f'no column "{name.text}" in {owner}{hint}', name.at)


def table_sql(table: nodes.Table) -> str:
    return ".".join(map(quoted, table.parts))


def open_source(source: nodes.Source, context: Context, *, materialize: bool, text: Collection[str] = ()) -> Relation:
    """Open a source as a relation.

    With `materialize`, a view or a query is run once into a temporary table, so that every read gives the same rows.
    `text` names the columns of a file that stay text, whatever their values look like.
    """
    engine = context.engine
    with errors_at(source.at):
        if isinstance(source, nodes.Table):
            embedded_sql, stem = table_sql(source), source.parts[-1]
            needs_copy = materialize and tables.is_view(engine, stem)
        elif isinstance(source, nodes.File):
            embedded_sql = readers.read(engine, source.path, context.notice, text)
            stem = Path(source.path).name.lstrip(".").partition(".")[0]
            needs_copy = False
        else:
            # The line break ends any comment on the query's last line.
            embedded_sql, stem = f"({context.interpreter.query(source.statement, context)}\n)", "query"
            needs_copy = materialize
        sql = context.scope.standalone(embedded_sql)
        try:
            columns = engine.columns(sql)
        except SqlError as error:
            raise _explain_unreadable(source, error, context) from None
        context.check_source(source, sql)
        if needs_copy and not context.scope.runs_later:
            copy = engine.temporary(f"SELECT * FROM {sql}")
            if embedded_sql == sql:  # it reads none of the WITH clauses around it
                embedded_sql = copy
            sql = copy
    return Relation(sql, embedded_sql, columns, str(source), stem, source.at, source)


def open_training_source(source: nodes.Source, roles: nodes.Roles, context: Context) -> Relation:
    """Open and materialize a source to learn from. In a file, a NOMINAL column stays text, as it was typed."""
    return open_source(source, context, materialize=True, text=[name.text for name in roles.nominal])


def _explain_unreadable(source: nodes.Source, error: SqlError, context: Context) -> Error:
    """Return a more helpful error than DuckDB's for a source that cannot be read, if we know the cause."""
    if UNFINISHED in error.message:
        return Error("a recursive WITH table that is still being defined cannot be a source")
    if PARAMETER in error.message or "Values were not provided" in error.message:
        return Error("a parameter cannot stand in a source; SET VARIABLE, and read it there with getvariable()")
    if isinstance(source, nodes.Query) and isinstance(source.statement, nodes.Sql) and error.is_syntax_error:
        return source.statement.parse_error or error
    if isinstance(source, nodes.Table) and error.message.startswith("Table with name"):
        table_names = [location.name for location in tables.locations(context.engine) if location.schema != "induct"]
        if _find_ignoring_case(source.parts[-1], table_names) is None:
            list_hint = (
                f"; the tables are {listed(table_names)}" if table_names else "; IMPORT 'file' INTO a table first"
            )
            quote_hint = f"; a file stands in quotes: '{'.'.join(source.parts)}'" if len(source.parts) > 1 else ""
            hint = suggestion(source.parts[-1], table_names) or quote_hint or list_hint
            return Error(f'no table "{".".join(source.parts)}"{hint}')
    return error


def full_name(source: Relation, context: Context) -> str | None:
    """Return a name that leads to a table or a file from any schema or folder, or None for a query."""
    match source.node:
        case nodes.Table(parts=parts) if location := tables.location_of(context.engine, parts):
            return location.sql
        case nodes.File(path=path):
            return literal(str(Path(path).expanduser().absolute()))
    return None

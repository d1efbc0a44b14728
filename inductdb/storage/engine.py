"""One DuckDB connection: its file, its transactions and its interruption."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from threading import Event, RLock
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

import duckdb
from numpy.typing import NDArray

from inductdb.errors import Cancelled, Error, OpenError
from inductdb.models import literal, quoted

Parameters = Sequence[Any] | Mapping[str, Any] | None
Row = tuple[Any, ...]

# A fixed alias, since a file named like a schema (induct.duckdb) would make names ambiguous.
CATALOG = "inductdb"
SCRATCH = "inductdb_scratch_"  # begins the name of whatever lasts for one statement
# How DuckDB words it on POSIX, on Windows, and within one process.
_SIGNS_OF_A_LOCK = ("Could not set lock", "being used by another process", "already open in", "already attached")
_SETTINGS = """
    SET allowed_configs = ['explain_output'];  -- tables.scanned() needs it, also under lock_configuration
    SET errors_as_json = true;
    SET python_enable_replacements = false;
    SET GLOBAL pandas_analyze_sample = 1000000000000;  -- a column of objects gets its type from all of its values
    SET storage_compatibility_version = 'v1.4.0';
    SET default_transaction_invalidation_policy = 'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE';
    SET enable_progress_bar_print = false;
    SET enable_progress_bar = true;
"""


class SqlError(Error):
    """DuckDB's refusal. `byte` is its offset into the SQL, where DuckDB knows one."""

    def __init__(self, cause: Exception) -> None:
        text = str(cause)
        details: dict[str, str] = {}
        with suppress(ValueError):
            details = json.JSONDecoder().raw_decode(text, text.index('{"exception_type"'))[0]
        super().__init__(details.get("exception_message", text).strip())
        self.byte = int(details["position"]) if "position" in details else None
        self.syntax = isinstance(cause, duckdb.ParserException)
        self.is_missing = isinstance(cause, duckdb.CatalogException)
        self.is_unbound = isinstance(cause, duckdb.BinderException)


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except duckdb.InterruptException:
        raise Cancelled from None
    except duckdb.Error as error:
        raise SqlError(error) from None


class Engine:
    open_files: ClassVar[WeakKeyDictionary["Engine", str]] = WeakKeyDictionary()  # of all in this process

    def __init__(self, path: str | None, *, read_only: bool) -> None:
        self.read_only = read_only
        # Results are read through the first connection, so that they outlive a failed transaction and close().
        self.reader = duckdb.connect()
        self.connection = self.reader.cursor()
        self.stop = Event()
        self._settled = False
        self._shield = RLock()
        self._temporaries: list[str] = []
        self._serial = count(1)
        options = "TYPE duckdb, READ_ONLY" if read_only and path else "TYPE duckdb"
        try:
            self.run(f"{_SETTINGS} ATTACH {literal(path or ':memory:')} AS {CATALOG} ({options}); USE {CATALOG}")
        except Error as error:
            self.reader.close()
            raise OpenError(f"cannot open {path}: {_why_not_opened(error.message)}") from None
        for (file,) in self.run("SELECT path FROM duckdb_databases() WHERE path IS NOT NULL"):
            self.open_files[self] = os.path.realpath(file)

    def close(self) -> None:
        self.open_files.pop(self, None)
        with suppress(duckdb.Error):
            self.connection.rollback()
        self.connection.close()
        with suppress(duckdb.Error):
            attached = "SELECT database_name FROM duckdb_databases() WHERE database_name <> 'memory' AND NOT internal"
            for (name,) in self.reader.execute(attached).fetchall():
                self.reader.execute(f"DETACH {quoted(name)}")

    def run(self, sql: str, parameters: Parameters = None) -> list[Row]:
        with self.guarded():
            return self.connection.execute(sql, parameters).fetchall()

    def parse(self, sql: str) -> None:
        """Check the syntax alone."""
        with self.guarded():
            self.connection.extract_statements(sql)

    def arrays(self, sql: str) -> list[NDArray[Any]]:
        with self.guarded():
            return list(self.connection.execute(sql).fetchnumpy().values())

    def columns(self, relation: str) -> dict[str, str]:
        """The name and type of each column."""
        return {name: sql_type for name, sql_type, *_ in self.run(f"DESCRIBE SELECT * FROM {relation}")}

    def register(self, name: str, rows: object) -> None:
        with self.guarded():
            self.connection.register(name, rows)

    @contextmanager
    def lent(self, arrays: Mapping[str, NDArray[Any]]) -> Iterator[str]:
        """The name of a view over some arrays."""
        name = self.scratch_name()
        self.register(name, arrays)
        try:
            yield name
        finally:
            with suppress(duckdb.Error):
                self.connection.unregister(name)

    def temporary(self, select: str, parameters: Parameters = None) -> str:
        """The name of a table that holds a query's rows until the statement ends."""
        name = f"temp.main.{self.scratch_name()}"
        self._temporaries.append(name)
        self.run(f"CREATE TEMP TABLE {name} AS {select}", parameters)
        return name

    @property
    def has_temporaries(self) -> bool:
        return bool(self._temporaries)

    def scratch_name(self) -> str:
        return f"{SCRATCH}{next(self._serial)}"

    @contextmanager
    def guarded(self) -> Iterator[None]:
        if self.stop.is_set() and not self._settled:
            raise Cancelled
        with translated():
            yield

    @contextmanager
    def statement(self, stop: Event) -> Iterator[None]:
        """The life of one statement, which `stop` and `interrupt()` can cut short until it has written."""
        self.stop, self._settled = stop, False
        try:
            yield
        finally:
            with self._shield:
                self._settled = True
            while self._temporaries:
                with suppress(Error):  # an aborted transaction takes them with it
                    self.run(f"DROP TABLE IF EXISTS {self._temporaries.pop()}")

    def interrupt(self) -> None:
        with self._shield:
            if not self._settled:
                self.connection.interrupt()

    def progress(self) -> float | None:
        percent = self.connection.query_progress()
        return percent / 100 if percent > 0 else None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Write all or nothing, in the user's transaction if there is one."""
        if self.read_only:
            raise Error("the database is open read-only")
        joined = self.in_transaction()
        try:
            if not joined:
                self.run("BEGIN")
            yield
            with self._shield, self.guarded():
                self._settled = True
            if not joined:
                self.run("COMMIT")
        except BaseException:
            # DuckDB has no savepoints, so half a statement is undone by failing the whole transaction.
            with self._shield, suppress(duckdb.Error):
                self.connection.execute("SELECT error('undone')" if joined else "ROLLBACK").fetchall()
            raise

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Steps that undo their own writing. Outside the user's transaction, not even the file's log sees them."""
        if self.in_transaction():
            yield
            return
        try:
            self.run("BEGIN")
            yield
        finally:
            with self._shield, suppress(duckdb.Error):
                self.connection.execute("ROLLBACK").fetchall()

    def in_transaction(self) -> bool:
        return self.run("SELECT txid_current()") == self.run("SELECT txid_current()")

    def has_open_transaction(self) -> bool:
        """Whether there is one, failed or not."""
        return self.aborted() or self.in_transaction()

    def roll_back(self) -> bool:
        """End the open transaction. Returns whether that may have discarded any work."""
        try:
            # DuckDB tells only by refusing to let one transaction write to a second database.
            self.run(f"CREATE TABLE memory.main.{self.scratch_name()} (x INTEGER)")
            has_written = False
        except SqlError as error:
            has_written = "read-only mode" not in error.message
        self.run("ROLLBACK")
        return has_written

    def aborted(self) -> bool:
        """Whether an error has failed the user's transaction."""
        try:
            self.connection.execute("SELECT 1").fetchall()
        except duckdb.Error as error:
            return "transaction is aborted" in str(error)
        return False


def _why_not_opened(message: str) -> str:
    if any(sign in message for sign in _SIGNS_OF_A_LOCK):
        return f"it is in use, and a file has one writer or many readers at a time.{os.linesep}{message}"
    return message

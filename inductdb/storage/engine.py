"""Wraps one DuckDB connection: opens its file, runs SQL, and handles transactions and interruption."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from threading import Event, RLock
from typing import TYPE_CHECKING, Any, ClassVar
from weakref import WeakKeyDictionary

import duckdb

from inductdb.errors import Cancelled, Error, OpenError
from inductdb.sql_text import literal, quoted

if TYPE_CHECKING:
    from numpy.typing import NDArray

Parameters = Sequence[Any] | Mapping[str, Any] | None
Row = tuple[Any, ...]

# The file is attached under a fixed alias, since one named like a schema (induct.duckdb) would make names ambiguous.
CATALOG = "inductdb"
SCRATCH = "inductdb_scratch_"  # the prefix of tables and views that last for only one statement
# What DuckDB's error says about a locked file on POSIX, on Windows, and within one process.
_LOCK_MESSAGES = ("Could not set lock", "being used by another process", "already open in", "already attached")
_SETTINGS = """
    SET allowed_configs = ['explain_output'];  -- tables.py sets this, even under lock_configuration
    SET errors_as_json = true;
    SET python_enable_replacements = false;
    SET GLOBAL pandas_analyze_sample = 1000000000000;  -- a column of objects gets its type from all of its values
    SET storage_compatibility_version = 'v1.4.0';
    SET default_transaction_invalidation_policy = 'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE';
    SET enable_progress_bar_print = false;
    SET enable_progress_bar = true;
"""


class SqlError(Error):
    """An error from DuckDB. The connection is set to report errors as JSON, which is unpacked here."""

    def __init__(self, cause: Exception) -> None:
        text = str(cause)
        details: dict[str, str] = {}
        with suppress(ValueError):
            details = json.JSONDecoder().raw_decode(text, text.index('{"exception_type"'))[0]
        super().__init__(details.get("exception_message", text).strip())
        # The offset of the error into the SQL, in bytes of UTF-8, if DuckDB knows it.
        self.byte_offset = int(details["position"]) if "position" in details else None
        self.is_syntax_error = isinstance(cause, duckdb.ParserException)
        self.is_missing = isinstance(cause, duckdb.CatalogException)
        self.is_unbound = isinstance(cause, duckdb.BinderException)


@contextmanager
def translating_errors() -> Iterator[None]:
    """Turn DuckDB's exceptions into Cancelled and SqlError."""
    try:
        yield
    except duckdb.InterruptException:
        raise Cancelled from None
    except duckdb.Error as error:
        raise SqlError(error) from None


class Engine:
    """The connection to one database, in a file or in memory. All SQL runs through it."""

    # The file of every open engine in this process. See open_files.py for why it matters.
    open_files: ClassVar[WeakKeyDictionary["Engine", str]] = WeakKeyDictionary()

    def __init__(self, path: str | None, *, read_only: bool) -> None:
        self.read_only = read_only
        # Results are read through a connection of their own, so that they outlive a failed transaction and close().
        self.reader = duckdb.connect()
        self.connection = self.reader.cursor()
        self.stop = Event()
        self._ignores_interrupts = False  # set once a statement is committing or cleaning up
        self._interrupt_lock = RLock()  # held during steps that `interrupt` must not hit
        self._temporaries: list[str] = []
        self._scratch_numbers = count(1)
        options = "TYPE duckdb, READ_ONLY" if read_only and path else "TYPE duckdb"
        try:
            self.run(f"{_SETTINGS} ATTACH {literal(path or ':memory:')} AS {CATALOG} ({options}); USE {CATALOG}")
        except Error as error:
            self.reader.close()
            raise OpenError(f"cannot open {path}: {_why_not_opened(error.message)}") from None
        for (file,) in self.run("SELECT path FROM duckdb_databases() WHERE path IS NOT NULL"):
            self.open_files[self] = os.path.realpath(file)

    def close(self) -> None:
        """Roll back any transaction and release all files. `reader` stays open for results that are still in use."""
        self.open_files.pop(self, None)
        with suppress(duckdb.Error):
            self.connection.rollback()
        self.connection.close()
        with suppress(duckdb.Error):
            attached = "SELECT database_name FROM duckdb_databases() WHERE database_name <> 'memory' AND NOT internal"
            for (name,) in self.reader.execute(attached).fetchall():
                self.reader.execute(f"DETACH {quoted(name)}")

    def run(self, sql: str, parameters: Parameters = None) -> list[Row]:
        with self.interruptible():
            return self.connection.execute(sql, parameters).fetchall()

    def parse(self, sql: str) -> None:
        """Check the syntax of some SQL without running it."""
        with self.interruptible():
            self.connection.extract_statements(sql)

    def arrays(self, sql: str) -> list["NDArray[Any]"]:
        """Run a query, and return an array for each of its columns."""
        with self.interruptible():
            return list(self.connection.execute(sql).fetchnumpy().values())

    def columns(self, relation: str) -> dict[str, str]:
        """Return the SQL type of each of a relation's columns, by name."""
        return {name: sql_type for name, sql_type, *_ in self.run(f"DESCRIBE SELECT * FROM {relation}")}

    def register(self, name: str, rows: object) -> None:
        with self.interruptible():
            self.connection.register(name, rows)

    @contextmanager
    def view_of_arrays(self, arrays: Mapping[str, "NDArray[Any]"]) -> Iterator[str]:
        """Make some arrays available to SQL as a view during the block, and yield its name."""
        name = self.scratch_name()
        self.register(name, arrays)
        try:
            yield name
        finally:
            with suppress(duckdb.Error):
                self.connection.unregister(name)

    def temporary(self, select: str, parameters: Parameters = None) -> str:
        """Copy a query's rows into a table that lasts until the statement ends, and return its name."""
        name = f"temp.main.{self.scratch_name()}"
        self._temporaries.append(name)
        self.run(f"CREATE TEMP TABLE {name} AS {select}", parameters)
        return name

    @property
    def has_temporaries(self) -> bool:
        return bool(self._temporaries)

    def scratch_name(self) -> str:
        return f"{SCRATCH}{next(self._scratch_numbers)}"

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Wrap a call to DuckDB: raise Cancelled if the statement has been stopped, and translate DuckDB's errors."""
        if self.stop.is_set() and not self._ignores_interrupts:
            raise Cancelled
        with translating_errors():
            yield

    @contextmanager
    def statement(self, stop: Event) -> Iterator[None]:
        """Wrap one statement, and drop its temporary tables at the end.

        Setting `stop` and calling `interrupt` cancel the statement, up to the point at which it has finished writing.
        """
        self.stop, self._ignores_interrupts = stop, False
        try:
            yield
        finally:
            with self._interrupt_lock:
                self._ignores_interrupts = True
            while self._temporaries:
                with suppress(Error):  # an aborted transaction takes them with it
                    self.run(f"DROP TABLE IF EXISTS {self._temporaries.pop()}")

    def interrupt(self) -> None:
        """Cancel the query that is running. This is called from another thread."""
        with self._interrupt_lock:
            if not self._ignores_interrupts:
                self.connection.interrupt()

    def progress(self) -> float | None:
        """Return the fraction of the running query that is done, if DuckDB knows it."""
        percent = self.connection.query_progress()
        return percent / 100 if percent > 0 else None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Make the writes in the block atomic. They join the user's transaction if one is open."""
        if self.read_only:
            raise Error("the database is open read-only")
        in_user_transaction = self.in_transaction()
        try:
            if not in_user_transaction:
                self.run("BEGIN")
            yield
            with self._interrupt_lock, self.interruptible():
                self._ignores_interrupts = True
            if not in_user_transaction:
                self.run("COMMIT")
        except BaseException:
            # DuckDB has no savepoints, so inside the user's transaction the only way to undo is to make all of it fail.
            with self._interrupt_lock, suppress(duckdb.Error):
                undo = "SELECT error('undone')" if in_user_transaction else "ROLLBACK"
                self.connection.execute(undo).fetchall()
            raise

    @contextmanager
    def dry_run(self) -> Iterator[None]:
        """Wrap steps that write something and then remove it again.

        Unless the user has a transaction open, they run in one that is rolled back, so they never reach the file's log.
        """
        if self.in_transaction():
            yield
            return
        try:
            self.run("BEGIN")
            yield
        finally:
            with self._interrupt_lock, suppress(duckdb.Error):
                self.connection.execute("ROLLBACK").fetchall()

    def in_transaction(self) -> bool:
        # Outside a transaction, every statement gets a new transaction id.
        return self.run("SELECT txid_current()") == self.run("SELECT txid_current()")

    def has_open_transaction(self) -> bool:
        """Whether a transaction is open. Unlike `in_transaction`, this also works if it has failed."""
        return self.aborted() or self.in_transaction()

    def roll_back(self) -> bool:
        """Roll back the open transaction, and return whether that may have discarded any work."""
        try:
            # DuckDB does not report whether a transaction has written. But if it has, a write to a second
            # database is refused.
            self.run(f"CREATE TABLE memory.main.{self.scratch_name()} (x INTEGER)")
            has_written = False
        except SqlError as error:
            has_written = "read-only mode" not in error.message
        self.run("ROLLBACK")
        return has_written

    def aborted(self) -> bool:
        """Whether the user's transaction has failed because of an error, so that it can only be rolled back."""
        try:
            self.connection.execute("SELECT 1").fetchall()
        except duckdb.Error as error:
            return "transaction is aborted" in str(error)
        return False


def _why_not_opened(message: str) -> str:
    if any(phrase in message for phrase in _LOCK_MESSAGES):
        return f"it is in use, and a file has one writer or many readers at a time.{os.linesep}{message}"
    return message

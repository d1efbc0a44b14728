"""Runs scripts against one database. Both the shell and the Python API go through a Session.

`Session.run` splits a script into statements. For each of them, `_execute` substitutes the variables, parses the
tokens, calls the statement's module in statements/, and passes the outcome to a Listener. That happens in a thread of
its own, so that the calling thread stays free to report progress and to react to Ctrl-C. A statement such as FOR or RUN
does not run its body itself. It returns blocks of statements, which the session then runs in the same way.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from threading import Condition, Event, Lock, Thread, current_thread
from typing import TYPE_CHECKING, TypeVar

from inductdb import limits
from inductdb.binding.context import Block, Context, Outcome
from inductdb.binding.variables import substitute_variables
from inductdb.errors import Cancelled, Error, OpenError
from inductdb.language import nodes
from inductdb.language.scripts import Script, require_encodable, split
from inductdb.language.tokens import Token
from inductdb.runtime.interrupts import Interrupts
from inductdb.runtime.run_log import RunLog, ScoutRun
from inductdb.statements.registry import LANGUAGE
from inductdb.statements.sql import explain_error
from inductdb.storage import formats, variables
from inductdb.storage.engine import CATALOG, Engine, Parameters, SqlError
from inductdb.storage.results import LazyRows
from inductdb.storage.variables import VariableValue
from inductdb.work import Work, compilation_watchers

if TYPE_CHECKING:
    from inductdb.storage.knowledge import KnowledgeBase

T = TypeVar("T")

_POLL_SECONDS = 0.05
_TRANSACTION_WAIT_SECONDS = 5  # how long to wait for another thread's transaction; Python's sqlite3 waits as long
_COMMIT_WORDS = ("COMMIT", "END")
_TRANSACTION_END_WORDS = (*_COMMIT_WORDS, "ROLLBACK", "ABORT")
_COMPILING_MESSAGE = "compiling this learner for your machine; that happens once, and takes some seconds"
_COMPILING_WITHOUT_CACHE_MESSAGE = (
    "compiling this learner, which takes some seconds in every run, because no folder for the result can be written; "
    "set NUMBA_CACHE_DIR to one that can"
)


class Listener:
    """Receives the results, notices and progress of statements. Its methods do nothing unless they are overridden."""

    def result(self, outcome: Outcome, open_rows: Callable[[str], LazyRows]) -> None:
        """Receive a statement's outcome.

        This must pass one of the outcome's queries to `open_rows` and read the rows, since a query runs only then.
        """

    def notice(self, text: str) -> None:
        """Receive a remark or a warning about the statement."""

    def announce(self, text: str) -> None:
        """Receive a message about the program rather than the statement, such as that a learner is being compiled."""

    def progress(self, activity: str, fraction_done: float | None) -> None:
        """Receive what the statement is doing and, if it is known, how far along that is from 0 to 1."""

    def finished(self) -> None:
        """Learn that a statement has ended, whether or not it succeeded."""


class Session:
    """One connection to a database, with its knowledge base and the executor for its jobs. Threads may share it."""

    def __init__(self, path: str | None, *, read_only: bool = False, cluster: str | None = None) -> None:
        self.engine = Engine(path, read_only=read_only)
        try:
            self._catalog = self._prepare_knowledge()
            self._executor = _create_executor(cluster)
        except BaseException:
            self.engine.close()
            raise
        self._run_log = RunLog(self.engine, lambda: self.knowledge.scouts)
        self._interrupts = Interrupts()
        self._connection_lock = Condition(Lock())
        self._last_thread = current_thread()  # the last to use the connection, which owns any open transaction
        self._closed = False
        # The values that variables had before a block set them. They stay here while a failed transaction is open,
        # because DuckDB then accepts no SET VARIABLE.
        self._variables_to_restore: dict[str, VariableValue | None] = {}

    def _prepare_knowledge(self) -> str:
        """Create or migrate the tables of the knowledge base, and return the catalog that they are in."""
        try:
            return formats.prepare(self.engine, lambda: self._open_knowledge(CATALOG).rebuild_macros())
        except Error as error:
            raise OpenError(error.message) from None

    @cached_property
    def knowledge(self) -> "KnowledgeBase":
        return self._open_knowledge(self._catalog)

    def _open_knowledge(self, catalog: str) -> "KnowledgeBase":
        from inductdb.storage.knowledge import KnowledgeBase  # it imports SQLAlchemy, which plain SQL does not need

        return KnowledgeBase(self.engine, catalog)

    def close(self) -> None:
        """Close the database. An open transaction is rolled back."""
        with self._connection_lock:
            if self._closed:
                return
            self._closed = True
            self._connection_lock.notify_all()
            self._executor.shutdown(wait=False, cancel_futures=True)
            try:
                if self._run_log.pending and self.engine.has_open_transaction():
                    self.engine.run("ROLLBACK")
                self._run_log.flush(committed=False)
            finally:
                self.engine.close()

    @contextmanager
    def exclusive(self, *, ends_transaction: bool = False) -> Iterator[None]:
        """Give the calling thread sole use of the connection.

        This also waits for another thread's transaction to end, since that thread could roll back this one's work. If
        that thread has died, only a script that begins by ending the transaction is let in.
        """

        def is_available() -> bool:
            if self._closed or self._last_thread is current_thread() or not self.engine.has_open_transaction():
                return True
            return ends_transaction and not self._last_thread.is_alive()

        with self._connection_lock:
            if not self._connection_lock.wait_for(is_available, _TRANSACTION_WAIT_SECONDS):
                owner = f'thread "{self._last_thread.name}"'
                if self._last_thread.is_alive():
                    raise Error(f"{owner} has a transaction open on this database; try again when it has ended")
                raise Error(f"{owner} has ended and left a transaction open; COMMIT or ROLLBACK it first")
            if self._closed:
                raise Error("the database is closed")
            self._last_thread = current_thread()
            try:
                yield
            finally:
                self._connection_lock.notify_all()

    def run(self, text: str, listener: Listener, parameters: Parameters = None) -> None:
        """Run a script, and stop at its first error. Parameters are bound in its last statement only."""
        script = Script(text)
        require_encodable(script)
        statements = list(split(text))
        ends_transaction = bool(statements) and statements[0][0].word in _TRANSACTION_END_WORDS
        with self.exclusive(ends_transaction=ends_transaction), self._interrupts.recording():
            for tokens in statements:
                is_last = tokens is statements[-1]
                self._run_statement(script, tokens, listener, parameters if is_last else None, depth=0)

    def _run_statement(
        self, script: Script, tokens: list[Token], listener: Listener, parameters: Parameters, depth: int
    ) -> None:
        """Run a statement and then any blocks that it returns. `depth` is the number of blocks around it."""
        self._interrupts.check()
        try:
            if self._variables_to_restore:
                self._run_in_thread(script, listener, self._restore_variables)
            execute = partial(self._execute_and_log, tokens, parameters, listener)
            outcome = self._run_in_thread(script, listener, execute)
            for block in outcome.blocks:
                if depth >= limits.BLOCKS:
                    raise Error(f"blocks, scouts and scripts nest at most {limits.BLOCKS} deep")
                self._run_block(block, listener, depth + 1)
        except Error as error:
            error.locate(script.text, tokens[0].start, script.title)
            raise

    def _execute_and_log(
        self, tokens: list[Token], parameters: Parameters, listener: Listener, context: Context
    ) -> Outcome:
        """Execute a statement. If it ends a transaction, log the scouts' runs that were waiting for that."""
        committed = False
        try:
            outcome = _execute(tokens, parameters, listener, context)
            committed = tokens[0].word in _COMMIT_WORDS
            return outcome
        finally:
            if tokens[0].word in _TRANSACTION_END_WORDS:
                self._run_log.flush(committed=committed)

    def _run_block(self, block: Block, listener: Listener, depth: int) -> None:
        """Run a block with its variables set. A block is no transaction: a failure keeps the statements before it."""
        run = None if block.scout is None else self._run_log.start(block.scout)
        old_values = self._run_in_thread(block.script, listener, lambda _: variables.swap(self.engine, block.variables))
        failure = None
        try:
            for tokens in block.statements:
                self._run_statement(block.script, tokens, listener, None, depth)
            if run:
                self._run_log.require_committed(run)
        except BaseException as cause:
            failure = "interrupted" if isinstance(cause, KeyboardInterrupt) else str(cause)
            raise
        finally:
            self._run_in_thread(block.script, listener, partial(self._leave_block, run, old_values, failure))

    def _leave_block(
        self,
        run: ScoutRun | None,
        old_values: Mapping[str, VariableValue | None],
        failure: str | None,
        context: Context,
    ) -> None:
        if run:
            self._run_log.end(run, failure, context)
        self._variables_to_restore |= old_values
        self._restore_variables(context)

    def _restore_variables(self, context: Context) -> None:
        if not context.engine.aborted():
            variables.swap(context.engine, self._variables_to_restore)
            self._variables_to_restore = {}

    def _run_in_thread(self, script: Script, listener: Listener, step: Callable[[Context], T]) -> T:
        """Call `step` in a new thread and wait for it, while this thread reports progress and reacts to Ctrl-C."""
        work, done = Work(self._executor, notice=listener.notice), Event()
        future: Future[T] = Future()

        def run_step() -> None:
            try:
                with self.engine.statement(work.stop), _announcing_compilation(listener):
                    result = step(Context(self.engine, lambda: self.knowledge, work, script, "", LANGUAGE))
                future.set_result(result)
            except BaseException as failure:
                future.set_exception(KeyboardInterrupt() if isinstance(failure, Cancelled) else failure)
            done.set()

        thread = Thread(target=run_step, name="inductdb-statement")
        try:
            thread.start()
            while not done.wait(_POLL_SECONDS):
                fraction_done = self.engine.progress() if work.progress is None else work.progress
                listener.progress(work.activity, fraction_done)
        except BaseException:
            # The step must end before the connection is used again, so a second Ctrl-C does not end the wait.
            work.stop.set()
            while thread.is_alive():
                try:
                    self.engine.interrupt()
                    done.wait(_POLL_SECONDS)
                except KeyboardInterrupt:
                    continue
            raise
        finally:
            listener.finished()
        if future.exception():
            work.stop.set()  # one job has failed, and the others may still be running
        return future.result()


def _execute(tokens: list[Token], parameters: Parameters, listener: Listener, context: Context) -> Outcome:
    """Substitute the variables in one statement, parse it, run it, and pass its outcome to the listener."""
    engine = context.engine
    parameter_names = parameters if isinstance(parameters, Mapping) else ()
    with substitute_variables(tokens, context, parameter_names) as statement:
        node = LANGUAGE.parser.parse(statement.script, statement.tokens)
        if parameters and not isinstance(node, nodes.Sql):
            raise Error("parameters are for SQL statements; store the rows in a table first")
        try:
            as_written = context.script.text[tokens[0].start : tokens[-1].end]
            statement_context = replace(context, statement=as_written, written_offset=statement.written_offset)
            outcome = LANGUAGE.run(node, statement_context)
            listener.result(outcome, lambda sql: LazyRows(engine, sql, parameters or None))
        except SqlError as error:
            if engine.aborted() and "is aborted" not in error.message:
                error.message += "\nThis failed the open transaction: nothing since BEGIN can be saved."
                if not context.script.title:
                    error.message += " ROLLBACK to go on."
            if isinstance(node, nodes.Sql):
                raise explain_error(error, node, engine) from None
            raise error from None
        except MemoryError:
            raise Error("out of memory; a smaller sample, population or table needs less") from None
    return outcome


@contextmanager
def _announcing_compilation(listener: Listener) -> Iterator[None]:
    """Tell the listener, at most once, if a job has to wait for a kernel to be compiled during the block."""
    announced = Lock()  # never released, so that only the first of several threads acquires it

    def watcher(has_cache: bool) -> None:
        if announced.acquire(blocking=False):
            listener.announce(_COMPILING_MESSAGE if has_cache else _COMPILING_WITHOUT_CACHE_MESSAGE)

    compilation_watchers.append(watcher)
    try:
        yield
    finally:
        compilation_watchers.remove(watcher)


def _create_executor(cluster: str | None) -> Executor:
    if cluster is not None:
        from inductdb.runtime.cluster import ClusterExecutor

        return ClusterExecutor(cluster)
    n_cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return ThreadPoolExecutor(n_cores, "inductdb-job")

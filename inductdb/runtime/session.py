"""Running scripts against one knowledge system. The shell and the Python API both come through here."""

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from threading import Condition, Event, Lock, Thread, current_thread
from typing import TypeVar

from inductdb import limits
from inductdb.binding.context import Block, Context, Outcome
from inductdb.binding.variables import bound
from inductdb.errors import Cancelled, Error
from inductdb.language import nodes
from inductdb.language.scripts import Script, require_encodable, split
from inductdb.language.tokens import Token
from inductdb.runtime.interrupts import Interrupts
from inductdb.runtime.runs import Run, RunLog
from inductdb.statements.registry import LANGUAGE
from inductdb.statements.sql import explained
from inductdb.storage import variables
from inductdb.storage.engine import Engine, Parameters, SqlError
from inductdb.storage.knowledge import KnowledgeBase
from inductdb.storage.results import Rows
from inductdb.storage.variables import Content
from inductdb.work import Work, compilation_watchers

T = TypeVar("T")

_POLL_SECONDS = 0.05
_TRANSACTION_WAIT_SECONDS = 5  # for another thread's transaction, as in Python's sqlite3
_COMMITS, _ROLLBACKS = ("COMMIT", "END"), ("ROLLBACK", "ABORT")
_COMPILING = "compiling this learner for your machine; that happens once, and takes some seconds"


class Listener:
    """Hears how statements go. Its methods do nothing until overridden."""

    def result(self, outcome: Outcome, rows: Callable[[str], Rows]) -> None:
        """Must read `rows(sql)` for one of the outcome's queries, since a query runs only when read."""

    def notice(self, text: str) -> None:
        pass

    def announce(self, text: str) -> None:
        """News about the program rather than the statement."""

    def progress(self, task: str, share: float | None) -> None:
        pass

    def finished(self) -> None:
        """A statement has ended, well or badly."""


class Session:
    def __init__(self, path: str | None, *, read_only: bool = False, cluster: str | None = None) -> None:
        self.engine = Engine(path, read_only=read_only)
        self.knowledge = KnowledgeBase(self.engine)
        try:
            self._executor = _executor(cluster)
        except BaseException:
            self.engine.close()
            raise
        self._runs = RunLog(self.engine, self.knowledge.scouts)
        self._interrupts = Interrupts()
        self._turn = Condition(Lock())
        self._last_user = current_thread()  # an open transaction belongs to it
        self._closed = False
        self._hidden: dict[str, Content | None] = {}  # what blocks hid, while a failed transaction takes no statement

    def close(self) -> None:
        """Rolls back an open transaction."""
        with self._turn:
            if self._closed:
                return
            self._closed = True
            self._turn.notify_all()
            self._executor.shutdown(wait=False, cancel_futures=True)
            try:
                if self._runs.waiting and self.engine.has_open_transaction():
                    self.engine.run("ROLLBACK")
                self._runs.settle(committed=False)
            finally:
                self.engine.close()

    @contextmanager
    def held(self, *, ends_transaction: bool = False) -> Iterator[None]:
        """The sole use of the connection. No thread may work inside a transaction that another can roll back."""

        def is_free() -> bool:
            if self._closed or self._last_user is current_thread() or not self.engine.has_open_transaction():
                return True
            return ends_transaction and not self._last_user.is_alive()

        with self._turn:
            if not self._turn.wait_for(is_free, _TRANSACTION_WAIT_SECONDS):
                owner = f'thread "{self._last_user.name}"'
                if self._last_user.is_alive():
                    raise Error(f"{owner} has a transaction open on this database; try again when it has ended")
                raise Error(f"{owner} has ended and left a transaction open; COMMIT or ROLLBACK it first")
            if self._closed:
                raise Error("the database is closed")
            self._last_user = current_thread()
            try:
                yield
            finally:
                self._turn.notify_all()

    def run(self, script: str, listener: Listener, parameters: Parameters = None) -> None:
        """Run a script up to its first error. The parameters are for its last statement."""
        require_encodable(Script(script))
        statements = list(split(script))
        ends_transaction = bool(statements) and statements[0][0].word in (*_COMMITS, *_ROLLBACKS)
        with self.held(ends_transaction=ends_transaction), self._interrupts.recorded():
            for tokens in statements:
                self._statement(Script(script), tokens, listener, parameters if tokens is statements[-1] else None, 0)

    def _statement(
        self, script: Script, tokens: list[Token], listener: Listener, parameters: Parameters, depth: int
    ) -> None:
        """`depth` counts the blocks and scouts around it."""
        self._interrupts.check()
        try:
            if self._hidden:
                self._watch(script, listener, self._restore)
            outcome = self._watch(script, listener, partial(self._execute_and_log, tokens, parameters, listener))
            for block in outcome.blocks:
                if depth >= limits.BLOCKS:
                    raise Error(f"blocks, scouts and scripts nest at most {limits.BLOCKS} deep")
                self._block(block, listener, depth + 1)
        except Error as error:
            error.locate(script.text, tokens[0].start, script.title)
            raise

    def _execute_and_log(
        self, tokens: list[Token], parameters: Parameters, listener: Listener, context: Context
    ) -> Outcome:
        """Run a statement, and log the runs that waited for a transaction if it ends that."""
        committed = False
        try:
            outcome = _execute(tokens, parameters, listener, context)
            committed = tokens[0].word in _COMMITS
            return outcome
        finally:
            if tokens[0].word in (*_COMMITS, *_ROLLBACKS):
                self._runs.settle(committed=committed)

    def _block(self, block: Block, listener: Listener, depth: int) -> None:
        """Each statement is stored as it ends, so a failure keeps those before it."""
        run = None if block.scout is None else self._runs.start(block.scout)
        before = self._watch(block.script, listener, lambda _: variables.swapped(self.engine, block.variables))
        failure = None
        try:
            for tokens in block.statements:
                self._statement(block.script, tokens, listener, None, depth)
            if run:
                self._runs.require_committed(run)
        except BaseException as cause:
            failure = "interrupted" if isinstance(cause, KeyboardInterrupt) else str(cause)
            raise
        finally:
            self._watch(block.script, listener, partial(self._leave, run, before, failure))

    def _leave(
        self, run: Run | None, before: Mapping[str, Content | None], failure: str | None, context: Context
    ) -> None:
        if run:
            self._runs.end(run, failure, context)
        self._hidden |= before
        self._restore(context)

    def _restore(self, context: Context) -> None:
        if not context.engine.aborted():
            variables.swapped(context.engine, self._hidden)
            self._hidden = {}

    def _watch(self, script: Script, listener: Listener, step: Callable[[Context], T]) -> T:
        """Run a step in its own thread, so that this one is free to hear Ctrl-C at once."""
        work, done = Work(self._executor, notice=listener.notice), Event()
        future: Future[T] = Future()

        def attempt() -> None:
            try:
                with self.engine.statement(work.stop), _announcing_compilation(listener):
                    result = step(Context(self.engine, self.knowledge, work, script, "", LANGUAGE))
                future.set_result(result)
            except BaseException as failure:
                future.set_exception(KeyboardInterrupt() if isinstance(failure, Cancelled) else failure)
            done.set()

        thread = Thread(target=attempt, name="inductdb-statement")
        try:
            thread.start()
            while not done.wait(_POLL_SECONDS):
                listener.progress(work.task, self.engine.progress() if work.share is None else work.share)
        except BaseException:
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
            work.stop.set()  # for the jobs that outlive a failed one
        return future.result()


def _execute(tokens: list[Token], parameters: Parameters, listener: Listener, context: Context) -> Outcome:
    engine = context.engine
    with bound(tokens, context, parameters if isinstance(parameters, Mapping) else ()) as statement:
        node = LANGUAGE.parser.parse(statement.script, statement.tokens)
        if parameters and not isinstance(node, nodes.Sql):
            raise Error("parameters are for SQL statements; store the rows in a table first")
        try:
            written = context.script.text[tokens[0].start : tokens[-1].end]
            outcome = LANGUAGE.run(node, replace(context, statement=written, written_offset=statement.written_offset))
            listener.result(outcome, lambda sql: Rows(engine, sql, parameters or None))
        except SqlError as error:
            if engine.aborted() and "is aborted" not in error.message:
                error.message += "\nThis failed the open transaction: nothing since BEGIN can be saved."
                error.message += "" if context.script.title else " ROLLBACK to go on."
            raise explained(error, node, engine) if isinstance(node, nodes.Sql) else error from None
        except MemoryError:
            raise Error("out of memory; a smaller sample, population or table needs less") from None
    return outcome


@contextmanager
def _announcing_compilation(listener: Listener) -> Iterator[None]:
    first = Lock()

    def watcher() -> None:
        if first.acquire(blocking=False):
            listener.announce(_COMPILING)

    compilation_watchers.append(watcher)
    try:
        yield
    finally:
        compilation_watchers.remove(watcher)


def _executor(cluster: str | None) -> Executor:
    if cluster is not None:
        from inductdb.runtime.cluster import ClusterExecutor

        return ClusterExecutor(cluster)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return ThreadPoolExecutor(cores, "inductdb-job")

"""Running scripts against one knowledge system. The shell and the Python API both come through here."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event, Lock, Thread

from inductdb.binding.context import Context, Outcome
from inductdb.errors import Cancelled, Error
from inductdb.language import nodes
from inductdb.language.tokens import Token, split
from inductdb.statements.registry import LANGUAGE
from inductdb.statements.sql import explained
from inductdb.storage.engine import Engine, Parameters, SqlError
from inductdb.storage.knowledge import KnowledgeBase
from inductdb.storage.results import Rows
from inductdb.work import Work, compilation_watchers

_POLL_SECONDS = 0.05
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


@dataclass(frozen=True)
class _Job:
    script: str
    tokens: list[Token]
    parameters: Parameters
    listener: Listener
    work: Work


class Session:
    def __init__(self, path: str | None, *, read_only: bool = False, cluster: str | None = None) -> None:
        self.engine = Engine(path, read_only=read_only)
        self.knowledge = KnowledgeBase(self.engine)
        try:
            self._executor = _executor(cluster)
        except BaseException:
            self.engine.close()
            raise
        self._lock = Lock()
        self._closed = False

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                self._closed = True
                self._executor.shutdown(wait=False, cancel_futures=True)
                self.engine.close()

    @contextmanager
    def held(self) -> Iterator[None]:
        """The sole use of the connection."""
        with self._lock:
            if self._closed:
                raise Error("the database is closed")
            yield

    def run(self, script: str, listener: Listener, parameters: Parameters = None) -> None:
        """Run a script up to its first error. The parameters are for its last statement."""
        _require_encodable(script)
        statements = list(split(script))
        with self.held():
            for tokens in statements:
                work = Work(self._executor, notice=listener.notice)
                try:
                    self._watch(_Job(script, tokens, parameters if tokens is statements[-1] else None, listener, work))
                except Error as error:
                    error.locate(script, tokens[0].start)
                    raise
                finally:
                    listener.finished()

    def _watch(self, job: _Job) -> None:
        """Run a statement in its own thread, so that this one is free to hear Ctrl-C at once."""
        done, failures = Event(), []

        def attempt() -> None:
            try:
                with self.engine.statement(job.work.stop), _announcing_compilation(job.listener):
                    self._execute(job)
            except BaseException as failure:
                failures.append(failure)
            done.set()

        thread = Thread(target=attempt, name="inductdb-statement")
        try:
            thread.start()
            while not done.wait(_POLL_SECONDS):
                share = job.work.share
                job.listener.progress(job.work.task, self.engine.progress() if share is None else share)
        except BaseException:
            job.work.stop.set()
            while thread.is_alive():
                try:
                    self.engine.interrupt()
                    done.wait(_POLL_SECONDS)
                except KeyboardInterrupt:
                    continue
            raise
        if failures:
            job.work.stop.set()  # for the jobs that outlive a failed one
            raise KeyboardInterrupt if isinstance(failures[0], Cancelled) else failures[0]

    def _execute(self, job: _Job) -> None:
        node = LANGUAGE.parser.parse(job.script, job.tokens)
        if job.parameters and not isinstance(node, nodes.Sql):
            raise Error("parameters are for SQL statements; store the rows in a table first")
        text = job.script[job.tokens[0].start : job.tokens[-1].end]
        try:
            outcome = LANGUAGE.run(node, Context(self.engine, self.knowledge, job.work, text, LANGUAGE))
            job.listener.result(outcome, lambda sql: Rows(self.engine, sql, job.parameters or None))
        except SqlError as error:
            if self.engine.aborted() and "is aborted" not in error.message:
                error.message += (
                    "\nThis failed the open transaction: nothing since BEGIN can be saved. ROLLBACK to go on."
                )
            raise explained(error, node, self.engine) if isinstance(node, nodes.Sql) else error from None
        except MemoryError:
            raise Error("out of memory; a smaller sample, population or table needs less") from None


def _require_encodable(script: str) -> None:
    for place, character in enumerate(script if "\0" in script or not script.isascii() else ""):
        if character == "\0" or "\ud800" <= character <= "\udfff":
            error = Error(f"the text holds U+{ord(character):04X}, which is no character; save it as UTF-8")
            error.locate(script, place)
            raise error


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

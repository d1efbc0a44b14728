"""The link between a long computation and its statement: progress reports, cancellation and parallel jobs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Executor, Future, wait
from dataclasses import dataclass, field
from threading import Event, Thread
from typing import Any, TypeVar

from inductdb.errors import Cancelled

T = TypeVar("T")
_POLL_SECONDS = 0.05

PRECOMPILER_THREAD = "inductdb-precompiler"  # the name of the background thread, which no statement waits for

# These are called whenever a statement waits for a kernel to be compiled. Their argument says whether it can
# be kept on disk. The list is here and not in jit/, so that adding a watcher does not import numba.
compilation_watchers: list[Callable[[bool], None]] = []


@dataclass
class Work:
    """A computation reports its progress here and checks for cancellation. The session polls it from another thread."""

    executor: Executor | None = None  # runs the jobs of `map`; without one they run in turn
    stop: Event = field(default_factory=Event)  # is set to cancel the computation
    notice: Callable[[str], None] = lambda text: None  # shows a message to the user
    activity: str = ""  # the label of the current step, for the progress bar
    progress: float | None = None  # how much of that step is done, from 0 to 1, if that is known

    def check(self) -> None:
        """Raise Cancelled if the computation has been told to stop."""
        if self.stop.is_set():
            raise Cancelled

    def begin(self, label: str) -> None:
        """Report that a new step has begun, and check for cancellation."""
        self.check()
        self.activity, self.progress = label, None

    def advance(self, share: float) -> None:
        """Report how much of the current step is done, and check for cancellation."""
        self.check()
        self.progress = share

    def silent(self) -> "Work":
        """Return a Work for a nested computation, whose progress and notices are not shown."""
        return Work(self.executor, self.stop)

    def map(self, job: Callable[..., T], argument_lists: Sequence[tuple[Any, ...]]) -> list[T]:
        """Return `job(*arguments, work)` for each list of arguments, in parallel if there is an executor."""
        if self.executor is None:
            return [job(*arguments, self._for_job()) for arguments in argument_lists]
        futures = [self.executor.submit(job, *arguments, self._for_job()) for arguments in argument_lists]
        try:
            for n_done in self._poll(futures):
                self.progress = n_done / len(futures)
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def run_in_thread(self, job: Callable[[], T]) -> T:
        """Run a job in another thread and return its result.

        Nothing can interrupt numba's compiler, so on cancellation this returns control and leaves the thread behind.
        """
        future: Future[T] = Future()

        def run() -> None:
            try:
                future.set_result(job())
            except BaseException as failure:
                future.set_exception(failure)

        Thread(target=run, name="inductdb-job").start()
        for _ in self._poll([future]):
            pass
        return future.result()

    def _poll(self, futures: Sequence[Future[T]]) -> Iterator[int]:
        """Yield the number of finished jobs until all have finished. Raise if one fails, or on cancellation."""
        while True:
            done, pending = wait(futures, _POLL_SECONDS, FIRST_EXCEPTION)
            self.check()
            for future in done:
                future.result()
            if not pending:
                return
            yield len(done)

    def _for_job(self) -> "Work":
        """Return a Work that shares only the stop signal, so a job is silent and runs its own jobs in turn."""
        return Work(stop=self.stop)

    def __reduce__(self) -> tuple[type["Work"], tuple[()]]:
        # A worker on another machine cannot share a thread's signal, so it gets a fresh Work.
        return Work, ()

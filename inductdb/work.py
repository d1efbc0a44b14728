"""What a long computation may ask of its surroundings: to report, to be stopped, and to share out jobs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Executor, Future, wait
from dataclasses import dataclass, field
from threading import Event, Thread
from typing import Any, TypeVar

from inductdb.errors import Cancelled

T = TypeVar("T")
_POLL_SECONDS = 0.05

AHEAD = "inductdb-ahead"  # the name of the thread that compiles ahead of need, for which nobody waits

# Called whenever a job has to wait for a kernel to be compiled. It lives here so that watching does not import numba.
compilation_watchers: list[Callable[[], None]] = []


@dataclass
class Work:
    executor: Executor | None = None
    stop: Event = field(default_factory=Event)
    notice: Callable[[str], None] = lambda text: None
    task: str = ""
    share: float | None = None

    def check(self) -> None:
        if self.stop.is_set():
            raise Cancelled

    def begin(self, task: str) -> None:
        self.check()
        self.task, self.share = task, None

    def silent(self) -> "Work":
        return Work(self.executor, self.stop)

    def advance(self, share: float) -> None:
        self.check()
        self.share = share

    def map(self, job: Callable[..., T], arguments: Sequence[tuple[Any, ...]]) -> list[T]:
        """Call `job(*each, work)` for all arguments, side by side where there is an executor."""
        if self.executor is None:
            return [job(*each, self._helper()) for each in arguments]
        futures = [self.executor.submit(job, *each, self._helper()) for each in arguments]
        try:
            for done in self._waiting(futures):
                self.share = done / len(futures)
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def aside(self, job: Callable[[], T]) -> T:
        """Run a job in a thread that Ctrl-C abandons, since nothing can stop numba's compiler."""
        future: Future[T] = Future()

        def run() -> None:
            try:
                future.set_result(job())
            except BaseException as failure:
                future.set_exception(failure)

        Thread(target=run, name="inductdb-job").start()
        for _ in self._waiting([future]):
            pass
        return future.result()

    def _waiting(self, futures: Sequence[Future[T]]) -> Iterator[int]:
        while True:
            done, pending = wait(futures, _POLL_SECONDS, FIRST_EXCEPTION)
            self.check()
            for future in done:
                future.result()
            if not pending:
                return
            yield len(done)

    def _helper(self) -> "Work":
        """A job shares only the stop signal: it is silent, and runs its own jobs one by one."""
        return Work(stop=self.stop)

    def __reduce__(self) -> tuple[type["Work"], tuple[()]]:
        # A worker on another machine cannot share a thread's signal.
        return Work, ()

"""Runs jobs on a Dask cluster, behind the same Executor interface as the pool of local threads."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from importlib.metadata import version
from typing import Any, TypeVar
from weakref import finalize

from inductdb.ees.dataset import Dataset
from inductdb.errors import Error

T = TypeVar("T")
_CONNECT_SECONDS = 3


class ClusterExecutor(Executor):
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise Error("a cluster needs Dask: install inductdb with its extra [dask]") from None
        self._address, self._release = address, version("inductdb")
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as cause:
            raise Error(f"cannot reach a Dask scheduler at {address}: {cause}") from None
        self._executor = self._client.get_executor(pure=False)
        self._sent_datasets: dict[int, Any] = {}  # Dask's future for each data set, by the id() of the data set

    def submit(self, job: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        """Start a job. Its future raises an Error for any failure, including that of the cluster itself."""
        local: Future[T] = Future()
        checked_job = _ReleaseCheckedJob(job, self._release)
        try:
            remote = self._executor.submit(checked_job, *map(self._send, arguments), **keywords)
        except Exception as cause:
            raise self._cluster_error(cause) from None

        def copy_outcome(_: object) -> None:
            if not local.set_running_or_notify_cancel():
                return
            failure = InterruptedError("the job was cancelled") if remote.cancelled() else remote.exception()
            if failure is None:
                local.set_result(remote.result())
            else:
                local.set_exception(failure if isinstance(failure, Error) else self._cluster_error(failure))

        local.add_done_callback(lambda _: remote.cancel())
        remote.add_done_callback(copy_outcome)
        return local

    def _send(self, argument: Any) -> Any:
        """Return what to pass to Dask for an argument. A data set is sent only once, however many jobs use it.

        It is sent as the result of a Dask task, which can be computed again if a worker is lost. Scattered data cannot.
        """
        if not isinstance(argument, Dataset):
            return argument
        if id(argument) not in self._sent_datasets:
            self._sent_datasets[id(argument)] = self._client.submit(_OpaqueValue(argument), pure=False)
            finalize(argument, self._sent_datasets.pop, id(argument), None)
        return self._sent_datasets[id(argument)]

    def _cluster_error(self, cause: BaseException) -> Error:
        return Error(f"the cluster at {self._address} failed a job: {type(cause).__name__}: {cause}")

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._client.close()


class _ReleaseCheckedJob:
    """A job that fails on a worker with another release of inductdb, which might learn a different model."""

    def __init__(self, job: Callable[..., Any], release: str) -> None:
        self._job, self._release = job, release
        self.__name__ = getattr(job, "__name__", "job")  # Dask names the task after it

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if (worker_release := version("inductdb")) != self._release:
            raise Error(
                f"a worker has inductdb {worker_release}, and this is {self._release}; install the same release on all"
            )
        return self._job(*arguments, **keywords)


class _OpaqueValue:
    """A callable that returns a value. It keeps Dask from searching that value for tasks and futures."""

    def __init__(self, content: object) -> None:
        self._content = content

    def __call__(self) -> object:
        return self._content

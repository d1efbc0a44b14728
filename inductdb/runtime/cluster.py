"""A Dask cluster behind the executor interface that local threads have."""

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
        self._shared: dict[int, Any] = {}

    def submit(self, job: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        result: Future[T] = Future()
        try:
            remote = self._executor.submit(_SameRelease(job, self._release), *map(self._sent, arguments), **keywords)
        except Exception as cause:
            raise self._lost(cause) from None

        def settle(_: object) -> None:
            if result.set_running_or_notify_cancel():
                failure = InterruptedError("the job was cancelled") if remote.cancelled() else remote.exception()
                if failure is None:
                    result.set_result(remote.result())
                else:
                    result.set_exception(failure if isinstance(failure, Error) else self._lost(failure))

        result.add_done_callback(lambda _: remote.cancel())
        remote.add_done_callback(settle)
        return result

    def _sent(self, argument: Any) -> Any:
        """Examples travel once, as a task's result: unlike scattered data, that outlives a lost worker."""
        if not isinstance(argument, Dataset):
            return argument
        if id(argument) not in self._shared:
            self._shared[id(argument)] = self._client.submit(_Parcel(argument), pure=False)
            finalize(argument, self._shared.pop, id(argument), None)
        return self._shared[id(argument)]

    def _lost(self, cause: BaseException) -> Error:
        return Error(f"the cluster at {self._address} failed a job: {type(cause).__name__}: {cause}")

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._client.close()


class _SameRelease:
    """A job that a worker with another release refuses, since that might learn another model."""

    def __init__(self, job: Callable[..., Any], release: str) -> None:
        self._job, self._release = job, release
        self.__name__ = getattr(job, "__name__", "job")  # Dask names the task after it

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if (own := version("inductdb")) != self._release:
            raise Error(f"a worker has inductdb {own}, and this is {self._release}; install the same release on all")
        return self._job(*arguments, **keywords)


class _Parcel:
    """Keeps Dask from looking inside its content."""

    def __init__(self, content: object) -> None:
        self._content = content

    def __call__(self) -> object:
        return self._content

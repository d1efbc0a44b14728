"""The log of scouts' runs.

A run is never logged inside the user's transaction. That may write to one database only, which need not be ours, and a
rollback would erase the record. So a run that ends in a transaction is logged when the transaction ends.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from time import perf_counter

from inductdb.binding.context import Context
from inductdb.errors import Error
from inductdb.models import identifier
from inductdb.storage.engine import Engine
from inductdb.storage.scouts import Scouts


@dataclass
class Run:
    scout: str
    began_in_transaction: bool
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC).replace(tzinfo=None))
    clock: float = field(default_factory=perf_counter)
    seconds: float = 0.0
    failure: str | None = None


class RunLog:
    def __init__(self, engine: Engine, scouts: Scouts) -> None:
        self._engine, self._scouts = engine, scouts
        self.waiting: list[Run] = []  # for the open transaction to end

    def start(self, scout: str) -> Run:
        return Run(scout, self._engine.in_transaction())

    def require_committed(self, run: Run) -> None:
        """Call this after a scout's last statement."""
        if not run.began_in_transaction and self._engine.in_transaction():
            raise Error(
                f"scout {identifier(run.scout)} ended inside a transaction that it began, so nothing since its BEGIN "
                "was saved; add COMMIT to the scout"
            )

    def end(self, run: Run, failure: str | None, context: Context) -> None:
        run.seconds, run.failure = perf_counter() - run.clock, failure
        if not run.began_in_transaction and self._engine.has_open_transaction():
            self._engine.run("ROLLBACK")
            context.notice(f"the transaction that scout {identifier(run.scout)} began was rolled back")
            self.settle(committed=False)
        if not self._engine.read_only:
            self.waiting.append(run)
            self.settle(committed=True)

    def settle(self, *, committed: bool) -> None:
        """Log the waiting runs, unless their transaction is still open. If it was rolled back, they have failed."""
        if not self.waiting or self._engine.has_open_transaction():
            return
        runs, self.waiting = self.waiting, []
        with self._engine.writing():
            for run in runs:
                failure = run.failure or (None if committed else "the transaction that it ran in was rolled back")
                self._scouts.record_run(run.scout, run.started_at, run.seconds, failure)

"""Logs each run of a scout (a stored script) in induct.runs.

A run is never logged inside the user's transaction, for two reasons. A transaction can write to only one database,
which may be another attached one, and a rollback would erase the record. So a run that ends inside a transaction is
logged when that transaction ends.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from time import perf_counter
from typing import TYPE_CHECKING

from inductdb.binding.context import Context
from inductdb.errors import Error
from inductdb.sql_text import identifier
from inductdb.storage.engine import Engine

if TYPE_CHECKING:
    from inductdb.storage.scouts import Scouts


@dataclass
class ScoutRun:
    scout: str
    began_in_transaction: bool
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC).replace(tzinfo=None))
    start_clock: float = field(default_factory=perf_counter)
    seconds: float = 0.0
    failure: str | None = None  # the error message, if the run failed


class RunLog:
    def __init__(self, engine: Engine, open_scouts: Callable[[], "Scouts"]) -> None:
        self._engine, self._open_scouts = engine, open_scouts
        self.pending: list[ScoutRun] = []  # runs that will be logged when the open transaction ends

    def start(self, scout: str) -> ScoutRun:
        return ScoutRun(scout, self._engine.in_transaction())

    def require_committed(self, run: ScoutRun) -> None:
        """Refuse a scout that left its own transaction open. Call this after the scout's last statement."""
        if not run.began_in_transaction and self._engine.in_transaction():
            raise Error(
                f"scout {identifier(run.scout)} ended inside a transaction that it began, so nothing since its BEGIN "
                "was saved; add COMMIT to the scout"
            )

    def end(self, run: ScoutRun, failure: str | None, context: Context) -> None:
        """Finish a run: roll back any transaction that it left open, and log it as soon as that is possible."""
        run.seconds, run.failure = perf_counter() - run.start_clock, failure
        if not run.began_in_transaction and self._engine.has_open_transaction():
            self._engine.run("ROLLBACK")
            context.notice(f"the transaction that scout {identifier(run.scout)} began was rolled back")
            self.flush(committed=False)
        if not self._engine.read_only:
            self.pending.append(run)
            self.flush(committed=True)

    def flush(self, *, committed: bool) -> None:
        """Log the pending runs, unless their transaction is still open. They have failed if it was rolled back."""
        if not self.pending or self._engine.has_open_transaction():
            return
        runs, self.pending = self.pending, []
        with self._engine.writing():
            for run in runs:
                failure = run.failure
                if failure is None and not committed:
                    failure = "the transaction that it ran in was rolled back"
                self._open_scouts().record_run(run.scout, run.started_at, run.seconds, failure)

"""The IPython magics %kql and %%kql, which `%load_ext inductdb` adds. Only that imports this module, and IPython."""

import shlex
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from time import monotonic
from typing import Any

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import needs_local_scope, no_var_expand
from IPython.display import DisplayHandle, display

from inductdb.binding.context import Outcome
from inductdb.database import Collector, Database, Result
from inductdb.errors import Error
from inductdb.exporters.html import progress_fragment
from inductdb.runtime.session import Session
from inductdb.storage.results import LazyRows

_PROGRESS_DELAY_SECONDS, _PROGRESS_INTERVAL_SECONDS = 0.5, 0.2
_USAGE = "write %kql statement, %kql --open FILE, %kql --register frame or %kql --close"


class KqlError(Error):
    """A failed statement. It stops the cell as any exception does, but IPython shows only its message."""

    def _render_traceback_(self) -> list[str]:
        return f"error: {self}".splitlines()


class _CellListener(Collector):
    """Shows progress, the notices, and the result of each statement but the last, which the magic returns.

    The notices are shown apart from the results, so that they appear even if the last result is assigned to a variable.
    """

    def __init__(self, *, can_update: bool) -> None:
        super().__init__()
        self._can_update = can_update  # a terminal cannot change what it has shown
        self._progress: DisplayHandle | None = None
        self._next_update: float | None = None
        # What has not been shown yet. Only the cell's own thread shows anything, and a statement runs in another.
        self._waiting: deque[Result] = deque()

    def result(self, outcome: Outcome, open_rows: Callable[[str], LazyRows]) -> None:
        super().result(outcome, open_rows)
        self.last_result._shows_notices = False
        if self.last_result.has_display:
            self._waiting.append(self.last_result)

    def notice(self, text: str) -> None:
        n_before = len(self.notices)
        super().notice(text)
        if len(self.notices) > n_before:
            self._waiting.append(Result(None, [text]))

    def announce(self, text: str) -> None:
        self.notice(text)

    def progress(self, activity: str, fraction_done: float | None) -> None:
        now = monotonic()
        self._next_update = self._next_update or now + _PROGRESS_DELAY_SECONDS
        if now < self._next_update:
            return
        self.show_waiting()
        if self._can_update:
            self._next_update = now + _PROGRESS_INTERVAL_SECONDS
            bundle = {"text/html": progress_fragment(activity or "running", fraction_done), "text/plain": activity}
            if self._progress:
                self._progress.update(bundle, raw=True)
            else:
                self._progress = DisplayHandle()  # kept before it is shown, so that an interrupt cannot leave a bar
                self._progress.display(bundle, raw=True)

    def finished(self) -> None:
        super().finished()
        if self._progress:
            self._progress.update({"text/html": "", "text/plain": ""}, raw=True)
        self._progress = self._next_update = None

    def show_waiting(self, skipped: Result | None = None) -> None:
        while self._waiting:
            if (result := self._waiting.popleft()) is not skipped:
                display(result)


class Kql:
    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._session = self._in_memory = Session(None)
        self._path: Path | None = None

    def run(self, line: str, cell: str | None, variables: Mapping[str, Any]) -> Result | None:
        """Run inductdb's statements or SQL, and return the last result.

        %kql statement          runs one line
        %%kql                   runs the rest of the cell
        %kql --open FILE        uses a database file from now on, in place of the one in memory
        %kql --register frame   makes the data frame in a variable a source of that name
        %kql --close            closes the file, so that another program can open it
        """
        try:
            if line.startswith("--") and line[2:3].isalpha():  # "-- text" is a comment of SQL
                self._apply_option(line, variables)
                line = ""
            elif not (line.strip() or cell):
                raise UsageError(_USAGE)
            script = "\n".join(filter(None, [line, cell]))
            return self._execute(script) if script.strip() else None
        except Error as error:
            raise KqlError(str(error)) from None
        except KeyboardInterrupt:
            raise KqlError("interrupted") from None

    def _execute(self, script: str) -> Result:
        listener = _CellListener(can_update=hasattr(self._shell, "kernel"))
        try:
            self._session.run(script, listener)
        except BaseException:
            listener.show_waiting()
            raise
        listener.show_waiting(skipped=listener.last_result)
        return listener.last_result

    def _apply_option(self, line: str, variables: Mapping[str, Any]) -> None:
        try:
            # Without `posix`, the backslashes of a Windows path stay, but so do the quotes.
            option, *arguments = (
                word.strip("'\"") for word in shlex.split(line.strip("; "), comments=True, posix=False)
            )
        except ValueError as cause:
            raise UsageError(f"{cause}; {_USAGE}") from None
        if option == "--open" and len(arguments) == 1:
            self._open(None if arguments == [":memory:"] else _resolved(arguments[0]))
        elif option == "--close" and not arguments:
            self._open(None)
        elif option == "--register" and arguments:
            for name in " ".join(arguments).replace(",", " ").split():
                self._register(name, variables)
        else:
            raise UsageError(_USAGE)

    def _open(self, path: Path | None) -> None:
        """Switch to another database. If that cannot be opened, the present one stays."""
        if path == self._path:
            return
        if self._session.engine.has_open_transaction():
            raise Error("a transaction is open, and closing the database would lose it; COMMIT or ROLLBACK first")
        opened = Session(str(path)) if path else self._in_memory
        if self._path:
            self._session.close()
        self._session, self._path = opened, path

    def _register(self, name: str, variables: Mapping[str, Any]) -> None:
        if name not in variables:
            raise Error(f"there is no variable {name}")
        database, frame = Database(self._session), variables[name]
        in_use = (
            "table_catalog = current_database() AND table_schema = current_schema() AND lower(table_name) = lower(?)"
        )
        if database.execute(f"FROM information_schema.tables WHERE {in_use}", [name]).rows:
            raise Error(f"the database has a table {name}, which the frame would hide; give the frame another name")
        # DuckDB reads no index, and that of a pandas frame holds real columns after groupby or set_index.
        index_names = getattr(getattr(frame, "index", None), "names", ())
        if levels := [
            level for level in index_names if level is not None and level not in getattr(frame, "columns", ())
        ]:
            frame = frame.reset_index(levels)
        database.register(name, frame)


def _resolved(name: str) -> Path:
    try:
        return Path(name).expanduser().resolve()
    except RuntimeError as cause:  # as for ~name with no such user
        raise Error(f"cannot open {name}: {cause}") from None


def load(shell: InteractiveShell) -> None:
    if "inductdb" not in shell.meta:  # %reload_ext keeps the database
        shell.meta["inductdb"] = Kql(shell)

    def magic(line: str, cell: str | None = None, local_ns: Mapping[str, Any] | None = None) -> Result | None:
        kql: Kql = shell.meta["inductdb"]
        return kql.run(line, cell, {**shell.user_ns, **(local_ns or {})})

    magic.__doc__ = Kql.run.__doc__
    # Otherwise IPython would fill in Python's variables for $name and {name}, which mean something else in a statement.
    shell.register_magic_function(no_var_expand(needs_local_scope(magic)), "line_cell", "kql")
